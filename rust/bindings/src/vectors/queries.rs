//! Searches, analogies and clusters.

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayDyn, PyArrayMethods, PyReadonlyArray1,
    PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyList;
use w2vrs_core::Result;
use w2vrs_core::control::Control;
use w2vrs_core::vectors::neighbors::Search;
use w2vrs_core::vectors::rows::Rows;
use w2vrs_core::vectors::scan::Query;
use w2vrs_core::vectors::{self, analogies};

use super::{rows_for, rows_of};
use crate::arrays::{Dense, into_matrix};
use crate::error::OrRaise;
use crate::job;
use crate::keys::{Keys, key_object};

/// A scan of less than this ends in moments, even from a disk.
const BRIEF_BYTES: usize = 256 << 20;

/// The first so many rows, or listed ones.
#[derive(FromPyObject)]
pub enum Selection<'py> {
    First(usize),
    Listed(PyReadonlyArray1<'py, u32>),
}

impl Selection<'_> {
    fn of<'a>(&'a self, rows: Rows<'a>) -> PyResult<Rows<'a>> {
        match self {
            Self::First(count) => Ok(rows.first(*count)),
            Self::Listed(listed) => rows.only(listed.as_slice()?).or_raise(),
        }
    }
}

fn scan<T: Send>(
    py: Python<'_>,
    rows: Rows,
    job: impl FnOnce(&Control) -> Result<T> + Send,
) -> PyResult<T> {
    match rows.byte_count() < BRIEF_BYTES {
        true => job::brief(py, || job(&Control::default())),
        false => job::watched(py, None, job),
    }
}

/// A copy of a vector, or of rows, with each of length 1. Zeros stay zeros.
#[pyfunction]
pub fn unit<'py>(vectors: Dense<'py, f32>) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
    let (py, shape) = (vectors.py(), vectors.shape());
    let rows = Rows::new(vectors.as_slice()?, shape.last().copied().unwrap_or(1)).or_raise()?;
    let units = PyArrayDyn::zeros(py, shape, false);
    let mut writable = units.readwrite();
    let values = writable.as_slice_mut()?;
    job::brief(py, || rows.write_units(values))?;
    Ok(units)
}

#[pyfunction]
pub fn cosine(one: Dense<f32>, other: Dense<f32>) -> PyResult<f32> {
    Ok(vectors::rows::cosine(one.as_slice()?, other.as_slice()?))
}

/// `[(key, score)]` or, without a `count`, every candidate's score.
#[pyfunction]
pub fn most_similar<'py>(
    keys: &Keys,
    vectors: PyReadonlyArray2<'py, f32>,
    terms: Vec<(u32, f32)>,
    given: Vec<(PyReadonlyArray1<f32>, f32)>,
    is_cosmul: bool,
    candidates: Selection,
    count: Option<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, all) = (vectors.py(), rows_for(keys, &vectors)?);
    let given = given.iter().map(|(vector, weight)| Ok((vector.as_slice()?, *weight)));
    let query = Query::new(all, &terms, &given.collect::<PyResult<Vec<_>>>()?, is_cosmul);
    let (query, rows) = (query.or_raise()?, candidates.of(all)?);
    let Some(count) = count else {
        let scores = scan(py, rows, |control| query.all_scores(rows, control))?;
        return Ok(scores.into_pyarray(py).into_any());
    };
    let mut excluded: Vec<_> = terms.iter().map(|&(row, _)| row).collect();
    excluded.sort_unstable();
    let best =
        scan(py, rows, |control| Ok(query.best(rows, count, &excluded, control)?.into_sorted()))?;
    let answers = best.map(|(row, score)| Ok((key_object(py, keys.0.get(row))?, score)));
    Ok(PyList::new(py, answers.collect::<PyResult<Vec<_>>>()?)?.into_any())
}

type Found<'py> = (Bound<'py, PyArray2<i64>>, Bound<'py, PyArray2<f32>>);

/// `queries` is a matrix and its rows to ask with.
#[pyfunction]
pub fn neighbors<'py>(
    vectors: PyReadonlyArray2<'py, f32>,
    candidates: Selection,
    queries: (PyReadonlyArray2<f32>, Selection),
    own_rows: PyReadonlyArray1<u32>,
    count: usize,
    workers: usize,
    report: Option<Py<PyAny>>,
) -> PyResult<Found<'py>> {
    let (py, all) = (vectors.py(), rows_of(&vectors)?);
    let (candidates, queries) = (candidates.of(all)?, queries.1.of(rows_of(&queries.0)?)?);
    let (own_rows, no_row) = (own_rows.as_slice()?, all.len() as i64);
    let search = Search { candidates, queries, own_rows, count, no_row, workers };
    let found = job::watched(py, report.as_ref(), |control| search.run(control))?;
    let shape = [queries.len(), count];
    Ok((found.rows.into_pyarray(py).reshape(shape)?, found.scores.into_pyarray(py).reshape(shape)?))
}

#[pyfunction]
pub fn answer_analogies<'py>(
    vectors: PyReadonlyArray2<'py, f32>,
    questions: PyReadonlyArray2<u32>,
    count: usize,
    workers: usize,
    report: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (py, rows, questions) =
        (vectors.py(), rows_of(&vectors)?, questions.as_slice()?.as_chunks().0);
    let answer = |control: &Control| analogies::answer(rows, questions, count, workers, control);
    into_matrix(py, job::watched(py, report.as_ref(), answer)?, count)
}

#[pyfunction]
pub fn cluster<'py>(
    vectors: PyReadonlyArray2<'py, f32>,
    k: usize,
    seed: u64,
    workers: usize,
    report: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, rows) = (vectors.py(), rows_of(&vectors)?);
    let label = |control: &Control| vectors::cluster::cluster(rows, k, seed, workers, control);
    Ok(job::watched(py, report.as_ref(), label)?.into_pyarray(py))
}
