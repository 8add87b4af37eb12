//! The module `w2vrs._core`: conversions, errors, the GIL and signals. No logic.

mod arrays;
mod corpus;
mod error;
mod job;
mod keys;
mod nnlm;
mod phrases;
mod training;
mod vectors;

use pyo3::prelude::*;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pyfunction]
fn available_cpus() -> usize {
    w2vrs_core::control::available_cpus()
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(available_cpus, module)?)?;
    module.add_class::<keys::Keys>()?;
    let parts: [(&str, Register); _] = [
        ("corpus", corpus::register),
        ("nnlm", nnlm::register),
        ("phrases", phrases::register),
        ("training", training::register),
        ("vectors", vectors::register),
    ];
    let imported = module.py().import("sys")?.getattr("modules")?;
    for (name, register) in parts {
        let full_name = format!("w2vrs._core.{name}");
        let part = PyModule::new(module.py(), &full_name)?;
        register(&part)?;
        module.setattr(name, &part)?;
        imported.set_item(full_name, part)?;
    }
    Ok(())
}
