//! Some rows of a borrowed matrix, and their lengths.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::threads::{ranges, spread, threads_for};
use crate::control::Control;
use crate::simd::inverse_length;
use crate::{Error, Result};

const ROWS_A_TASK: usize = 1024;

/// The first rows of a row-major matrix, or listed ones. A place counts within these rows.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    values: &'a [f32],
    width: usize,
    listed: Option<&'a [u32]>,
    len: usize,
}

impl<'a> Rows<'a> {
    pub fn new(values: &'a [f32], width: usize) -> Result<Self> {
        match values.len().checked_div(width) {
            Some(len) => Ok(Self { values, width, listed: None, len }),
            None => Err(Error::Invalid("vectors need at least one column".into())),
        }
    }

    pub fn first(self, count: usize) -> Self {
        Self { len: self.len.min(count), ..self }
    }

    /// These rows of the whole matrix. Searches break ties by place, so give them rising rows.
    pub fn only(self, listed: &'a [u32]) -> Result<Self> {
        let rows = self.values.len() / self.width;
        match listed.iter().find(|&&row| row as usize >= rows) {
            Some(row) => Err(Error::Invalid(format!("there is no row {row} among {rows}"))),
            None => Ok(Self { listed: Some(listed), len: listed.len(), ..self }),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn byte_count(&self) -> usize {
        self.len * self.width * size_of::<f32>()
    }

    /// The matrix's row that is at `place`.
    #[inline(always)]
    pub fn row(&self, place: usize) -> u32 {
        self.listed.map_or(place as u32, |listed| listed[place])
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> &'a [f32] {
        &self.values[self.row(place) as usize * self.width..][..self.width]
    }

    /// Writes each row, scaled to length 1. Zeros stay zeros.
    pub fn write_units(&self, units: &mut [f32]) -> Result<()> {
        let tasks = ranges(self.len, ROWS_A_TASK).zip(units.chunks_mut(ROWS_A_TASK * self.width));
        let work = |(): &mut (), (places, units): (Range<usize>, &mut [f32])| {
            dispatch!(Level::new(), _simd => for (place, row) in places.zip(units.chunks_mut(self.width)) {
                row.iter_mut().zip(unit(self.get(place))).for_each(|(to, value)| *to = value);
            });
            Ok(())
        };
        spread(threads_for(self.byte_count()), tasks, || (), work).map(drop)
    }

    /// `name` says which row it is that holds nan or inf.
    pub fn check_finite(&self, control: &Control, name: impl Fn(u32) -> String) -> Result<()> {
        for place in 0..self.len {
            control.check()?;
            if let Some(value) = first_not_finite(self.get(place)) {
                let name = name(self.row(place));
                return Err(Error::Invalid(format!("{name} holds {value}; mend or drop that row")));
            }
        }
        Ok(())
    }

    pub fn check_width(&self, width: usize) -> Result<()> {
        if width == self.width {
            return Ok(());
        }
        Err(Error::Invalid(format!("a query has {width} values, and the vectors {}", self.width)))
    }
}

/// The vector's values, scaled to length 1.
#[inline(always)]
pub fn unit(vector: &[f32]) -> impl Iterator<Item = f32> {
    let scale = inverse_length(vector);
    vector.iter().map(move |value| value * scale)
}

pub fn cosine(one: &[f32], other: &[f32]) -> f32 {
    unit(one).zip(unit(other)).map(|(one, other)| f64::from(one * other)).sum::<f64>() as f32
}

pub fn first_not_finite(vector: &[f32]) -> Option<f32> {
    // The first pass has no branch, so it is vectorised.
    let is_finite = vector.iter().fold(true, |all, value| all & value.is_finite());
    if is_finite { None } else { vector.iter().copied().find(|value| !value.is_finite()) }
}
