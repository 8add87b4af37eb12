//! k-means on the cosine (spherical k-means), started by greedy k-means++ on a sample.

use fearless_simd::{Level, dispatch};
use rand::RngExt;
use rand::seq::index;

use super::neighbors::{Neighbors, Search};
use super::rows::{Rows, unit};
use super::scan::Query;
use crate::control::Control;
use crate::random::{Generator, generator};
use crate::{Error, Result};

pub const MAX_ROUNDS: usize = 50;
/// The rounds end when fewer than one row in this many changes its cluster.
const SETTLED: usize = 1000;

/// A label in `0..k` for each row, numbered by first appearance. Progress counts rows, each round.
pub fn cluster(
    rows: Rows,
    k: usize,
    seed: u64,
    workers: usize,
    control: &Control,
) -> Result<Vec<i64>> {
    if !(1..=rows.len()).contains(&k) {
        let message = format!("k must be from 1 to the number of keys, {}, not {k}", rows.len());
        return Err(Error::Invalid(message));
    }
    rows.check_finite(control, |row| format!("row {row}"))?;
    let mut centres = first_centres(rows, k, &mut generator(seed, &[]), control)?;
    let mut labels = vec![-1; rows.len()];
    for round in 0..MAX_ROUNDS {
        let candidates = Rows::new(&centres, rows.width())?;
        let search =
            Search { candidates, queries: rows, own_rows: &[], count: 1, no_row: 0, workers };
        let nearest = without_empty_clusters(search.run(control)?, k);
        let old = std::mem::replace(&mut labels, nearest);
        let moved = old.iter().zip(&labels).filter(|(old, new)| old != new).count();
        if moved * SETTLED < rows.len() {
            break;
        }
        if round == 0 {
            centres.fill(0.0);
        }
        dispatch!(Level::new(), _simd => move_rows(rows, &old, &labels, &mut centres, control))?;
    }
    let (mut numbers, mut unused) = (vec![None; k], 0..);
    for label in &mut labels {
        *label = *numbers[*label as usize].get_or_insert_with(|| unused.next().unwrap_or(0));
    }
    Ok(labels)
}

/// A centre is the sum of its rows' unit vectors, so only the rows that moved change it.
#[inline(always)]
fn move_rows(
    rows: Rows,
    from: &[i64],
    to: &[i64],
    centres: &mut [f32],
    control: &Control,
) -> Result<()> {
    for place in (0..rows.len()).filter(|&place| from[place] != to[place]) {
        for (label, sign) in [(from[place], -1.0), (to[place], 1.0)] {
            let Ok(label) = usize::try_from(label) else { continue };
            let sums = centres[label * rows.width()..].iter_mut();
            sums.zip(unit(rows.get(place))).for_each(|(sum, value)| *sum += sign * value);
        }
        control.check()?;
    }
    Ok(())
}

fn first_centres(
    rows: Rows,
    k: usize,
    random: &mut Generator,
    control: &Control,
) -> Result<Vec<f32>> {
    let drawn = index::sample(random, rows.len(), rows.len().min(4096 + 4 * k));
    let mut sample: Vec<u32> = drawn.iter().map(|place| rows.row(place)).collect();
    sample.sort_unstable();
    // A zero vector is far from everything, yet is no use as a centre.
    let sample = rows.only(&sample)?;
    let is_zero = |place| sample.get(place).iter().all(|&value| value == 0.0);
    let mut gaps: Vec<f32> =
        (0..sample.len()).map(|i| if is_zero(i) { 0.0 } else { 2.0 }).collect();
    let total = |gaps: &[f32]| gaps.iter().copied().map(f64::from).sum::<f64>();
    let trials = if k <= 1024 { 3 + k.ilog2() } else { 1 };
    let mut centres = Vec::new();
    for _ in 0..k {
        let mut best = (f64::INFINITY, 0, Vec::new());
        for _ in 0..trials {
            let mut left = random.random::<f64>() * total(&gaps);
            let is_drawn = |&gap: &f32| {
                left -= f64::from(gap);
                left < 0.0
            };
            let place = gaps.iter().position(is_drawn).unwrap_or(0);
            let query = Query::Cosine(unit(sample.get(place)).collect());
            let cosines = query.all_scores(sample, control)?.into_iter().zip(&gaps);
            let narrowed: Vec<_> = cosines.map(|(cos, gap)| gap.min(1.0 - cos).max(0.0)).collect();
            let left = total(&narrowed);
            if left < best.0 {
                best = (left, place, narrowed);
            }
        }
        centres.extend(unit(sample.get(best.1)));
        gaps = best.2;
    }
    Ok(centres)
}

/// Gives each empty cluster one of the rows that fit their own worst.
fn without_empty_clusters(Neighbors { rows: mut labels, scores }: Neighbors, k: usize) -> Vec<i64> {
    let mut sizes = vec![0usize; k];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let mut empty: Vec<_> = (0..k).filter(|&label| sizes[label] == 0).collect();
    if empty.is_empty() {
        return labels;
    }
    let mut worst_first: Vec<_> = (0..labels.len()).collect();
    worst_first.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    for place in worst_first {
        let size = &mut sizes[labels[place] as usize];
        if *size > 1 {
            let Some(label) = empty.pop() else { break };
            *size -= 1;
            labels[place] = label as i64;
        }
    }
    labels
}
