//! The module `w2vrs._core.vectors`.

mod checksum;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<checksum::Checksum>()
}
