//! From contexts to units, and back. A row of units is one example's z and then its x.

use fearless_simd::{Level, dispatch};

use super::kernels::{add, scale, tanh};
use super::network::{Shape, Weights};
use crate::linalg::{Accum, MatRef, matrix, matrix_mut, multiply};
use crate::random::mix;

#[derive(Clone, Copy)]
pub struct Dropout {
    pub chance: f32,
    pub key: u64,
}

impl Dropout {
    /// Sets each of an example's `gates` to 0, or to what keeps the unit's mean.
    #[inline(always)]
    fn draw(self, example: usize, gates: &mut [f32]) {
        let (key, open) = (mix(self.key, example as u64) as u32, (1.0 - self.chance).recip());
        let threshold = (f64::from(self.chance) * 2f64.powi(32)) as u32;
        for (unit, gate) in gates.iter_mut().enumerate() {
            // A hash in 32 bits, which every level has lanes for.
            let bits = key.wrapping_add((unit as u32).wrapping_mul(0x9e37_79b9));
            let bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
            let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
            *gate = if bits < threshold { 0.0 } else { open };
        }
    }
}

#[derive(Clone, Copy)]
pub struct HiddenLayer<'a> {
    pub level: Level,
    pub shape: Shape,
    pub weights: Weights<&'a [f32]>,
}

/// The columns of `units` that the output layer reads.
pub fn features(shape: Shape, units: &[f32]) -> MatRef<'_, f32> {
    matrix(units, shape.unit_count()).subcols(0, shape.feature_count())
}

impl HiddenLayer<'_> {
    pub fn forward(self, contexts: &[u32], units: &mut [f32]) {
        self.look_up(contexts, units);
        self.activate(units);
    }

    /// Also sets `slopes`: each unit's derivative by the value that it had before tanh and dropout.
    pub fn forward_with_dropout(
        self,
        contexts: &[u32],
        dropout: Dropout,
        first_example: usize,
        units: &mut [f32],
        slopes: &mut [f32],
    ) {
        let (width, hidden) = (self.shape.unit_count(), self.shape.hidden_size);
        self.look_up(contexts, units);
        dispatch!(self.level, _simd => {
            let rows = units.chunks_exact_mut(width).zip(slopes.chunks_exact_mut(width));
            for (example, (units, gates)) in rows.enumerate() {
                dropout.draw(first_example + example, gates);
                scale(&mut units[hidden..], &gates[hidden..]);
            }
        });
        self.activate(units);
        dispatch!(self.level, _simd => {
            for (units, gates) in units.chunks_exact_mut(width).zip(slopes.chunks_exact_mut(width)) {
                for (z, gate) in units[..hidden].iter_mut().zip(gates) {
                    (*z, *gate) = (*z * *gate, (1.0 - *z * *z) * *gate);
                }
            }
        });
    }

    /// Sums the `parts` of the features' gradient, and sets `gradients` to those of Wx + p and of
    /// the context's vectors.
    pub fn backward(self, parts: &[&[f32]], slopes: &[f32], gradients: &mut [f32]) {
        let (width, hidden) = (self.shape.unit_count(), self.shape.hidden_size);
        let features = self.shape.feature_count();
        dispatch!(self.level, _simd => {
            let rows = gradients.chunks_exact_mut(width).zip(slopes.chunks_exact(width));
            for (example, (gradient, slopes)) in rows.enumerate() {
                gradient.fill(0.0);
                for part in parts {
                    add(gradient, &part[example * features..][..features]);
                }
                scale(&mut gradient[..hidden], slopes);
            }
        });
        let (of_sums, of_inputs) = matrix_mut(gradients, width).split_at_col_mut(hidden);
        multiply(of_inputs, Accum::Add, of_sums.as_ref(), self.matrix());
        dispatch!(self.level, _simd => {
            for (row, slopes) in gradients.chunks_exact_mut(width).zip(slopes.chunks_exact(width)) {
                scale(&mut row[hidden..], &slopes[hidden..]);
            }
        });
    }

    fn matrix(&self) -> MatRef<'_, f32> {
        matrix(self.weights.hidden, self.shape.input_size())
    }

    /// Sets x, and puts p in z's place.
    fn look_up(self, contexts: &[u32], units: &mut [f32]) {
        let Shape { context_len, vector_size, hidden_size, .. } = self.shape;
        let rows = units.chunks_exact_mut(self.shape.unit_count());
        for (units, context) in rows.zip(contexts.chunks_exact(context_len)) {
            let (z, x) = units.split_at_mut(hidden_size);
            z.copy_from_slice(self.weights.hidden_bias);
            for (slot, &word) in x.chunks_exact_mut(vector_size).zip(context) {
                let start = word as usize * vector_size;
                slot.copy_from_slice(&self.weights.vectors[start..start + vector_size]);
            }
        }
    }

    fn activate(self, units: &mut [f32]) {
        let (width, hidden) = (self.shape.unit_count(), self.shape.hidden_size);
        let (z, x) = matrix_mut(units, width).split_at_col_mut(hidden);
        multiply(z, Accum::Add, x.as_ref(), self.matrix().transpose());
        dispatch!(self.level, simd => {
            for row in units.chunks_exact_mut(width) {
                tanh(simd, &mut row[..hidden]);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropout_closes_its_share_and_keeps_the_mean() {
        let (dropout, mut gates) = (Dropout { chance: 0.2, key: 7 }, vec![0.0; 100_000]);
        gates.chunks_mut(500).enumerate().for_each(|(example, row)| dropout.draw(example, row));
        let closed = gates.iter().filter(|&&gate| gate == 0.0).count();
        assert!(closed.abs_diff(20_000) < 500);
        assert!((gates.iter().sum::<f32>() / 1e5 - 1.0).abs() < 0.01);
        assert_ne!(gates[..500], gates[500..1000]);
    }
}
