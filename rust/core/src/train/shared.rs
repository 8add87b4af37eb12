//! A matrix that workers change at once, without locks (Hogwild; Niu et al. 2011).
//!
//! Its rows are reached only through raw pointers, so no `&mut` is ever aliased. Two workers may
//! race on a row, and one's update is then partly lost. Nothing but floats is raced on, and no
//! address or length depends on them.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::{Model, Parts, Weights};
use crate::Result;
use crate::matrix::{LINE, Matrix};
use crate::simd::prefetch;

const PREFETCHED_LINES: usize = 20;

/// The start of a padded row.
#[derive(Clone, Copy, PartialEq)]
pub struct Row(*mut f32);

impl Row {
    pub const NONE: Self = Self(std::ptr::null_mut());

    #[inline(always)]
    pub fn skip(self, values: usize) -> Self {
        Self(self.0.wrapping_add(values))
    }

    #[inline(always)]
    fn prefetch<const IS_TO_WRITE: bool>(self, stride: usize) {
        // Straight-line code for the usual lengths. The CPU goes on by itself along a longer row.
        for line in 0..PREFETCHED_LINES {
            if line * LINE >= stride {
                break;
            }
            prefetch::<IS_TO_WRITE>(self.0.wrapping_add(line * LINE));
        }
    }

    /// # Safety
    /// The row is alive, and a vector at `column` lies within it.
    #[inline(always)]
    pub unsafe fn load<S: Simd>(self, simd: S, column: usize) -> S::f32s {
        // SAFETY: the caller's promise.
        S::f32s::load_array(simd, unsafe { self.0.add(column).cast::<Lanes<S>>().read() })
    }

    /// # Safety
    /// As for [`Self::load`], and the row may be written to.
    #[inline(always)]
    pub unsafe fn store<S: Simd>(self, column: usize, values: S::f32s) {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(column).cast::<Lanes<S>>().write(values.to_array()) }
    }
}

/// Where each vector of a row starts.
#[inline(always)]
pub fn columns<S: Simd>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(S::f32s::LEN)).map(|vector| vector * S::f32s::LEN)
}

type Lanes<S> = <<S as Simd>::f32s as SimdBase<S>>::Array;

#[derive(Clone, Copy)]
pub struct SharedMatrix<'a> {
    first: *mut f32,
    rows: usize,
    /// A row's length up to its last padding, and with it.
    width: usize,
    stride: usize,
    is_still: bool,
    borrow: PhantomData<&'a [f32]>,
}

// SAFETY: sharing is this type's purpose; see the module's comment.
unsafe impl Send for SharedMatrix<'_> {}
// SAFETY: as above.
unsafe impl Sync for SharedMatrix<'_> {}

impl<'a> SharedMatrix<'a> {
    /// Each row is `slots` of the matrix's.
    pub fn moving(matrix: &'a mut Matrix, slots: usize) -> Self {
        Self::at(matrix.padded_mut().as_mut_ptr(), matrix, slots)
    }

    pub fn all_moving(model: &Model, weights: &'a mut Weights) -> Parts<Self> {
        let ([words, documents, theta_neg, theta_hs], slots) =
            (&mut weights.0, model.settings.slots());
        Parts([
            Self::moving(words, 1),
            Self::moving(documents, 1),
            Self::moving(theta_neg, slots),
            Self::moving(theta_hs, slots),
        ])
    }

    /// A matrix that is only read.
    pub fn still(matrix: &'a Matrix, slots: usize) -> Self {
        Self { is_still: true, ..Self::at(matrix.padded().as_ptr().cast_mut(), matrix, slots) }
    }

    /// `first` is the matrix's first value. The caller chooses a lifetime that the matrix outlives.
    fn at(first: *mut f32, matrix: &Matrix, slots: usize) -> Self {
        Self {
            first,
            rows: matrix.rows() / slots,
            width: matrix.stride() * (slots - 1) + matrix.width(),
            stride: matrix.stride() * slots,
            is_still: false,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Row {
        assert!(row < self.rows);
        Row(self.first.wrapping_add(row * self.stride))
    }
}

/// Rows that belong to one worker.
pub struct PrivateRows {
    rows: SharedMatrix<'static>,
    _owner: Matrix,
}

impl PrivateRows {
    pub fn zeros(rows: usize, width: usize) -> Result<Self> {
        let mut owner = Matrix::zeros(rows, width)?;
        // The buffer stays where it is when its owner moves, and is reached only through this.
        let rows = SharedMatrix::at(owner.padded_mut().as_mut_ptr(), &owner, 1);
        Ok(Self { rows, _owner: owner })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row {
        self.rows.row(row)
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.rows.width
    }
}

/// The busiest rows, of which each worker keeps a copy, so that cores do not fight over them.
pub struct HotRows {
    /// Each row's place among the hot ones. The last entry stands for all later rows.
    places: Vec<u16>,
    /// Each hot row, and how many steps move it at an average position.
    rows: Vec<(usize, f32)>,
}

const COLD: u16 = u16::MAX;

impl HotRows {
    pub fn busiest(steps: &[f64], most: usize) -> Self {
        let mut order: Vec<usize> =
            (0..steps.len()).filter(|&row| most > 0 && steps[row] > 0.0).collect();
        let busier = |a: &usize, b: &usize| steps[*b].total_cmp(&steps[*a]);
        if order.len() > most {
            order.select_nth_unstable_by(most, busier);
            order.truncate(most);
        }
        order.sort_by(busier);
        let mut places = vec![COLD; order.iter().max().map_or(1, |last| last + 2)];
        (0..).zip(&order).for_each(|(place, &row)| places[row] = place);
        Self { places, rows: order.into_iter().map(|row| (row, steps[row] as f32)).collect() }
    }
}

/// One worker's way to a shared matrix.
pub struct View<'a> {
    shared: SharedMatrix<'a>,
    places: &'a [u16],
    hot: &'a [(usize, f32)],
    /// Rows that are held still. Empty if none is.
    frozen: &'a [bool],
    /// This worker's hot rows, then those rows as they were at the last merge, then a row that
    /// takes the changes meant for rows that are held still.
    private: PrivateRows,
}

impl<'a> View<'a> {
    pub fn new(
        shared: SharedMatrix<'a>,
        hot: Option<&'a HotRows>,
        frozen: &'a [bool],
    ) -> Result<Self> {
        let (places, hot) = match hot {
            Some(hot) if !shared.is_still => (&hot.places[..], &hot.rows[..]),
            _ => (&[COLD][..], &[][..]),
        };
        let private = PrivateRows::zeros(2 * hot.len() + 1, shared.stride)?;
        for (place, &(row, _)) in hot.iter().enumerate() {
            // SAFETY: the three rows are alive, distinct and `stride` long.
            unsafe {
                private.row(place).0.copy_from_nonoverlapping(shared.row(row).0, shared.stride);
                private
                    .row(hot.len() + place)
                    .0
                    .copy_from_nonoverlapping(private.row(place).0, shared.stride);
            }
        }
        Ok(Self { shared, places, hot, frozen, private })
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.shared.width
    }

    /// If so, what [`Self::row`] gives must not be written to.
    #[inline(always)]
    pub fn is_still(&self) -> bool {
        self.shared.is_still
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> Row {
        let row = row as usize;
        assert!(row < self.shared.rows);
        let place = self
            .places
            .get(row.min(self.places.len().wrapping_sub(1)))
            .map_or(COLD, |&place| place);
        let first = select_unpredictable(place == COLD, self.shared.first, self.private.rows.first);
        Row(first.wrapping_add(
            select_unpredictable(place == COLD, row, place.into()) * self.shared.stride,
        ))
    }

    /// A row to read, and the row that takes its changes, which may always be written to.
    #[inline(always)]
    pub fn row_and_sink(&self, row: u32) -> (Row, Row) {
        let values = self.row(row);
        let is_held = self.is_still() || self.frozen.get(row as usize) == Some(&true);
        (values, if is_held { self.private.row(2 * self.hot.len()) } else { values })
    }

    #[inline(always)]
    pub fn prefetch(&self, row: Row) {
        if self.is_still() {
            row.prefetch::<false>(self.shared.stride);
        } else {
            row.prefetch::<true>(self.shared.stride);
        }
    }

    /// Adds this worker's changes to the hot rows, each scaled by `weight` of its steps a
    /// position, and takes in the other workers'.
    #[inline(always)]
    pub fn merge<S: Simd>(&self, simd: S, weight: impl Fn(f32) -> f32) {
        for (place, &(row, steps)) in self.hot.iter().enumerate() {
            let weight = weight(steps);
            let rows = [
                self.private.row(place),
                self.private.row(self.hot.len() + place),
                self.shared.row(row),
            ];
            for column in columns::<S>(self.width()) {
                // SAFETY: all three rows are `stride` long, and a still matrix has no hot rows.
                unsafe {
                    let change = rows[0].load(simd, column) - rows[1].load(simd, column);
                    let merged = change.mul_add(weight, rows[2].load(simd, column));
                    for row in rows {
                        row.store::<S>(column, merged);
                    }
                }
            }
        }
    }
}
