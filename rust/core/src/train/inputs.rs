//! A step's inputs: rows of a matrix, or one x that is combined from several.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::shared::{PrivateRows, Row, View};
use crate::Result;
use crate::matrix::LINE;

/// For each input, the row that holds x and the sink that takes its gradient. They are all alive
/// and `width` long before their padding, and the sinks may be written to.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pairs: &'a [(Row, Row)],
    width: usize,
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub fn pairs(self) -> &'a [(Row, Row)] {
        self.pairs
    }

    #[inline(always)]
    pub fn width(self) -> usize {
        self.width
    }
}

/// A list of rows, looked up once for all the windows that hold them.
pub struct Selection<'a> {
    view: &'a View<'a>,
    pairs: Vec<(Row, Row)>,
}

impl<'a> Selection<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self { view, pairs: Vec::new() }
    }

    #[inline(always)]
    pub fn select(&mut self, rows: &[u32]) {
        self.pairs.clear();
        self.pairs.extend(rows.iter().map(|&row| self.view.row_and_sink(row)));
    }

    #[inline(always)]
    pub fn inputs(&self, places: Range<usize>) -> Inputs<'_> {
        Inputs { pairs: &self.pairs[places], width: self.view.width() }
    }

    #[inline(always)]
    pub fn swap(&mut self, one: usize, other: usize) {
        self.pairs.swap(one, other);
    }

    /// Does nothing for a place beyond the list.
    #[inline(always)]
    pub fn prefetch(&self, place: usize) {
        if let Some(&(row, _)) = self.pairs.get(place) {
            self.view.prefetch(row);
        }
    }

    /// How many of the rows at `places` come before the first repeat.
    #[inline(always)]
    pub fn distinct_len(&self, places: Range<usize>) -> usize {
        let pairs = &self.pairs[places];
        let is_repeat = |&at: &usize| pairs[..at].iter().any(|(row, _)| *row == pairs[at].0);
        (1..pairs.len()).find(is_repeat).unwrap_or(pairs.len())
    }
}

/// An x that is made from several rows, and its gradient. Both consist of slots, a row wide each.
pub struct Combined {
    pair: [(Row, Row); 1],
    rows: PrivateRows,
}

/// Calls `$span::<S, N>(..., column)` for each span of a row, of N vectors that fit in registers.
macro_rules! for_each_span {
    ($width:expr, $span:ident($($argument:expr),*)) => {{
        let (vectors, mut done) = ($width.div_ceil(S::f32s::LEN), 0);
        while done < vectors {
            let column = done * S::f32s::LEN;
            match vectors - done {
                1 => $span::<S, 1>($($argument,)* column),
                2 => $span::<S, 2>($($argument,)* column),
                3 => $span::<S, 3>($($argument,)* column),
                4 => $span::<S, 4>($($argument,)* column),
                5 => $span::<S, 5>($($argument,)* column),
                6 => $span::<S, 6>($($argument,)* column),
                7 => $span::<S, 7>($($argument,)* column),
                _ => $span::<S, 8>($($argument,)* column),
            }
            done += 8;
        }
    }};
}

impl Combined {
    pub fn new(width: usize) -> Result<Self> {
        let rows = PrivateRows::zeros(2, width)?;
        Ok(Self { pair: [(rows.row(0), rows.row(1))], rows })
    }

    /// Sets a slot of x to `scale` × the sum of `lists`, and that of the gradient to 0.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, slot: usize, lists: [Inputs; 2], scale: f32) {
        let slot = self.slot(slot, lists);
        // SAFETY: the spans lie within the padded width, which `slot` has checked.
        unsafe { for_each_span!(lists[0].width, gather_span(simd, slot, lists, scale)) }
    }

    /// Adds a slot of the gradient, undivided, to each of `lists`.
    #[inline(always)]
    pub fn scatter<S: Simd>(&self, simd: S, slot: usize, lists: [Inputs; 2]) {
        let (_, gradient) = self.slot(slot, lists);
        // SAFETY: as in `gather`.
        unsafe { for_each_span!(lists[0].width, scatter_span(simd, gradient, lists)) }
    }

    #[inline(always)]
    fn slot(&self, slot: usize, [one, other]: [Inputs; 2]) -> (Row, Row) {
        let start = slot * one.width.next_multiple_of(LINE);
        assert!(one.width == other.width && start + one.width <= self.rows.width());
        let [(x, gradient)] = self.pair;
        (x.skip(start), gradient.skip(start))
    }

    #[inline(always)]
    pub fn as_input(&self) -> Inputs<'_> {
        Inputs { pairs: &self.pair, width: self.rows.width() }
    }
}

/// # Safety
/// `N` vectors from `column` lie within all the rows, and the first two may be written to.
#[inline(always)]
unsafe fn gather_span<S: Simd, const N: usize>(
    simd: S,
    (x, gradient): (Row, Row),
    lists: [Inputs; 2],
    scale: f32,
    column: usize,
) {
    let zero = S::f32s::splat(simd, 0.0);
    let mut sums = [zero; N];
    // SAFETY: the caller's promise.
    unsafe {
        for list in lists {
            for (row, _) in list.pairs {
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum += row.load(simd, column + vector * S::f32s::LEN);
                }
            }
        }
        for (vector, sum) in sums.into_iter().enumerate() {
            x.store::<S>(column + vector * S::f32s::LEN, sum * scale);
            gradient.store::<S>(column + vector * S::f32s::LEN, zero);
        }
    }
}

/// # Safety
/// `N` vectors from `column` lie within all the rows.
#[inline(always)]
unsafe fn scatter_span<S: Simd, const N: usize>(
    simd: S,
    gradient: Row,
    lists: [Inputs; 2],
    column: usize,
) {
    let mut changes = [S::f32s::splat(simd, 0.0); N];
    // SAFETY: the caller's promise, and sinks may be written to.
    unsafe {
        for (vector, change) in changes.iter_mut().enumerate() {
            *change = gradient.load(simd, column + vector * S::f32s::LEN);
        }
        for list in lists {
            for &(_, sink) in list.pairs {
                for (vector, &change) in changes.iter().enumerate() {
                    let column = column + vector * S::f32s::LEN;
                    sink.store::<S>(column, sink.load(simd, column) + change);
                }
            }
        }
    }
}
