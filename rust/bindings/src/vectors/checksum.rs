//! The checksum of saved arrays.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::job;

// Boxed, since Python's allocator does not give the alignment that the hasher needs.
#[pyclass(module = "w2vrs._core.vectors")]
pub struct Checksum(Box<w2vrs_core::vectors::Checksum>);

#[pymethods]
impl Checksum {
    #[new]
    fn new() -> Self {
        Self(Box::default())
    }

    fn update(&mut self, bytes: PyReadonlyArray1<u8>) -> PyResult<()> {
        let (py, bytes) = (bytes.py(), bytes.as_slice()?);
        job::brief(py, || {
            self.0.update(bytes);
            Ok(())
        })
    }

    fn hex(&self) -> String {
        format!("{:016x}", self.0.digest())
    }
}
