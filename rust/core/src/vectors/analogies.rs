//! "a is to b as c is to ?", for a whole set of questions.
//!
//! A row's cosine with b̂ − â + ĉ ranks as cos(b) − cos(a) + cos(c) does. Sets ask many questions
//! about few words, so one product for each word replaces one for each question.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::best::Best;
use super::neighbors::set_bits;
use super::rows::{Rows, unit};
use super::threads::{ranges, spread};
use crate::Result;
use crate::control::Control;
use crate::linalg::{Accum, matrix, matrix_mut, multiply};

const TILE_ROWS: usize = 128;
/// Bounds a tile, and the time between checks for a stop, however large the set is.
const QUESTIONS_A_BATCH: usize = 1 << 15;

/// For each question `[a, b, c]` of rows, the `count` best other rows, padded with -1.
///
/// Progress counts pairs of a question and a row.
pub fn answer(
    rows: Rows,
    questions: &[[u32; 3]],
    count: usize,
    workers: usize,
    control: &Control,
) -> Result<Vec<i64>> {
    let mut answers = Vec::new();
    for batch in questions.chunks(QUESTIONS_A_BATCH) {
        for best in answer_batch(rows, batch, count, workers, control)? {
            let found = best.into_sorted().map(|(row, _)| i64::from(row));
            answers.extend(found.chain(std::iter::repeat(-1)).take(count));
        }
    }
    Ok(answers)
}

fn answer_batch(
    rows: Rows,
    questions: &[[u32; 3]],
    count: usize,
    workers: usize,
    control: &Control,
) -> Result<Vec<Best>> {
    let mut words = questions.as_flattened().to_vec();
    words.sort_unstable();
    words.dedup();
    let word_of = |row| words.partition_point(|&word| word < row);
    let asked: Vec<_> = questions.iter().map(|question| question.map(word_of)).collect();
    let (word_rows, width) = (rows.only(&words)?, rows.width());
    let word_units: Vec<f32> = (0..words.len()).flat_map(|i| unit(word_rows.get(i))).collect();

    let new_state = || {
        let (units, cosines) = (vec![0.0; TILE_ROWS * width], vec![0.0; words.len() * TILE_ROWS]);
        (vec![Best::new(count); questions.len()], units, cosines)
    };
    let work = |(found, units, cosines): &mut (Vec<Best>, Vec<f32>, Vec<f32>),
                places: Range<usize>| {
        for (place, target) in places.clone().zip(units.chunks_mut(width)) {
            target.iter_mut().zip(unit(rows.get(place))).for_each(|(slot, value)| *slot = value);
        }
        let (left, right) = (matrix(&word_units, width), matrix(units, width).transpose());
        multiply(matrix_mut(cosines, TILE_ROWS), Accum::Replace, left, right);
        let cosines = cosines.as_chunks::<TILE_ROWS>().0;
        dispatch!(Level::new(), simd => {
            for ((best, question), &[a, b, c]) in found.iter_mut().zip(questions).zip(&asked) {
                rank(simd, [&cosines[a], &cosines[b], &cosines[c]], best, |best, offset, score| {
                    let row = places.clone().nth(offset).map(|place| rows.row(place));
                    if let Some(row) = row.filter(|row| !question.contains(row)) {
                        best.offer(row, score);
                    }
                });
            }
        });
        control.advance((places.len() * questions.len()) as u64)
    };
    let threads = workers.min(rows.len() / (8 * TILE_ROWS));
    let found = spread(threads, ranges(rows.len(), TILE_ROWS), new_state, work)?;
    Ok(Best::merge(found.into_iter().map(|(found, ..)| found)))
}

#[inline(always)]
fn rank<S: Simd>(
    simd: S,
    [a, b, c]: [&[f32; TILE_ROWS]; 3],
    best: &mut Best,
    offer: impl Fn(&mut Best, usize, f32),
) {
    let lanes = S::f32s::LEN;
    for start in (0..TILE_ROWS / lanes).map(|group| group * lanes) {
        let scores = S::f32s::from_slice(simd, &b[start..][..lanes])
            + S::f32s::from_slice(simd, &c[start..][..lanes])
            - S::f32s::from_slice(simd, &a[start..][..lanes]);
        for lane in set_bits(scores.simd_gt(best.bar()).to_bitmask()) {
            offer(best, start + lane, scores.as_slice()[lane]);
        }
    }
}
