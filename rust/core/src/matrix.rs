//! A matrix for training: its rows start on cache lines, and are padded with zeros.

use crate::Result;
use crate::error::try_zeros;

/// The `f32`s in a cache line, which is also the widest SIMD vector.
pub const LINE: usize = 16;

pub struct Matrix {
    buffer: Vec<f32>,
    start: usize,
    rows: usize,
    width: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, width: usize) -> Result<Self> {
        // A spare row leaves room to align the first.
        let mut buffer: Vec<f32> = try_zeros(rows + 1, width.next_multiple_of(LINE))?;
        ask_for_huge_pages(&mut buffer);
        let start = buffer.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE;
        Ok(Self { buffer, start, rows, width })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::zeros(self.rows, self.width)?;
        copy.padded_mut().copy_from_slice(self.padded());
        Ok(copy)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn stride(&self) -> usize {
        self.width.next_multiple_of(LINE)
    }

    pub fn padded(&self) -> &[f32] {
        &self.buffer[self.start..][..self.rows * self.stride()]
    }

    pub fn padded_mut(&mut self) -> &mut [f32] {
        let len = self.rows * self.stride();
        &mut self.buffer[self.start..][..len]
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.padded()[row * self.stride()..][..self.width]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let (stride, width) = (self.stride(), self.width);
        &mut self.padded_mut()[row * stride..][..width]
    }

    /// The rows end to end, moved within the same buffer.
    pub fn into_compact(self) -> Vec<f32> {
        let stride = self.stride();
        let Self { mut buffer, start, rows, width } = self;
        for row in 0..rows {
            let from = start + row * stride;
            buffer.copy_within(from..from + width, row * width);
        }
        buffer.truncate(rows * width);
        buffer.shrink_to_fit();
        buffer
    }
}

/// Rows are visited at random, so with small pages nearly every visit would miss the TLB.
fn ask_for_huge_pages(buffer: &mut [f32]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = buffer.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(buffer).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies within the buffer, and this advice leaves its contents alone.
        unsafe {
            libc::madvise(buffer.as_mut_ptr().byte_add(skipped).cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_aligned_and_compact_in_order() {
        let mut matrix = Matrix::zeros(3, 2).unwrap();
        for row in 0..3 {
            matrix.row_mut(row).fill(row as f32);
            assert_eq!(matrix.row(row).as_ptr().addr() % 64, 0);
        }
        assert_eq!(matrix.into_compact(), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
    }
}
