//! Reading and printing word2vec's formats, a block at a time.

use std::ops::Range;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use w2vrs_core::Error;
use w2vrs_core::vectors::formats::printer::{self, Style};
use w2vrs_core::vectors::formats::{self, KeyDecoder, ReadOptions};

use super::rows_for;
use crate::job;
use crate::keys::{Keys, key_bytes};

#[pyclass(module = "w2vrs._core.vectors")]
pub struct Reader(Option<formats::Reader>);

fn already_finished() -> PyErr {
    PyValueError::new_err("the file is already read")
}

/// A `ValueError` from `decode` is a fault of the file; anything else travels on as it is.
fn decode_key(decode: &Py<PyAny>, key: &[u8]) -> w2vrs_core::Result<Vec<u8>> {
    Python::attach(|py| {
        let decoded = decode.bind(py).call1((PyBytes::new(py, key),));
        let bytes = decoded.and_then(|key| Ok(key_bytes(&key, &mut Vec::new())?.to_vec()));
        bytes.map_err(|cause| match cause.is_instance_of::<PyValueError>(py) {
            true => Error::Format(cause.value(py).to_string()),
            false => Error::Io(cause.into()),
        })
    })
}

type Loaded<'py> = (Keys, Bound<'py, PyArray2<f32>>, usize, Option<u32>);

#[pymethods]
impl Reader {
    #[new]
    fn new(
        binary: Option<bool>,
        limit: usize,
        size: Option<u64>,
        decode: Py<PyAny>,
        decodes_all: bool,
        workers: usize,
        block_bytes: usize,
    ) -> Self {
        let decode = Box::new(move |key: &[u8]| decode_key(&decode, key));
        let decoder = KeyDecoder { decode, sees_all: decodes_all };
        let options = ReadOptions { binary, limit, size, decoder, workers, block_bytes };
        Self(Some(formats::Reader::new(options)))
    }

    /// Returns whether more is wanted.
    fn feed(&mut self, py: Python<'_>, block: &[u8]) -> PyResult<bool> {
        let reader = self.0.as_mut().ok_or_else(already_finished)?;
        job::brief(py, || reader.feed(block).map(|()| !reader.has_enough()))
    }

    /// The keys, the vectors, the number of repeated keys, and the row of the first such key.
    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Loaded<'py>> {
        let reader = self.0.take().ok_or_else(already_finished)?;
        let loaded = job::brief(py, || reader.finish())?;
        let vectors = loaded.values.into_pyarray(py).reshape([loaded.keys.len(), loaded.width])?;
        Ok((Keys(Arc::new(loaded.keys)), vectors, loaded.repeats, loaded.first_repeated))
    }
}

/// Prints any stretch of rows, from any thread. Making one checks that all can be printed.
#[pyclass(frozen, module = "w2vrs._core.vectors")]
pub struct Printer {
    keys: Keys,
    vectors: Py<PyArray2<f32>>,
    width: usize,
    style: Style,
}

impl Printer {
    fn places(&self, start: usize, count: usize) -> Range<usize> {
        start..self.keys.0.len().min(start.saturating_add(count))
    }
}

#[pymethods]
impl Printer {
    #[new]
    fn new(keys: &Keys, vectors: PyReadonlyArray2<f32>, style: &str) -> PyResult<Self> {
        let style = match style {
            "text" => Style::Text,
            "binary" => Style::Binary,
            "tabs" => Style::Tabs,
            _ => return Err(PyValueError::new_err(format!("there is no style {style:?}"))),
        };
        let rows = rows_for(keys, &vectors)?;
        job::watched(vectors.py(), None, |control| printer::check(&keys.0, rows, style, control))?;
        let (keys, width) = (Keys(keys.0.clone()), rows.width());
        Ok(Self { keys, vectors: (*vectors).clone().unbind(), width, style })
    }

    fn most_bytes(&self, start: usize, count: usize) -> usize {
        printer::most_bytes(&self.keys.0, self.width, self.places(start, count))
    }

    /// Returns how much of the buffer it filled.
    fn print(
        &self,
        start: usize,
        count: usize,
        mut buffer: PyReadwriteArray1<u8>,
    ) -> PyResult<usize> {
        let (py, places) = (buffer.py(), self.places(start, count));
        let vectors = self.vectors.bind(py).try_readonly()?;
        let (rows, buffer) = (rows_for(&self.keys, &vectors)?, buffer.as_slice_mut()?);
        job::brief(py, || Ok(printer::print(&self.keys.0, rows, places, self.style, buffer)))
    }
}
