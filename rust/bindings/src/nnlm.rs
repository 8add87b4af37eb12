//! The neural language model: its trainer, and queries on arrays that NumPy owns.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use w2vrs_core::control::Control;
use w2vrs_core::nnlm::{self, Sampling, Weights, Words};
use w2vrs_core::vocabulary::Limits;

use crate::corpus::Corpus;
use crate::error::OrRaise;
use crate::job;
use crate::keys::{Keys, key_bytes};

type FlatArrays<'py> = [Bound<'py, PyArray1<f32>>; 5];

#[derive(FromPyObject)]
struct Shape {
    order: usize,
    vector_size: usize,
    hidden_size: usize,
    direct: bool,
}

impl From<Shape> for nnlm::Shape {
    fn from(Shape { order, vector_size, hidden_size, direct }: Shape) -> Self {
        Self { context_len: order.saturating_sub(1), vector_size, hidden_size, direct }
    }
}

#[derive(FromPyObject)]
struct Settings {
    shape: Shape,
    is_sampled: bool,
    negative: usize,
    ns_exponent: f64,
    epochs: u64,
    batch_size: Option<usize>,
    alpha: f32,
    dropout: f32,
    weight_decay: f64,
    min_count: u64,
    max_final_vocab: Option<usize>,
    workers: usize,
    seed: u64,
}

impl From<Settings> for nnlm::Settings {
    fn from(given: Settings) -> Self {
        let Settings { epochs, batch_size, alpha, dropout, weight_decay, workers, seed, .. } =
            given;
        let sampling = Sampling { draws: given.negative, exponent: given.ns_exponent };
        Self {
            shape: given.shape.into(),
            limits: Limits { min_count: given.min_count, max_words: given.max_final_vocab },
            sampling: given.is_sampled.then_some(sampling),
            epochs,
            batch_size,
            alpha,
            dropout,
            weight_decay,
            workers,
            seed,
        }
    }
}

#[pyclass(module = "w2vrs._core.nnlm")]
struct Trainer(Option<nnlm::Trainer>);

fn already_finished() -> PyErr {
    PyValueError::new_err("the training is already finished")
}

fn flat_arrays(py: Python<'_>, weights: Weights<Vec<f32>>) -> FlatArrays<'_> {
    weights.into_array().map(|array| array.into_pyarray(py))
}

impl Trainer {
    fn running(&mut self) -> PyResult<&mut nnlm::Trainer> {
        self.0.as_mut().ok_or_else(already_finished)
    }
}

#[pymethods]
impl Trainer {
    #[new]
    fn new(py: Python<'_>, corpus: &Corpus, settings: Settings) -> PyResult<Self> {
        let (corpus, settings) = (corpus.0.clone(), settings.into());
        job::watched(py, None, |control| nnlm::Trainer::new(corpus, settings, control))
            .map(|trainer| Self(Some(trainer)))
    }

    fn keys(&mut self) -> PyResult<Keys> {
        Ok(Keys(self.running()?.words().keys.clone()))
    }

    fn counts<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u64>>> {
        Ok(PyArray1::from_slice(py, self.running()?.counts()))
    }

    fn train_epoch(&mut self, py: Python<'_>, report: Option<Py<PyAny>>) -> PyResult<f64> {
        let trainer = self.running()?;
        job::watched(py, report.as_ref(), |control| trainer.train_epoch(control))
    }

    fn copy_weights<'py>(&mut self, py: Python<'py>) -> PyResult<FlatArrays<'py>> {
        let trainer = self.running()?;
        Ok(flat_arrays(py, job::watched(py, None, |control| trainer.copy_weights(control))?))
    }

    /// Ends the training, and gives its weights without a copy.
    fn take_weights<'py>(&mut self, py: Python<'py>) -> PyResult<FlatArrays<'py>> {
        Ok(flat_arrays(py, self.0.take().ok_or_else(already_finished)?.into_weights()))
    }
}

#[pyclass(frozen, module = "w2vrs._core.nnlm")]
struct Network {
    words: Words,
    shape: nnlm::Shape,
    arrays: Weights<Py<PyAny>>,
}

impl Network {
    fn with_view<T>(
        &self,
        py: Python<'_>,
        query: impl FnOnce(nnlm::Network) -> PyResult<T>,
    ) -> PyResult<T> {
        let arrays = self.arrays.try_map(|array| array.extract::<PyReadonlyArrayDyn<f32>>(py))?;
        let weights = arrays.try_map(|array| array.as_slice())?;
        query(nnlm::Network::new(&self.words, self.shape, weights).or_raise()?)
    }

    fn rows(&self, keys: &[Bound<'_, PyAny>]) -> PyResult<Vec<u32>> {
        let mut buffer = Vec::new();
        keys.iter().map(|key| Ok(self.words.row(key_bytes(key, &mut buffer)?))).collect()
    }
}

#[pymethods]
impl Network {
    #[new]
    fn new(keys: &Keys, shape: Shape, arrays: [Py<PyAny>; 5]) -> PyResult<Self> {
        let words = Words::new(keys.0.clone()).or_raise()?;
        Ok(Self { words, shape: shape.into(), arrays: arrays.into() })
    }

    /// Each item's log-probability, and the mean loss of a prediction.
    fn score<'py>(
        &self,
        py: Python<'py>,
        corpus: &Corpus,
        workers: usize,
        report: Option<Py<PyAny>>,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, Option<f64>)> {
        let scores = self.with_view(py, |network| {
            job::watched(py, report.as_ref(), |control| {
                nnlm::score(network, &corpus.0, workers, control)
            })
        })?;
        Ok((scores.items.into_pyarray(py), scores.loss.mean()))
    }

    fn next_word_chances<'py>(
        &self,
        py: Python<'py>,
        context: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let history = self.rows(&context)?;
        let chances = self.with_view(py, |network| {
            job::brief(py, || nnlm::next_word_chances(network, &history, 1.0, &Control::default()))
        })?;
        Ok(chances.into_pyarray(py))
    }

    fn generate(
        &self,
        py: Python<'_>,
        prompt: Vec<Bound<'_, PyAny>>,
        max_words: u64,
        temperature: f64,
        seed: u64,
    ) -> PyResult<Vec<u32>> {
        let prompt = self.rows(&prompt)?;
        self.with_view(py, |network| {
            job::watched(py, None, |control| {
                nnlm::generate(network, &prompt, max_words, temperature, seed, control)
            })
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Network>()?;
    module.add_class::<Trainer>()
}
