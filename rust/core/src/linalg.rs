//! Large matrix products and eigenvectors, each on the calling thread.
//!
//! These are not generic, so that faer's kernels are compiled once.

pub use faer::{Accum, MatMut, MatRef};
use faer::{Par, Side};

/// `values` as a row-major matrix of `width` columns.
pub fn matrix(values: &[f32], width: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

pub fn matrix_mut(values: &mut [f32], width: usize) -> MatMut<'_, f32> {
    MatMut::from_row_major_slice_mut(values, values.len() / width, width)
}

/// Sets `product` to `left × right`, or adds that to it.
#[inline(never)]
pub fn multiply(product: MatMut<f32>, mode: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    faer::linalg::matmul::matmul(product, mode, left, right, 1.0, Par::Seq);
}

/// A symmetric matrix's eigenvalues, and its eigenvectors as rows. `None` if it is not finite.
#[inline(never)]
pub fn symmetric_eigen(symmetric: MatRef<f32>) -> Option<(Vec<f32>, Vec<f32>)> {
    let eigen = symmetric.self_adjoint_eigen(Side::Lower).ok()?;
    let values = eigen.S().column_vector().iter().copied().collect();
    let vectors = eigen.U().col_iter().flat_map(|vector| vector.iter().copied()).collect();
    Some((values, vectors))
}
