//! How far to trust the sum of several shards' changes to a row.
//!
//! A row that took n steps at rate η has moved a fraction 1 − exp(−η·n·λ) of the way to its
//! optimum, along a direction of curvature λ. The sum of T shards' changes moves it about η·n·λ of
//! the way, n counted over all shards, and at most T times the way. So the sum is scaled by
//! s = clamp(1/a, 1/T, 1), with a = η·n·λ: 1 for a quiet row, and 1/T for a busy one.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::schedule::mean_rate;
use super::{Architecture, Combine, Model, Part, Parts, Weights};
use crate::Result;
use crate::linalg::{Accum, matrix, matrix_mut, multiply, symmetric_eigen};
use crate::simd::inverse_length;

/// A word of a fixed phrase meets far more curvature than C says, and under hierarchical softmax
/// its overshoot would grow from round to round. So a longer change is cut, at most to the mean.
const LONGEST_CHANGE: f32 = 0.5;
/// The heaviest rows that the curvature is estimated from.
const SAMPLE_ROWS: usize = 3000;

/// The s for an `a`, where so many `workers` have changed the row.
#[inline(always)]
pub fn trust(a: f32, workers: f32) -> f32 {
    (1.0 / a.max(1.0)).max(1.0 / workers)
}

/// The sum of several shards' changes to a row, and the row's share of the positions.
pub struct SharedSum<'a> {
    pub values: &'a mut [f32],
    pub share: f64,
    pub shards: f32,
}

/// The eigenvalues and eigenvectors of C = Σ w·r·rᵀ, over the rows r that a matrix steps against.
pub struct Curvature {
    values: Vec<f32>,
    directions: Vec<f32>,
    /// a/λ for a row whose share is 1.
    pull: f64,
}

/// A row's w is this × its share. σ′ is at most ¼, and near that on a Huffman path.
fn weight_of_share(part: Part) -> f64 {
    if part == Part::ThetaHs { 0.25 } else { 1.0 }
}

impl Curvature {
    /// For a round of so many `shards`, the curvature of each part that two of them could change.
    pub fn of_parts(
        model: &Model,
        weights: &Weights,
        span: &Range<f64>,
        shards: usize,
    ) -> Result<Parts<Option<Self>>> {
        let mut found: Parts<Option<Self>> = Parts::default();
        let parts = found.0.par_iter_mut().zip(Part::ALL);
        parts.filter(|(_, part)| shards > 1 && weights[*part].rows() > 0).try_for_each(
            |(found, part)| Self::new(model, weights, part, span).map(|new| *found = Some(new)),
        )?;
        Ok(found)
    }

    /// The curvature that the rows of `part` meet in a round of this `span`.
    fn new(model: &Model, weights: &Weights, part: Part, span: &Range<f64>) -> Result<Self> {
        let (settings, size) = (&model.settings, model.settings.vector_size);
        let mut second_moment = vec![0.0; size * size];
        for other in Part::ALL.into_iter().filter(|other| other.is_output() != part.is_output()) {
            let rows = weighted_rows(model, weights, other);
            multiply(
                matrix_mut(&mut second_moment, size),
                Accum::Add,
                matrix(&rows, size).transpose(),
                matrix(&rows, size),
            );
        }
        let (values, directions) =
            symmetric_eigen(matrix(&second_moment, size)).ok_or_else(|| settings.diverged())?;
        // An x that is not a mean is longer than its rows, and moves further than each.
        let gain = match settings.architecture {
            Architecture::Combined(Combine::Sum) if part.is_output() => model.context.powi(2),
            Architecture::Combined(Combine::Sum | Combine::Concatenate) => model.context,
            _ => 1.0,
        };
        let steps = model.positions * (span.end - span.start) * model.steps_a_position(part);
        let pull = mean_rate(settings, span) * steps * gain * weight_of_share(part);
        Ok(Self { values, directions, pull })
    }

    pub fn damp(&self, mut sums: Vec<SharedSum>) {
        let steepest = self.values.last().copied().unwrap_or(0.0);
        let is_busy = |sum: &&mut SharedSum| (self.pull * sum.share) as f32 * steepest > 1.0;
        self.scale_by_direction(sums.iter_mut().filter(is_busy).collect());
        dispatch!(Level::new(), _simd => for SharedSum { values, shards, .. } in sums {
            let scale = (LONGEST_CHANGE * inverse_length(values)).max(1.0 / shards);
            if scale < 1.0 {
                values.iter_mut().for_each(|value| *value *= scale);
            }
        });
    }

    fn scale_by_direction(&self, sums: Vec<&mut SharedSum>) {
        let size = self.values.len();
        let directions = matrix(&self.directions, size);
        let mut changes = sums.iter().map(|sum| &*sum.values).collect::<Vec<_>>().concat();
        let mut along = vec![0.0; changes.len()];
        let (to, from) = (matrix_mut(&mut along, size), matrix(&changes, size));
        multiply(to, Accum::Replace, from, directions.transpose());
        for (along, sum) in along.chunks_mut(size).zip(&sums) {
            let (pull, shards) = ((self.pull * sum.share) as f32, sum.shards);
            dispatch!(Level::new(), _simd => scale_each(along, &self.values, pull, shards));
        }
        multiply(matrix_mut(&mut changes, size), Accum::Replace, matrix(&along, size), directions);
        for (sum, scaled) in sums.into_iter().zip(changes.chunks(size)) {
            sum.values.copy_from_slice(scaled);
        }
    }
}

#[inline(always)]
fn scale_each(changes: &mut [f32], curvatures: &[f32], pull: f32, shards: f32) {
    for (change, curvature) in changes.iter_mut().zip(curvatures) {
        *change *= trust(pull * curvature, shards);
    }
}

/// The heaviest rows of a part, each × √w, with the w of the others spread over them.
fn weighted_rows(model: &Model, weights: &Weights, part: Part) -> Vec<f32> {
    let (shares, slots) = (&model.shares[part], model.slots(part));
    let mut heaviest: Vec<usize> = (0..shares.len()).collect();
    if heaviest.len() > SAMPLE_ROWS {
        heaviest.select_nth_unstable_by(SAMPLE_ROWS, |&a, &b| {
            shares[b].total_cmp(&shares[a]).then(a.cmp(&b))
        });
        heaviest.truncate(SAMPLE_ROWS);
    }
    let sampled = heaviest.iter().map(|&row| shares[row]).sum::<f64>().max(f64::MIN_POSITIVE);
    let total = weight_of_share(part) * shares.iter().sum::<f64>() / slots as f64;
    let mut rows = Vec::new();
    for row in heaviest {
        let root = (shares[row] / sampled * total).sqrt() as f32;
        for slot in 0..slots {
            rows.extend(weights[part].row(row * slots + slot).iter().map(|value| value * root));
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_runs_from_a_sum_to_a_mean() {
        assert_eq!([-1e-9, 0.5, 4.0, 1e4].map(|a| trust(a, 8.0)), [1.0, 1.0, 0.25, 0.125]);
        assert_eq!(trust(3.0, 1.0), 1.0);
    }

    #[test]
    fn only_the_steep_direction_is_averaged() {
        let root = 0.5f32.sqrt();
        let curvature = Curvature {
            values: vec![0.0, 1.0],
            directions: vec![root, -root, root, root],
            pull: 1e6,
        };
        // 0.1 × (1, -1), which is flat, and 0.4 × (1, 1), which is steep.
        let mut change = [0.5, 0.3];
        curvature.damp(vec![SharedSum { values: &mut change, share: 1.0, shards: 4.0 }]);
        assert!((change[0] - 0.2).abs() < 1e-5 && change[1].abs() < 1e-5, "{change:?}");
    }

    #[test]
    fn a_long_change_is_cut_but_not_below_the_mean() {
        let flat = Curvature { values: vec![0.0], directions: vec![1.0], pull: 1.0 };
        let mut changes = [[0.1], [2.0], [-80.0]];
        let sums = changes.iter_mut().map(|values| SharedSum { values, share: 1.0, shards: 8.0 });
        flat.damp(sums.collect());
        assert_eq!(changes, [[0.1], [LONGEST_CHANGE], [-10.0]]);
    }
}
