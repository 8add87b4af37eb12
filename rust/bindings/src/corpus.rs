//! Feeding Python's text, tokens and arrays to the core, and reading them back.

use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use w2vrs_core::corpus::{self, BREAK, BREAK_TOKEN};
use w2vrs_core::keys::integer_key;

use crate::arrays::Dense;
use crate::error::OrRaise;
use crate::job;
use crate::keys::{Keys, key_bytes, key_object};

const TOKENS_BETWEEN_SIGNAL_CHECKS: usize = 1 << 16;

#[pyclass(module = "w2vrs._core.corpus")]
struct CorpusBuilder(Option<corpus::CorpusBuilder>);

fn already_finished() -> PyErr {
    PyValueError::new_err("the corpus is already finished")
}

impl CorpusBuilder {
    fn open(&mut self) -> PyResult<&mut corpus::CorpusBuilder> {
        self.0.as_mut().ok_or_else(already_finished)
    }
}

#[pymethods]
impl CorpusBuilder {
    #[new]
    fn new(workers: usize) -> Self {
        Self(Some(corpus::CorpusBuilder::new(workers)))
    }

    fn add_text(&mut self, py: Python<'_>, text: &[u8]) -> PyResult<()> {
        let builder = self.open()?;
        job::brief(py, || builder.add_text(text))
    }

    fn end_text(&mut self) -> PyResult<()> {
        self.open()?.end_text().or_raise()
    }

    /// Adds one item, and returns the number of its tokens.
    fn add_tokens(&mut self, tokens: &Bound<'_, PyAny>, item: u64) -> PyResult<usize> {
        let (py, builder, mut buffer, mut count) = (tokens.py(), self.open()?, Vec::new(), 0);
        for token in tokens.try_iter()? {
            let token = token?;
            let key = key_bytes(&token, &mut buffer).map_err(|cause| {
                let cause = cause.value(py);
                PyTypeError::new_err(format!(
                    "sentence {item}, token {count}: {cause}; drop or convert it"
                ))
            })?;
            builder.add_token(key).or_raise()?;
            count += 1;
            if count % TOKENS_BETWEEN_SIGNAL_CHECKS == 0 {
                py.check_signals()?;
            }
        }
        builder.end_item().or_raise()?;
        Ok(count)
    }

    /// Adds an item a row. Negative values are padding.
    fn add_rows(&mut self, py: Python<'_>, rows: PyReadonlyArray2<i64>) -> PyResult<()> {
        let (builder, rows, mut buffer) = (self.open()?, rows.as_array(), Vec::new());
        job::watched(py, None, |control| {
            for row in rows.rows() {
                for &value in row.iter().filter(|&&value| value >= 0) {
                    control.check()?;
                    builder.add_token(integer_key(value, &mut buffer))?;
                }
                builder.end_item()?;
            }
            Ok(())
        })
    }

    fn add_encoded(&mut self, keys: &Keys, ids: Dense<u32>) -> PyResult<()> {
        let (py, builder, ids) = (ids.py(), self.open()?, ids.as_slice()?);
        job::brief(py, || builder.add_encoded(&keys.0, ids))
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<Corpus> {
        let builder = self.0.take().ok_or_else(already_finished)?;
        job::brief(py, || Ok(Corpus(Arc::new(builder.finish()?))))
    }
}

#[pyclass(frozen, module = "w2vrs._core.corpus")]
pub struct Corpus(pub Arc<corpus::Corpus>);

#[pymethods]
impl Corpus {
    #[getter]
    fn item_count(&self) -> u64 {
        self.0.item_count()
    }

    #[getter]
    fn token_count(&self) -> u64 {
        self.0.token_count()
    }

    #[getter]
    fn id_count(&self) -> u64 {
        self.0.id_count()
    }

    #[getter]
    fn block_count(&self) -> usize {
        self.0.block_count()
    }

    fn without_empty_items(&self, py: Python<'_>) -> PyResult<Self> {
        job::watched(py, None, |control| self.0.without_empty_items(control)).map(Self)
    }

    fn has_pair(&self, py: Python<'_>, known: &Keys) -> PyResult<bool> {
        job::watched(py, None, |control| self.0.has_pair(&known.0, control))
    }

    fn keys(&self) -> Keys {
        Keys(self.0.shared_keys())
    }

    fn counts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u64>> {
        PyArray1::from_slice(py, self.0.counts())
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let mut buffer = Vec::new();
        Ok(PyArray1::from_slice(py, self.0.read(0..self.0.id_count(), &mut buffer).or_raise()?))
    }

    /// Whether any of the corpus's words is among `known`.
    fn holds_any(&self, known: &Keys) -> bool {
        self.0.keys().iter().any(|key| known.0.find(key).is_some())
    }

    fn fingerprint(&self, py: Python<'_>) -> PyResult<String> {
        job::watched(py, None, |control| Ok(format!("{:032x}", self.0.fingerprint(control)?)))
    }

    /// The items that end in a block, as lists of keys.
    fn items<'py>(&self, py: Python<'py>, block: usize) -> PyResult<Vec<Bound<'py, PyList>>> {
        if block >= self.0.block_count() {
            return Ok(Vec::new());
        }
        let token = |&id: &u32| {
            key_object(py, if id == BREAK { BREAK_TOKEN } else { self.0.keys().get(id) })
        };
        let mut buffer = Vec::new();
        let items = self.0.batch(block, &mut buffer).or_raise()?.items();
        items
            .map(|ids| PyList::new(py, ids.iter().map(token).collect::<PyResult<Vec<_>>>()?))
            .collect()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Corpus>()?;
    module.add_class::<CorpusBuilder>()
}
