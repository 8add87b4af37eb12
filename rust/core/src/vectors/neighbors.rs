//! Many queries: a tiled product whose scores meet their queries' bars while still in registers.
//!
//! Queries lie along the lanes, so the matrix is read in place and no score is ever stored.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::best::Best;
use super::rows::{Rows, unit};
use super::threads::{ranges, spread};
use crate::Result;
use crate::control::Control;
use crate::error::try_zeros;
use crate::simd::inverse_length;

const TILE_ROWS: usize = 6;
const ROWS_A_TASK: usize = 16 * TILE_ROWS;
const ROWS_A_THREAD: usize = 1024;
/// The queries of the widest tile.
const PANEL_QUERIES: usize = 64;
/// A batch of queries stays in the second-level cache while the matrix goes by.
const BATCH_VALUES: usize = 96 << 10;

/// `count` slots for each query, the best first.
pub struct Neighbors {
    pub rows: Vec<i64>,
    pub scores: Vec<f32>,
}

pub struct Search<'a> {
    pub candidates: Rows<'a>,
    pub queries: Rows<'a>,
    /// For each query, a row that is not its answer. May be empty.
    pub own_rows: &'a [u32],
    pub count: usize,
    /// Fills the slots that have no answer.
    pub no_row: i64,
    pub workers: usize,
}

impl Search<'_> {
    /// Progress counts queries.
    pub fn run(&self, control: &Control) -> Result<Neighbors> {
        self.run_at(Level::new(), control)
    }

    fn run_at(&self, level: Level, control: &Control) -> Result<Neighbors> {
        let Self { candidates, queries, count, workers, .. } = *self;
        candidates.check_width(queries.width())?;
        let (mut rows, mut scores) =
            (try_zeros(queries.len(), count)?, try_zeros(queries.len(), count)?);
        if rows.is_empty() {
            return Ok(Neighbors { rows, scores });
        }
        let row_threads = workers.min(candidates.len() / ROWS_A_THREAD);
        let scales = inverse_lengths(level, candidates, row_threads, control)?;
        let batch = (BATCH_VALUES / queries.width() / PANEL_QUERIES).clamp(1, 8) * PANEL_QUERIES;
        let batches = queries.len().div_ceil(batch);
        // Threads take a batch each if that keeps them all busy, and else share each batch's rows.
        let (outer, inner) =
            match batches >= 16 * workers || batches > row_threads && row_threads < workers {
                true => (workers.min(batches), 1),
                false => (1, row_threads),
            };
        let work =
            |(): &mut (), (places, (rows, scores)): (Range<usize>, (&mut [i64], &mut [f32]))| {
                let batch =
                    Batch { search: self, places, scales: &scales, threads: inner, control };
                let found = dispatch!(level, simd => batch.search(simd))?;
                let slots = rows.chunks_mut(count).zip(scores.chunks_mut(count));
                for (best, (rows, scores)) in found.into_iter().zip(slots) {
                    let answers = best.into_sorted().map(|(row, score)| (i64::from(row), score));
                    let mut answers = answers.fuse();
                    for (row, score) in rows.iter_mut().zip(scores) {
                        (*row, *score) = answers.next().unwrap_or((self.no_row, f32::NEG_INFINITY));
                    }
                    control.advance(1)?;
                }
                Ok(())
            };
        let slots = rows.chunks_mut(batch * count).zip(scores.chunks_mut(batch * count));
        spread(outer, ranges(queries.len(), batch).zip(slots), || (), work)?;
        Ok(Neighbors { rows, scores })
    }
}

fn inverse_lengths(
    level: Level,
    rows: Rows,
    threads: usize,
    control: &Control,
) -> Result<Vec<f32>> {
    let mut scales = vec![0.0; rows.len()];
    let tasks = ranges(rows.len(), ROWS_A_THREAD).zip(scales.chunks_mut(ROWS_A_THREAD));
    let work = |(): &mut (), (places, scales): (Range<usize>, &mut [f32])| {
        dispatch!(level, _simd => for (place, scale) in places.zip(scales) {
            *scale = inverse_length(rows.get(place));
        });
        control.check()
    };
    spread(threads, tasks, || (), work)?;
    Ok(scales)
}

struct Batch<'a> {
    search: &'a Search<'a>,
    places: Range<usize>,
    scales: &'a [f32],
    threads: usize,
    control: &'a Control,
}

/// What one thread has found. `bars` repeats each `Best`'s bar, where a vector can load it.
struct Found {
    best: Vec<Best>,
    bars: Vec<f32>,
}

impl Batch<'_> {
    #[inline(always)]
    fn search<S: Simd>(&self, simd: S) -> Result<Vec<Best>> {
        // A tile's sums take three quarters of the registers, of which there are 32 or 16.
        if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
            self.search_in_tiles::<S, 4>(simd)
        } else {
            self.search_in_tiles::<S, 2>(simd)
        }
    }

    #[inline(always)]
    fn search_in_tiles<S: Simd, const WIDE: usize>(&self, simd: S) -> Result<Vec<Best>> {
        let Search { candidates, queries, count, .. } = *self.search;
        let (width, lanes, len) = (queries.width(), S::f32s::LEN, self.places.len());
        let panel_count = len.div_ceil(WIDE * lanes);
        let mut panels = vec![[S::f32s::splat(simd, 0.0); WIDE]; panel_count * width];
        for (query, place) in self.places.clone().enumerate() {
            let panel = &mut panels[query / (WIDE * lanes) * width..];
            for (column, value) in panel.iter_mut().zip(unit(queries.get(place))) {
                column[query / lanes % WIDE].as_mut_slice()[query % lanes] = value;
            }
        }
        let new_state = || {
            let mut bars = vec![f32::INFINITY; panel_count * WIDE * lanes];
            bars[..len].fill(f32::NEG_INFINITY);
            Found { best: vec![Best::new(count); len], bars }
        };
        let work = |found: &mut Found, places: Range<usize>| {
            for (number, panel) in panels.chunks_exact(width).enumerate() {
                for start in places.clone().step_by(TILE_ROWS) {
                    simd.vectorize(
                        #[inline(always)]
                        || self.tile(simd, panel, number * WIDE * lanes, start, found),
                    );
                }
            }
            self.control.check()
        };
        let found = spread(self.threads, ranges(candidates.len(), ROWS_A_TASK), new_state, work)?;
        Ok(Best::merge(found.into_iter().map(|found| found.best)))
    }

    #[inline(always)]
    fn tile<S: Simd, const WIDE: usize>(
        &self,
        simd: S,
        panel: &[[S::f32s; WIDE]],
        first_query: usize,
        first_place: usize,
        found: &mut Found,
    ) {
        let (candidates, lanes) = (self.search.candidates, S::f32s::LEN);
        let (mut vectors, mut scales) = ([&[][..]; TILE_ROWS], [f32::NAN; TILE_ROWS]);
        for row in 0..TILE_ROWS {
            // Past the end, the last row stands in, and a scale of NaN keeps it from winning.
            let place = (first_place + row).min(candidates.len() - 1);
            vectors[row] = &candidates.get(place)[..panel.len()];
            scales[row] = self.scales.get(first_place + row).copied().unwrap_or(f32::NAN);
        }
        let mut sums = [[S::f32s::splat(simd, 0.0); WIDE]; TILE_ROWS];
        for (column, along) in panel.iter().enumerate() {
            for row in 0..TILE_ROWS {
                let value = S::f32s::splat(simd, vectors[row][column]);
                for part in 0..WIDE {
                    sums[row][part] = along[part].mul_add(value, sums[row][part]);
                }
            }
        }
        let mut wins = S::mask32s::splat(simd, false);
        let bars = &found.bars[first_query..][..WIDE * lanes];
        for row in 0..TILE_ROWS {
            for part in 0..WIDE {
                sums[row][part] *= scales[row];
                let bar = S::f32s::from_slice(simd, &bars[part * lanes..][..lanes]);
                wins |= sums[row][part].simd_gt(bar);
            }
        }
        if wins.any_true() {
            // A copy, since indexing `sums` at run time would keep it out of registers.
            let scores = std::hint::black_box(sums);
            for (place, scores) in (first_place..).zip(&scores) {
                for (first, scores) in (first_query..).step_by(lanes).zip(scores) {
                    let bar = S::f32s::from_slice(simd, &found.bars[first..][..lanes]);
                    for lane in set_bits(scores.simd_gt(bar).to_bitmask()) {
                        self.offer(first + lane, place, scores.as_slice()[lane], found);
                    }
                }
            }
        }
    }

    #[inline(never)]
    fn offer(&self, query: usize, place: usize, score: f32, found: &mut Found) {
        let row = self.search.candidates.row(place);
        if self.search.own_rows.get(self.places.start + query) != Some(&row) {
            found.best[query].offer(row, score);
            found.bars[query] = found.best[query].bar();
        }
    }
}

#[inline(always)]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::mix;
    use crate::simd::levels;
    use crate::vectors::scan::Query;

    #[test]
    fn every_level_agrees_with_single_queries() {
        let values: Vec<f32> = (0..2101 * 19).map(|i| mix(1, i) as i32 as f32).collect();
        let (candidates, control) = (Rows::new(&values, 19).unwrap(), Control::default());
        let (queries, own_rows) = (candidates.first(70), &Vec::from_iter(0..70));
        let search = Search { candidates, queries, own_rows, count: 3, no_row: -1, workers: 2 };
        let single = |&row: &u32| {
            let query = Query::new(candidates, &[(row, 1.0)], &[], false).unwrap();
            query.best(candidates, 3, &[row], &control).unwrap().into_sorted()
        };
        let expected: Vec<i64> =
            own_rows.iter().flat_map(single).map(|(row, _)| row.into()).collect();
        for level in levels() {
            assert_eq!(search.run_at(level, &control).unwrap().rows, expected, "{level:?}");
        }
    }
}
