//! Sums shards' changes to the weights, damps them by the curvature, and applies them.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::curvature::{Curvature, SharedSum};
use super::{Model, Part, Parts, Weights};
use crate::Result;
use crate::matrix::LINE;

/// Rows go to threads, and to the machines that merge them, in runs of this many.
pub const RUN: usize = 256;

/// For some rows, the sum of the shards' changes, and how many shards changed each.
pub struct Sums<'a> {
    pub values: &'a mut [f32],
    pub shards: &'a mut [u32],
    pub stride: usize,
}

impl Sums<'_> {
    /// `rows` says which of the part's rows these are.
    pub fn damp(
        &mut self,
        model: &Model,
        part: Part,
        curvature: &Curvature,
        rows: impl Iterator<Item = usize>,
    ) {
        let sums = rows.zip(self.values.chunks_mut(self.stride)).zip(&*self.shards);
        let shared =
            sums.filter(|(_, shards)| **shards > 1).map(|((row, sum), &shards)| SharedSum {
                values: &mut sum[..model.settings.vector_size],
                share: model.shares[part][row / model.slots(part)],
                shards: shards as f32,
            });
        curvature.damp(shared.collect());
    }

    /// Adds each replica's changes, in their order, and puts the replicas back to `base`.
    #[inline(always)]
    fn take_from(&mut self, replicas: &mut [&mut [f32]], base: &[f32]) {
        let stride = self.stride;
        let rows = self.values.chunks_mut(stride).zip(&mut *self.shards).zip(base.chunks(stride));
        for (row, ((sum, shards), base)) in rows.enumerate() {
            let (sum, base) = (sum.as_chunks_mut::<LINE>().0, base.as_chunks::<LINE>().0);
            for replica in &mut *replicas {
                let now = replica[row * stride..][..stride].as_chunks_mut::<LINE>().0;
                if now.iter().zip(base).any(|(now, base)| differs(now, base)) {
                    for ((sum, base), now) in sum.iter_mut().zip(base).zip(now) {
                        *sum = std::array::from_fn(|at| sum[at] + (now[at] - base[at]));
                        *now = *base;
                    }
                    *shards += 1;
                }
            }
        }
    }

    /// Adds the sums to `base` and to its replicas, and starts afresh.
    #[inline(always)]
    fn move_into(&mut self, replicas: &mut [&mut [f32]], base: &mut [f32]) {
        for row in (0..self.shards.len()).filter(|&row| self.shards[row] > 0) {
            let row = row * self.stride..(row + 1) * self.stride;
            for (base, sum) in base[row.clone()].iter_mut().zip(&mut self.values[row.clone()]) {
                *base += std::mem::take(sum);
            }
            for replica in &mut *replicas {
                replica[row.clone()].copy_from_slice(&base[row.clone()]);
            }
        }
        self.shards.fill(0);
    }
}

#[inline(always)]
fn differs(one: &[f32; LINE], other: &[f32; LINE]) -> bool {
    one.iter().zip(other).fold(0, |bits, (a, b)| bits | (a.to_bits() ^ b.to_bits())) != 0
}

/// Copies of the weights for threads to train, and the sum of their changes so far in a round.
pub struct Replicas {
    pub each: Vec<Weights>,
    sums: Weights,
    shards: Parts<Vec<u32>>,
}

impl Replicas {
    pub fn new(model: &Model, base: &Weights, count: usize) -> Result<Self> {
        let each = (0..count).into_par_iter().map(|_| base.try_clone()).collect::<Result<_>>()?;
        let sums = Weights::zeros(model)?;
        Ok(Self { each, shards: Parts(sums.0.each_ref().map(|sums| vec![0; sums.rows()])), sums })
    }

    /// Takes in the replicas' changes. With the round's curvatures, it also ends the round: memory
    /// sets the pace, so each run goes through all the steps while it is in the cache.
    pub fn collect(
        &mut self,
        model: &Model,
        base: &mut Weights,
        ending: Option<&Parts<Option<Curvature>>>,
    ) {
        for part in Part::ALL {
            let stride = base[part].stride();
            let sums = self.sums[part].padded_mut().par_chunks_mut(RUN * stride);
            let sums = sums.zip(self.shards[part].par_chunks_mut(RUN));
            let bases = base[part].padded_mut().par_chunks_mut(RUN * stride);
            let runs = sums.zip(bases).zip(runs_of(&mut self.each, part)).enumerate();
            runs.for_each(|(run, (((values, shards), base), mut replicas))| {
                let mut sums = Sums { values, shards, stride };
                dispatch!(Level::new(), _simd => sums.take_from(&mut replicas, base));
                let Some(curvatures) = ending else { return };
                if let Some(curvature) = &curvatures[part] {
                    sums.damp(model, part, curvature, run * RUN..);
                }
                dispatch!(Level::new(), _simd => sums.move_into(&mut replicas, base));
            });
        }
    }
}

/// For each run of a part's rows, that run in every replica.
fn runs_of(replicas: &mut [Weights], part: Part) -> Vec<Vec<&mut [f32]>> {
    let mut runs: Vec<Vec<_>> = Vec::new();
    for replica in replicas {
        let matrix = &mut replica[part];
        let len = RUN * matrix.stride();
        runs.resize_with(matrix.rows().div_ceil(RUN), Vec::new);
        runs.iter_mut()
            .zip(matrix.padded_mut().chunks_mut(len))
            .for_each(|(run, rows)| run.push(rows));
    }
    runs
}
