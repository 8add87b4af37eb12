//! Sums shards' changes to the weights, damps them by the curvature, and applies them.

use std::ops::Range;

use rayon::prelude::*;

use super::curvature::{Curvature, SharedSum};
use super::{Model, Part, Parts, Weights};
use crate::matrix::Matrix;
use crate::{Error, Result};

/// Rows go to threads, and to the machines that merge them, in runs of this many.
const RUN: usize = 256;

/// Some rows of a matrix, and their values end to end: what travels between machines.
#[derive(Default)]
pub struct RowValues<R = Vec<u32>, V = Vec<f32>> {
    pub rows: R,
    pub values: V,
}

impl<'a> RowValues<&'a [u32], &'a [f32]> {
    fn checked(
        &self,
        matrix: &Matrix,
    ) -> Result<impl Iterator<Item = (usize, &'a [f32])> + use<'a>> {
        let rows = self.rows.iter().map(|&row| row as usize);
        if self.values.len() != rows.len() * matrix.width()
            || rows.clone().any(|row| row >= matrix.rows())
        {
            return Err(Error::Invalid("these rows are from another model".into()));
        }
        Ok(rows.zip(self.values.chunks(matrix.width())))
    }
}

impl Weights {
    /// How these weights differ from `before`, split among `mergers` machines.
    pub fn changes_since(&self, before: &Self, mergers: usize) -> Vec<Parts<RowValues>> {
        let mut split: Vec<Parts<RowValues>> = (0..mergers).map(|_| Parts::default()).collect();
        for part in Part::ALL {
            let (now, before) = (&self[part], &before[part]);
            for row in (0..now.rows()).filter(|&row| now.row(row) != before.row(row)) {
                let RowValues { rows, values } = &mut split[row / RUN % mergers][part];
                rows.push(row as u32);
                values.extend(
                    now.row(row).iter().zip(before.row(row)).map(|(now, before)| now - before),
                );
            }
        }
        split
    }

    pub fn set_rows(&mut self, new: &Parts<RowValues<&[u32], &[f32]>>) -> Result<()> {
        for part in Part::ALL {
            for (row, values) in new[part].checked(&self[part])? {
                self[part].row_mut(row).copy_from_slice(values);
            }
        }
        Ok(())
    }
}

/// The sum of a round's changes.
pub struct Changes {
    sums: Weights,
    /// How many shards changed each row.
    shards: Parts<Vec<u32>>,
}

impl Changes {
    pub(super) fn zeros(model: &Model) -> Result<Self> {
        let sums = Weights::zeros(model)?;
        Ok(Self { shards: Parts(sums.0.each_ref().map(|sums| vec![0; sums.rows()])), sums })
    }

    /// The rows that shards changed (see [`Weights::changes_since`]), as they are after the round.
    pub fn merged(
        model: &Model,
        base: &Weights,
        shards: &[Parts<RowValues<&[u32], &[f32]>>],
        span: &Range<f64>,
    ) -> Result<Parts<RowValues>> {
        let mut all = Self::zeros(model)?;
        for (shard, part) in shards.iter().flat_map(|shard| Part::ALL.map(|part| (shard, part))) {
            for (row, change) in shard[part].checked(&base[part])? {
                all.sums[part]
                    .row_mut(row)
                    .iter_mut()
                    .zip(change)
                    .for_each(|(sum, change)| *sum += change);
                all.shards[part][row] += 1;
            }
        }
        all.damp(model, base, span)?;
        Ok(Parts(Part::ALL.map(|part| all.new_rows(base, part))))
    }

    /// Adds each replica's changes, in their order, and puts the replicas back to `base`.
    pub(super) fn take_from(&mut self, replicas: &mut [Weights], base: &Weights) {
        for part in Part::ALL {
            let stride = base[part].stride();
            let runs = self.sums[part]
                .padded_mut()
                .par_chunks_mut(RUN * stride)
                .zip(self.shards[part].par_chunks_mut(RUN));
            let runs =
                runs.zip(base[part].padded().par_chunks(RUN * stride)).zip(runs_of(replicas, part));
            runs.for_each(|(((sums, shards), base), replicas)| {
                for replica in replicas {
                    let rows = sums
                        .chunks_mut(stride)
                        .zip(&mut *shards)
                        .zip(base.chunks(stride))
                        .zip(replica.chunks_mut(stride));
                    for (((sum, shards), base), now) in rows {
                        if bytemuck::cast_slice::<f32, u32>(now)
                            != bytemuck::cast_slice::<f32, u32>(base)
                        {
                            for ((sum, base), now) in sum.iter_mut().zip(base).zip(now) {
                                *sum += std::mem::replace(now, *base) - base;
                            }
                            *shards += 1;
                        }
                    }
                }
            });
        }
    }

    /// Scales the sums by the curvature at `base`, the weights at the round's start.
    pub(super) fn damp(&mut self, model: &Model, base: &Weights, span: &Range<f64>) -> Result<()> {
        let parts = self.sums.0.par_iter_mut().zip(&self.shards.0).zip(Part::ALL);
        let shared = parts.filter(|((_, shards), _)| shards.iter().any(|&shards| shards > 1));
        shared.try_for_each(|((sums, shards), part)| {
            let curvature = Curvature::new(model, base, part, span)?;
            let (stride, width) = (sums.stride(), sums.width());
            sums.padded_mut().par_chunks_mut(RUN * stride).enumerate().for_each(|(run, sums)| {
                let rows = (run * RUN..).zip(sums.chunks_mut(stride)).map(|(row, sum)| SharedSum {
                    values: &mut sum[..width],
                    share: model.shares[part][row / model.slots(part)],
                    shards: shards[row] as f32,
                });
                curvature.damp(rows.filter(|sum| sum.shards > 1.0).collect());
            });
            Ok(())
        })
    }

    /// The rows that changed, as they are with the sums added to `base`.
    fn new_rows(&self, base: &Weights, part: Part) -> RowValues {
        let mut new: RowValues = RowValues::default();
        for row in (0..base[part].rows()).filter(|&row| self.shards[part][row] > 0) {
            new.rows.push(row as u32);
            new.values.extend(
                base[part]
                    .row(row)
                    .iter()
                    .zip(self.sums[part].row(row))
                    .map(|(base, sum)| base + sum),
            );
        }
        new
    }

    /// Adds the sums to `base` and to its replicas, and starts afresh.
    pub(super) fn move_into(&mut self, base: &mut Weights, replicas: &mut [Weights]) {
        for part in Part::ALL {
            let stride = base[part].stride();
            let runs = self.sums[part]
                .padded_mut()
                .par_chunks_mut(RUN * stride)
                .zip(self.shards[part].par_chunks_mut(RUN));
            let runs = runs
                .zip(base[part].padded_mut().par_chunks_mut(RUN * stride))
                .zip(runs_of(replicas, part));
            runs.for_each(|(((sums, shards), base), mut replicas)| {
                for row in (0..shards.len()).filter(|&row| shards[row] > 0) {
                    let row = row * stride..(row + 1) * stride;
                    for (base, sum) in base[row.clone()].iter_mut().zip(&mut sums[row.clone()]) {
                        *base += std::mem::take(sum);
                    }
                    replicas.iter_mut().for_each(|replica| {
                        replica[row.clone()].copy_from_slice(&base[row.clone()])
                    });
                }
                shards.fill(0);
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
