//! What happens between the matrix products, on vector lanes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::simd::exp;

const MOST_LANES: usize = 16;
/// Smaller chances are raised to this, or their products would be slow subnormal numbers.
const LEAST_LOG_CHANCE: f32 = -30.0;

/// One example's softmax, as far as its logits have been seen.
#[derive(Clone, Copy)]
pub struct Tally {
    highest: f32,
    /// Of exp(logit − `highest`).
    sum: f32,
    pub target_logit: f32,
}

impl Tally {
    pub const EMPTY: Self = Self { highest: f32::MIN, sum: 0.0, target_logit: 0.0 };

    /// The tally of two sets of words, one of which holds the target.
    pub fn merged(self, other: Self) -> Self {
        let highest = self.highest.max(other.highest);
        let share = |tally: Self| tally.sum * (tally.highest - highest).exp();
        let target_logit = self.target_logit + other.target_logit;
        Self { highest, sum: share(self) + share(other), target_logit }
    }

    pub fn log_sum(self) -> f32 {
        self.highest + self.sum.ln()
    }

    pub fn target_log_chance(self) -> f64 {
        f64::from(self.target_logit) - f64::from(self.highest) - f64::from(self.sum).ln()
    }
}

/// Fewer values than there are lanes, and then `fill`.
#[inline(always)]
fn padded<S: Simd>(simd: S, values: &[f32], fill: f32) -> S::f32s {
    let mut lanes = [fill; MOST_LANES];
    lanes[..values.len()].copy_from_slice(values);
    S::f32s::from_slice(simd, &lanes[..S::f32s::LEN])
}

#[inline(always)]
fn map<S: Simd>(simd: S, values: &mut [f32], function: impl Fn(S::f32s) -> S::f32s) {
    let mut whole = values.chunks_exact_mut(S::f32s::LEN);
    for lanes in &mut whole {
        function(S::f32s::from_slice(simd, lanes)).store_slice(lanes);
    }
    let rest = whole.into_remainder();
    if !rest.is_empty() {
        let mapped = function(padded(simd, rest, 0.0));
        rest.copy_from_slice(&mapped.as_slice()[..rest.len()]);
    }
}

/// Folds `values` lane by lane, from `start`. Spare lanes hold `neutral`.
#[inline(always)]
fn fold<S: Simd>(
    simd: S,
    values: &[f32],
    [start, neutral]: [f32; 2],
    function: impl Fn(S::f32s, S::f32s) -> S::f32s,
) -> S::f32s {
    let mut folded = S::f32s::splat(simd, start);
    let mut whole = values.chunks_exact(S::f32s::LEN);
    for lanes in &mut whole {
        folded = function(folded, S::f32s::from_slice(simd, lanes));
    }
    match whole.remainder() {
        [] => folded,
        rest => function(folded, padded(simd, rest, neutral)),
    }
}

/// The compiler vectorises this for the level that it is inlined into.
#[inline(always)]
pub fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

#[inline(always)]
pub fn scale(values: &mut [f32], factors: &[f32]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

#[inline(always)]
pub fn sum_of_squares<S: Simd>(simd: S, values: &[f32]) -> f32 {
    fold(
        simd,
        values,
        [0.0, 0.0],
        #[inline(always)]
        |sum, value| value.mul_add(value, sum),
    )
    .reduce_sum()
}

#[inline(always)]
pub fn tanh<S: Simd>(simd: S, values: &mut [f32]) {
    map(
        simd,
        values,
        #[inline(always)]
        |x| {
            let power = exp(simd, (x + x).min(-LEAST_LOG_CHANCE));
            (power - 1.0) / (power + 1.0)
        },
    );
}

/// Adds `bias` to each row of `logits`, and counts the row into its tally.
pub fn tally_rows(level: Level, logits: &mut [f32], bias: &[f32], tallies: &mut [Tally]) {
    dispatch!(level, simd => {
        for (row, tally) in logits.chunks_exact_mut(bias.len()).zip(tallies) {
            add(row, bias);
            tally_row(simd, row, tally);
        }
    });
}

#[inline(always)]
fn tally_row<S: Simd>(simd: S, logits: &[f32], tally: &mut Tally) {
    let highest = fold(
        simd,
        logits,
        [tally.highest, f32::MIN],
        #[inline(always)]
        |highest, logit| highest.max(logit),
    )
    .reduce_max();
    if highest > tally.highest {
        tally.sum *= (tally.highest - highest).max(2.0 * LEAST_LOG_CHANCE).exp();
        tally.highest = highest;
    }
    tally.sum += fold(
        simd,
        logits,
        [0.0, f32::MIN],
        #[inline(always)]
        |sum, logit| sum + exp(simd, logit - highest),
    )
    .reduce_sum();
}

/// Turns each row of `logits` into chances, and sets `column_sums`.
pub fn softmax_rows(level: Level, logits: &mut [f32], log_sums: &[f32], column_sums: &mut [f32]) {
    column_sums.fill(0.0);
    dispatch!(level, simd => {
        for (row, &log_sum) in logits.chunks_exact_mut(column_sums.len()).zip(log_sums) {
            softmax_row(simd, row, log_sum);
            add(column_sums, row);
        }
    });
}

#[inline(always)]
fn softmax_row<S: Simd>(simd: S, logits: &mut [f32], log_sum: f32) {
    map(
        simd,
        logits,
        #[inline(always)]
        |logit| exp(simd, (logit - log_sum).max(LEAST_LOG_CHANCE)),
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn every_level_agrees_with_plain_arithmetic() {
        for (level, len) in levels().into_iter().flat_map(|l| [1, 7, 16, 37].map(|len| (l, len))) {
            let values: Vec<f32> = (0..len).map(|i| (i as f32 * 1.7).sin() * 4.0 - 1.0).collect();
            let mut bent = values.clone();
            dispatch!(level, simd => tanh(simd, &mut bent));
            assert!(values.iter().zip(&bent).all(|(x, y)| (x.tanh() - y).abs() < 1e-6));
            let squares = dispatch!(level, simd => sum_of_squares(simd, &values));
            assert!((squares - values.iter().map(|x| x * x).sum::<f32>()).abs() < 1e-3);

            // These logits overflow unless the highest is taken off.
            let (mut logits, mut tally, mut sums) = (values.clone(), [Tally::EMPTY], bent);
            tally_rows(level, &mut logits, &vec![100.0; len], &mut tally);
            softmax_rows(level, &mut logits, &[tally[0].log_sum()], &mut sums);
            let total: f32 = values.iter().map(|x| x.exp()).sum();
            assert!(values.iter().zip(&sums).all(|(x, p)| (x.exp() / total - p).abs() < 1e-4));
        }
    }
}
