//! The module `w2vrs._core.vectors`.

mod checksum;
mod formats;
mod queries;

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use w2vrs_core::vectors::rows::Rows;

use crate::error::OrRaise;
use crate::keys::Keys;

fn rows_of<'a>(matrix: &'a PyReadonlyArray2<f32>) -> PyResult<Rows<'a>> {
    if !matrix.is_c_contiguous() {
        return Err(PyValueError::new_err("the vectors must be C-contiguous"));
    }
    Rows::new(matrix.as_slice()?, matrix.shape()[1]).or_raise()
}

/// An array can be reshaped in place, so each call checks that it still fits its keys.
fn rows_for<'a>(keys: &Keys, matrix: &'a PyReadonlyArray2<f32>) -> PyResult<Rows<'a>> {
    let rows = rows_of(matrix)?;
    if rows.len() != keys.0.len() {
        let message = format!("there are {} keys, but {} vectors", keys.0.len(), rows.len());
        return Err(PyValueError::new_err(message));
    }
    Ok(rows)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<checksum::Checksum>()?;
    module.add_class::<formats::Printer>()?;
    module.add_class::<formats::Reader>()?;
    module.add_function(wrap_pyfunction!(queries::answer_analogies, module)?)?;
    module.add_function(wrap_pyfunction!(queries::cluster, module)?)?;
    module.add_function(wrap_pyfunction!(queries::cosine, module)?)?;
    module.add_function(wrap_pyfunction!(queries::unit, module)?)?;
    module.add_function(wrap_pyfunction!(queries::most_similar, module)?)?;
    module.add_function(wrap_pyfunction!(queries::neighbors, module)?)
}
