//! A corpus and its tags, in a model's terms.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use w2vrs_core::{keys, train};

use crate::corpus::Corpus;
use crate::error::OrRaise;
use crate::job;
use crate::keys::{Keys, key_bytes};

#[pyclass(frozen, module = "w2vrs._core.training")]
pub struct Tags(Arc<train::Tags>);

#[pymethods]
impl Tags {
    fn __len__(&self) -> usize {
        self.0.document_count()
    }

    fn fingerprint(&self) -> String {
        format!("{:032x}", self.0.fingerprint())
    }
}

#[pyclass(module = "w2vrs._core.training")]
pub struct TagsBuilder {
    keys: keys::Keys,
    tags: train::Tags,
}

#[pymethods]
impl TagsBuilder {
    #[new]
    fn new(earlier: &Keys) -> Self {
        Self { keys: keys::Keys::clone(&earlier.0), tags: train::Tags::default() }
    }

    /// Adds a document with these tags.
    fn add(&mut self, tags: &Bound<'_, PyAny>) -> PyResult<()> {
        for tag in tags.try_iter()? {
            self.tags.add(self.keys.intern(key_bytes(&tag?, &mut Vec::new())?).or_raise()?);
        }
        self.tags.end_document();
        Ok(())
    }

    /// Adds a document for each number, with that as a new tag.
    fn add_numbered(&mut self, start: u64, end: u64) -> PyResult<()> {
        let mut buffer = Vec::new();
        for number in start..end {
            let new_row = self.keys.len() as u32;
            if self.keys.intern(keys::integer_key(number, &mut buffer)).or_raise()? != new_row {
                let message =
                    format!("the next default tag, {number}, is an earlier document's; pass tags=");
                return Err(PyValueError::new_err(message));
            }
            self.tags.add(new_row);
            self.tags.end_document();
        }
        Ok(())
    }

    fn finish(&mut self) -> (Keys, Tags) {
        (
            Keys(Arc::new(std::mem::take(&mut self.keys))),
            Tags(Arc::new(std::mem::take(&mut self.tags))),
        )
    }
}

#[pyclass(frozen, module = "w2vrs._core.training")]
pub struct Source(pub train::Source);

#[pymethods]
impl Source {
    #[new]
    #[pyo3(signature = (corpus, words, tags=None))]
    fn new(py: Python<'_>, corpus: &Corpus, words: &Keys, tags: Option<&Tags>) -> PyResult<Self> {
        let tags = tags.map(|tags| tags.0.clone()).unwrap_or_default();
        job::brief(py, || Ok(Self(train::Source::new(corpus.0.clone(), &words.0, tags))))
    }

    fn document_counts<'py>(
        &self,
        py: Python<'py>,
        tag_rows: usize,
    ) -> PyResult<Bound<'py, PyArray1<u64>>> {
        Ok(job::watched(py, None, |control| self.0.document_counts(tag_rows, control))?
            .into_pyarray(py))
    }
}
