//! Means and scores of sentences.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use w2vrs_core::sentences::WordVectors;

use super::model;
use super::vocabulary::Tree;
use crate::arrays::{Dense, into_matrix};
use crate::corpus::Corpus;
use crate::job;
use crate::keys::Keys;

type Table<'py> = (PyRef<'py, Keys>, Dense<'py, f32>);

fn word_vectors<'a>((keys, values): &'a Table) -> PyResult<WordVectors<'a>> {
    Ok(WordVectors { keys: &keys.0, values: values.as_slice()?, size: values.shape()[1] })
}

#[pyfunction]
pub fn mean_vectors<'py>(
    py: Python<'py>,
    corpus: &Corpus,
    words: Table<'py>,
    workers: usize,
    report: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let words = word_vectors(&words)?;
    let means =
        job::watched(py, report.as_ref(), |control| words.means(&corpus.0, workers, control))?;
    into_matrix(py, means, words.size)
}

#[pyfunction]
pub fn log_probabilities<'py>(
    corpus: &Corpus,
    words: Table<'py>,
    tree: &Tree,
    theta: Dense<'py, f32>,
    settings: &Bound<'py, PyAny>,
    workers: usize,
    report: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, words, settings) = (settings.py(), word_vectors(&words)?, model::settings(settings)?);
    let outputs = (&*tree.0, theta.as_slice()?);
    let scores = job::watched(py, report.as_ref(), |control| {
        words.log_probabilities(&corpus.0, outputs, &settings, workers, control)
    })?;
    Ok(scores.into_pyarray(py))
}
