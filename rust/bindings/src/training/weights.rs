//! A model's matrices while they are trained, merged or inferred from.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use w2vrs_core::control::{MeanLoss, with_pool};
use w2vrs_core::train::{self, Job, Part, Parts, RowValues};

use super::model::{self, Model, PieceTuple, Span};
use super::source::Source;
use crate::arrays::{Dense, into_matrix};
use crate::error::OrRaise;
use crate::job;

/// For each part, some rows' numbers and their values end to end.
type RowsIn<'py> = [(Dense<'py, u32>, Dense<'py, f32>); 4];
type RowsOut<'py> = [(Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<f32>>); 4];
type Matrices<'py> = Vec<Bound<'py, PyArray2<f32>>>;

fn borrowed<'a>(rows: &'a RowsIn) -> PyResult<Parts<RowValues<&'a [u32], &'a [f32]>>> {
    let mut parts = Parts::default();
    for (part, (rows, values)) in Part::ALL.into_iter().zip(rows) {
        parts[part] = RowValues { rows: rows.as_slice()?, values: values.as_slice()? };
    }
    Ok(parts)
}

fn handed_over(py: Python<'_>, parts: Parts<RowValues>) -> RowsOut<'_> {
    parts.0.map(|part| (part.rows.into_pyarray(py), part.values.into_pyarray(py)))
}

#[pyclass(module = "w2vrs._core.training")]
pub struct Weights {
    model: Arc<train::Model>,
    weights: Option<train::Weights>,
}

fn already_taken() -> PyErr {
    PyValueError::new_err("these weights have been handed to NumPy")
}

impl Weights {
    fn get(&self) -> PyResult<&train::Weights> {
        self.weights.as_ref().ok_or_else(already_taken)
    }
}

#[pymethods]
impl Weights {
    /// Starting weights, with `earlier` matrices, if there are any, as their first rows.
    #[new]
    fn new(py: Python<'_>, model: &Model, earlier: Vec<Dense<f32>>) -> PyResult<Self> {
        let earlier =
            earlier.iter().map(|matrix| matrix.as_slice()).collect::<Result<Vec<_>, _>>()?;
        let weights =
            job::watched(py, None, |control| train::Weights::start(&model.0, &earlier, control))?;
        Ok(Self { model: model.0.clone(), weights: Some(weights) })
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let weights = self.get()?;
        Ok(Self {
            model: self.model.clone(),
            weights: Some(job::brief(py, || weights.try_clone())?),
        })
    }

    /// Hands the four matrices to NumPy, without a copy.
    fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Matrices<'py>> {
        let (model, weights) = (&self.model, self.weights.take().ok_or_else(already_taken)?);
        let matrices = job::brief(py, || weights.into_compact(model))?.0.into_iter().zip(Part::ALL);
        matrices
            .map(|(values, part)| {
                into_matrix(py, values, model.settings.vector_size * model.slots(part))
            })
            .collect()
    }

    fn set_rows(&mut self, py: Python<'_>, rows: RowsIn) -> PyResult<()> {
        let (rows, weights) = (borrowed(&rows)?, self.weights.as_mut().ok_or_else(already_taken)?);
        job::brief(py, || weights.set_rows(&rows))
    }

    /// Trains an epoch, in rounds if `shards` is given, and gives its mean loss if it had pairs.
    #[expect(clippy::too_many_arguments)]
    fn train_epoch(
        &mut self,
        source: &Source,
        frozen: Dense<bool>,
        epoch: u64,
        workers: usize,
        shards: Option<usize>,
        interleaved: bool,
        report: Option<Py<PyAny>>,
    ) -> PyResult<Option<f64>> {
        let (py, model, frozen) = (frozen.py(), &*self.model, frozen.as_slice()?);
        let weights = self.weights.as_mut().ok_or_else(already_taken)?;
        let loss = job::watched(py, report.as_ref(), |control| {
            let job =
                Job { model, source: &source.0, frozen, epoch, workers, interleaved, control };
            match shards {
                Some(shards) => job.train_epoch_in_rounds(weights, shards),
                None => job.train_epoch(weights),
            }
        })?;
        Ok(loss.mean())
    }

    /// Trains a copy on a piece of a round. Gives the loss's sum and terms, and the changes for
    /// each of `mergers`.
    #[expect(clippy::too_many_arguments)]
    fn train_piece<'py>(
        &self,
        source: &Source,
        frozen: Dense<'py, bool>,
        epoch: u64,
        workers: usize,
        piece: (Span, PieceTuple),
        mergers: usize,
        report: Option<Py<PyAny>>,
    ) -> PyResult<((f64, u64), Vec<RowsOut<'py>>)> {
        let (py, model, base, frozen) =
            (frozen.py(), &*self.model, self.get()?, frozen.as_slice()?);
        let (span, piece) = (piece.0.0..piece.0.1, model::piece(piece.1));
        let (loss, changes) = job::watched(py, report.as_ref(), |control| {
            let job = Job {
                model,
                source: &source.0,
                frozen,
                epoch,
                workers,
                interleaved: false,
                control,
            };
            let mut weights = base.try_clone()?;
            Ok((job.train_piece(&mut weights, &span, piece)?, weights.changes_since(base, mergers)))
        })?;
        Ok((
            (loss.sum, loss.terms),
            changes.into_iter().map(|parts| handed_over(py, parts)).collect(),
        ))
    }

    /// The rows that shards changed, as they are after the round.
    fn merged<'py>(
        &self,
        py: Python<'py>,
        changes: Vec<RowsIn>,
        span: Span,
        workers: usize,
    ) -> PyResult<RowsOut<'py>> {
        let (model, base) = (&*self.model, self.get()?);
        let changes = changes.iter().map(borrowed).collect::<PyResult<Vec<_>>>()?;
        let merge = || base.merged(model, &changes, &(span.0..span.1));
        Ok(handed_over(py, job::brief(py, || with_pool(workers, merge))?))
    }

    /// The mean of a loss, unless it shows that the training has diverged.
    fn mean_loss(&self, sum: f64, terms: u64) -> PyResult<Option<f64>> {
        Ok(self.model.settings.check_loss(MeanLoss { sum, terms }).or_raise()?.mean())
    }

    fn infer<'py>(
        &self,
        source: &Source,
        schedule: &Bound<'py, PyAny>,
        workers: usize,
        report: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, model, weights, schedule) =
            (schedule.py(), &*self.model, self.get()?, model::settings(schedule)?);
        let vectors = job::watched(py, report.as_ref(), |control| {
            train::infer(model, weights, &source.0, &schedule, workers, control)
        })?;
        into_matrix(py, vectors, model.settings.vector_size)
    }
}
