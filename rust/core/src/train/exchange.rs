//! Merging across machines: the rows that changed travel, and each machine merges its share.

use std::ops::Range;

use rayon::prelude::*;

use super::curvature::Curvature;
use super::merge::{RUN, Sums};
use super::{Model, Part, Parts, Weights};
use crate::matrix::Matrix;
use crate::{Error, Result};

/// Some rows of a matrix, in rising order, and their values end to end.
#[derive(Default)]
pub struct RowValues<R = Vec<u32>, V = Vec<f32>> {
    pub rows: R,
    pub values: V,
}

type Received<'a> = RowValues<&'a [u32], &'a [f32]>;

impl Received<'_> {
    fn check(&self, matrix: &Matrix) -> Result<()> {
        let fits = self.values.len() == self.rows.len() * matrix.width()
            && self.rows.is_sorted()
            && self.rows.last().is_none_or(|&row| (row as usize) < matrix.rows());
        fits.then_some(()).ok_or_else(|| Error::Invalid("these rows are from another model".into()))
    }

    fn within(&self, rows: Range<usize>, width: usize) -> impl Iterator<Item = (usize, &[f32])> {
        let [start, end] = [rows.start, rows.end]
            .map(|end| self.rows.partition_point(|&row| (row as usize) < end));
        let values = self.values[start * width..].chunks(width);
        self.rows[start..end].iter().map(|&row| row as usize).zip(values)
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

    /// The rows that shards changed (see [`Self::changes_since`]), as they are after the round.
    pub fn merged(
        &self,
        model: &Model,
        shards: &[Parts<Received>],
        span: &Range<f64>,
    ) -> Result<Parts<RowValues>> {
        let curvatures = Curvature::of_parts(model, self, span, shards.len())?;
        Parts::try_from_fn(|part| {
            let (base, shards): (_, Vec<_>) =
                (&self[part], shards.iter().map(|s| &s[part]).collect());
            shards.iter().try_for_each(|changes| changes.check(base))?;
            let mut rows: Vec<u32> =
                shards.iter().flat_map(|changes| changes.rows).copied().collect();
            rows.sort();
            rows.dedup();
            let (width, mut values) = (base.width(), vec![0.0; rows.len() * base.width()]);
            values.par_chunks_mut(RUN * width).zip(rows.par_chunks(RUN)).for_each(
                |(values, rows)| {
                    let mut sums = Sums { values, shards: &mut [0; RUN], stride: width };
                    let reach = rows[0] as usize..rows[rows.len() - 1] as usize + 1;
                    for (row, change) in shards.iter().flat_map(|s| s.within(reach.clone(), width))
                    {
                        let place = rows.partition_point(|&listed| (listed as usize) < row);
                        add(&mut sums.values[place * width..], change);
                        sums.shards[place] += 1;
                    }
                    let rows = rows.iter().map(|&row| row as usize);
                    if let Some(curvature) = &curvatures[part] {
                        sums.damp(model, part, curvature, rows.clone());
                    }
                    rows.zip(values.chunks_mut(width))
                        .for_each(|(row, sum)| add(sum, base.row(row)));
                },
            );
            Ok(RowValues { rows, values })
        })
    }

    pub fn set_rows(&mut self, new: &Parts<Received>) -> Result<()> {
        for part in Part::ALL {
            let matrix = &mut self[part];
            new[part].check(matrix)?;
            for (row, values) in new[part].within(0..matrix.rows(), matrix.width()) {
                matrix.row_mut(row).copy_from_slice(values);
            }
        }
        Ok(())
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
