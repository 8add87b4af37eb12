//! Finding and joining phrases.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use w2vrs_core::phrases::{self, Rule, Scoring, Token};

use crate::corpus::Corpus;
use crate::job;
use crate::keys::{Keys, key_bytes, key_object, text_bytes};

type PassParts<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<f64>>);

/// The phrases of each pass. Adding a pass gives a new table.
#[pyclass(frozen, module = "w2vrs._core.phrases")]
struct PhraseTable(phrases::Phrases);

#[pymethods]
impl PhraseTable {
    #[new]
    fn new(
        words: &Keys,
        connectors: u32,
        delimiter: &Bound<'_, PyString>,
        passes: Vec<(PyReadonlyArray1<u32>, PyReadonlyArray1<f64>)>,
    ) -> PyResult<Self> {
        let py = delimiter.py();
        let delimiter = text_bytes(delimiter, &mut Vec::new())?.to_vec();
        let mut table = phrases::Phrases::new((*words.0).clone(), connectors, delimiter);
        for (ids, scores) in &passes {
            let (ids, scores) = (ids.as_slice()?, scores.as_slice()?);
            job::brief(py, || table.add_pass(ids, scores))?;
        }
        Ok(Self(table))
    }

    #[getter]
    fn pass_count(&self) -> usize {
        self.0.passes().len()
    }

    fn words(&self) -> Keys {
        Keys(Arc::new(self.0.words().clone()))
    }

    fn passes<'py>(&self, py: Python<'py>) -> Vec<PassParts<'py>> {
        let parts = self.0.passes().iter().map(phrases::Pass::to_parts);
        parts
            .map(|(ids, scores)| (ids.into_pyarray(py), PyArray1::from_slice(py, scores)))
            .collect()
    }

    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Bound<'py, PyAny>, f64)>> {
        self.0.scores().map(|(phrase, score)| Ok((key_object(py, phrase)?, score))).collect()
    }

    /// The table with one more pass, or `None` if that finds nothing.
    fn grown(
        &self,
        corpus: &Bound<'_, Corpus>,
        rule: (bool, u64, f64),
        workers: usize,
        report: Option<Py<PyAny>>,
    ) -> PyResult<Option<Self>> {
        let (npmi, min_count, threshold) = rule;
        let scoring = if npmi { Scoring::Npmi } else { Scoring::Word2Phrase };
        let (rule, ids) = (Rule { scoring, min_count, threshold }, &corpus.get().0);
        job::watched(corpus.py(), report.as_ref(), |control| {
            let mut table = self.0.clone();
            Ok((table.learn(ids, rule, workers, control)? > 0).then_some(Self(table)))
        })
    }

    fn join(
        &self,
        py: Python<'_>,
        number: usize,
        corpus: &Corpus,
        workers: usize,
        report: Option<Py<PyAny>>,
    ) -> PyResult<Corpus> {
        job::watched(py, report.as_ref(), |control| {
            Ok(Corpus(Arc::new(self.0.join(number, &corpus.0, workers, control)?)))
        })
    }

    fn join_sentence<'py>(
        &self,
        py: Python<'py>,
        tokens: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let mut buffer = Vec::new();
        let ids = tokens.iter().map(|token| Ok(self.0.id_of(key_bytes(token, &mut buffer)?)));
        let object = |token| match token {
            Token::At(position) => Ok(Bound::clone(&tokens[position])),
            Token::Phrase(key) => key_object(py, key),
        };
        self.0.join_sentence(ids.collect::<PyResult<_>>()?).into_iter().map(object).collect()
    }
}

#[pyfunction]
fn block_text<'py>(
    py: Python<'py>,
    corpus: &Corpus,
    block: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &job::brief(py, || phrases::block_text(&corpus.0, block))?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PhraseTable>()?;
    module.add_function(wrap_pyfunction!(block_text, module)?)
}
