//! The vocabulary and its Huffman tree.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use w2vrs_core::huffman;
use w2vrs_core::vocabulary::{Limits, Vocabulary, pooled};

use crate::arrays::{Dense, into_matrix};
use crate::job;
use crate::keys::Keys;

type Counts<'py> = Bound<'py, PyArray1<u64>>;
type Counted<'py> = (PyRef<'py, Keys>, Dense<'py, u64>);

#[pyfunction]
pub fn grow_vocabulary<'py>(
    py: Python<'py>,
    known: Counted<'py>,
    waiting: Dense<u64>,
    seen: Counted<'py>,
    min_count: u64,
    max_words: Option<usize>,
) -> PyResult<(Keys, Counts<'py>, Bound<'py, PyArray2<u64>>)> {
    let waiting = waiting.as_slice()?.as_chunks().0.to_vec();
    let old = Vocabulary { keys: known.0.0.clone(), counts: known.1.as_slice()?.to_vec(), waiting };
    let (keys, counts) = (&*seen.0.0, seen.1.as_slice()?);
    let new = job::brief(py, || old.grown(keys, counts, Limits { min_count, max_words }))?;
    Ok((
        Keys(new.keys),
        new.counts.into_pyarray(py),
        into_matrix(py, new.waiting.into_flattened(), 2)?,
    ))
}

#[pyfunction]
pub fn pool_counts<'py>(
    py: Python<'py>,
    parts: Vec<Counted<'py>>,
) -> PyResult<(Keys, Counts<'py>)> {
    let parts = parts.iter().map(|(keys, counts)| Ok((&*keys.0, counts.as_slice()?)));
    let parts = parts.collect::<PyResult<Vec<_>>>()?;
    let (keys, counts) = job::brief(py, || pooled(parts.into_iter()))?;
    Ok((Keys(Arc::new(keys)), counts.into_pyarray(py)))
}

#[pyclass(frozen, module = "w2vrs._core.training")]
pub struct Tree(pub Arc<huffman::Tree>);

#[pymethods]
impl Tree {
    #[new]
    fn new(children: Dense<u32>) -> PyResult<Self> {
        let (py, children) = (children.py(), children.as_slice()?.as_chunks().0.to_vec());
        job::brief(py, || Ok(Self(Arc::new(huffman::Tree::from_children(children)?))))
    }

    /// The Huffman tree of `counts`, or `old` with the words beyond its own.
    #[staticmethod]
    fn grown(old: Option<&Self>, counts: Dense<u64>) -> PyResult<Self> {
        let (py, counts) = (counts.py(), counts.as_slice()?);
        let grow = || old.map_or_else(|| huffman::Tree::huffman(counts), |old| old.0.grown(counts));
        job::brief(py, || Ok(Self(Arc::new(grow()))))
    }

    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u32>>> {
        into_matrix(py, self.0.children().as_flattened().to_vec(), 2)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyArray2<u32>>,)> {
        Ok((self.children(py)?,))
    }

    /// A word's code bits, and the inner nodes that they belong to.
    fn code_and_path(&self, py: Python<'_>, word: u32) -> PyResult<(Vec<u32>, Vec<u32>)> {
        job::brief(py, || {
            Ok(self.0.path(word).iter().map(|step| (u32::from(!step.label()), step.row())).unzip())
        })
    }

    /// Every word's log-probability, from x·θ for every inner node.
    fn log_probabilities<'py>(&self, dots: Dense<'py, f32>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, dots, words) = (dots.py(), dots.as_slice()?, 0..self.0.word_count() as u32);
        let all: Vec<_> = job::brief(py, || {
            Ok(words.map(|word| self.0.log_probability(word, |node| dots[node])).collect())
        })?;
        Ok(all.into_pyarray(py))
    }
}
