//! How far to trust the sum of several shards' changes to a row.
//!
//! A row that took n steps at rate η has moved a fraction 1 − exp(−η·n·λ) of the way to its
//! optimum, along a direction of curvature λ. So the summed change of T shards is scaled by
//! s = (1 − exp(−a)) / (T·(1 − exp(−a/T))), with a = κ·η·n·λ and n counted over all shards:
//! 1 for a quiet row, and 1/T for a busy one.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::schedule::rates;
use super::{Architecture, Combine, Model, Part, Weights};
use crate::Result;
use crate::linalg::{Accum, matrix, matrix_mut, multiply, symmetric_eigen};
use crate::matrix::LINE;
use crate::simd::exp;

/// κ: a margin, since the curvature grows during a round.
const CAUTION: f64 = 2.0;
/// Where every a is below this, changes are summed plainly.
const QUIET: f32 = 0.2;
/// The heaviest rows that the curvature is estimated from.
const SAMPLE_ROWS: usize = 3000;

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
    /// The curvature that the rows of `part` meet in a round of this `span`.
    pub fn new(model: &Model, weights: &Weights, part: Part, span: &Range<f64>) -> Result<Self> {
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
            symmetric_eigen(matrix(&second_moment, size)).ok_or_else(|| model.diverged())?;
        // An x that is not a mean is longer than its rows, and moves further than each.
        let gain = match settings.architecture {
            Architecture::Combined(Combine::Sum) if part.is_output() => model.context.powi(2),
            Architecture::Combined(Combine::Sum | Combine::Concatenate) => model.context,
            _ => 1.0,
        };
        let rates = rates(settings, span);
        let steps = model.positions * (span.end - span.start) * model.steps_a_position(part);
        let pull = super::epoch::tune("KAPPA", CAUTION) * (rates.start + rates.end) / 2.0
            * steps
            * gain
            * weight_of_share(part);
        Ok(Self { values, directions, pull })
    }

    pub fn is_quiet(&self, share: f64) -> bool {
        self.values.last().is_none_or(|steepest| (self.pull * share) as f32 * steepest < QUIET)
    }

    /// Scales rows of summed `changes`, given each one's share and how many shards changed it.
    pub fn damp(&self, changes: &mut [f32], rows: impl Iterator<Item = (f64, u32)>) {
        let size = self.values.len();
        let directions = matrix(&self.directions, size);
        let mut along = vec![0.0; changes.len()];
        multiply(
            matrix_mut(&mut along, size),
            Accum::Replace,
            matrix(changes, size),
            directions.transpose(),
        );
        let mut scales = vec![0.0; size.next_multiple_of(LINE)];
        for (along, (share, shards)) in along.chunks_mut(size).zip(rows) {
            let pull = (self.pull * share) as f32;
            scales.iter_mut().zip(&self.values).for_each(|(a, value)| *a = pull * value);
            dispatch!(Level::new(), simd => into_scales(simd, &mut scales, shards as f32));
            along.iter_mut().zip(&scales).for_each(|(change, scale)| *change *= scale);
        }
        multiply(matrix_mut(changes, size), Accum::Replace, matrix(&along, size), directions);
    }
}

/// Replaces each a with its s.
#[inline(always)]
fn into_scales<S: Simd>(simd: S, values: &mut [f32], shards: f32) {
    let one = S::f32s::splat(simd, 1.0);
    for values in values.chunks_exact_mut(S::f32s::LEN) {
        let a = S::f32s::from_slice(simd, values).max(0.0);
        let exact = (one - exp(simd, -a)) / ((one - exp(simd, -a / shards)) * shards);
        // For a small a that is 0/0, and the series is right to 0.2%.
        let series = a.mul_add(0.5 / shards - 0.5, one);
        a.simd_lt(0.1).select(series, exact).store_slice(values);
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

    fn scale(a: f32, shards: f32) -> f32 {
        let mut values = [a; LINE];
        dispatch!(Level::new(), simd => into_scales(simd, &mut values, shards));
        values[0]
    }

    #[test]
    fn the_scale_runs_from_a_sum_to_a_mean() {
        assert_eq!(scale(0.0, 8.0), 1.0);
        assert!((scale(1e4, 8.0) - 0.125).abs() < 1e-6);
        assert!((scale(0.0999, 8.0) - scale(0.1001, 8.0)).abs() < 2e-3);
        assert_eq!(scale(3.0, 1.0), 1.0);
        assert!((scale(2.0, 2.0) - (1.0 + (-1f32).exp()) / 2.0).abs() < 1e-6);
    }

    #[test]
    fn only_the_steep_direction_is_averaged() {
        let root = 0.5f32.sqrt();
        let curvature = Curvature {
            values: vec![0.0, 1.0],
            directions: vec![root, -root, root, root],
            pull: 1e6,
        };
        // 1 × (1, -1), which is flat, and 4 × (1, 1), which is steep.
        let mut change = [5.0, 3.0];
        curvature.damp(&mut change, [(1.0, 4)].into_iter());
        assert!((change[0] - 2.0).abs() < 1e-5 && change[1].abs() < 1e-5, "{change:?}");
    }
}
