//! Between NumPy's arrays and the core's buffers.

use std::ops::Deref;

use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

/// An array that is read as one slice. Arrays from the network may be misaligned, and are copied.
pub struct Dense<'py, T: Element>(PyReadonlyArrayDyn<'py, T>);

impl<'py, T: Element> FromPyObject<'_, 'py> for Dense<'py, T> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let given: PyReadonlyArrayDyn<T> = array.extract()?;
        let is_dense = given.is_c_contiguous() && given.as_slice().is_ok();
        Ok(Self(if is_dense { given } else { array.call_method0("copy")?.extract()? }))
    }
}

impl<'py, T: Element> Deref for Dense<'py, T> {
    type Target = PyReadonlyArrayDyn<'py, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Hands row-major `values` to NumPy without a copy.
pub fn into_matrix<T: Element>(
    py: Python<'_>,
    values: Vec<T>,
    width: usize,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let rows = values.len().checked_div(width).unwrap_or(0);
    values.into_pyarray(py).reshape([rows, width])
}
