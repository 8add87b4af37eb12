//! Settings, and the tables that are made from them.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use w2vrs_core::train::{self, Architecture, Combine, Piece, Round, Settings};

use super::vocabulary::Tree;
use crate::arrays::Dense;
use crate::job;

/// From Python's `Settings`, which has checked them.
pub fn settings(given: &Bound<'_, PyAny>) -> PyResult<Settings> {
    let architecture = match given.getattr("architecture")?.extract::<&str>()? {
        "mean" => Architecture::Combined(Combine::Mean),
        "sum" => Architecture::Combined(Combine::Sum),
        "concatenate" => Architecture::Combined(Combine::Concatenate),
        "skip-gram" => Architecture::SkipGram,
        "dbow" => Architecture::Dbow { words: false },
        "dbow-words" => Architecture::Dbow { words: true },
        other => return Err(PyValueError::new_err(format!("no architecture is called {other:?}"))),
    };
    Ok(Settings {
        architecture,
        vector_size: given.getattr("vector_size")?.extract()?,
        negative: given.getattr("negative")?.extract()?,
        ns_exponent: given.getattr("ns_exponent")?.extract()?,
        share_negatives: given.getattr("share_negatives")?.extract()?,
        window: given.getattr("window")?.extract()?,
        shrink_windows: given.getattr("shrink_windows")?.extract()?,
        sample: given.getattr("sample")?.extract()?,
        alpha: given.getattr("alpha")?.extract()?,
        min_alpha: given.getattr("min_alpha")?.extract()?,
        epochs: given.getattr("epochs")?.extract()?,
        seed: given.getattr("seed")?.extract()?,
    })
}

/// A piece's shard, slice and number of slices.
pub type PieceTuple = (usize, usize, usize);
/// A round's start and end, in epochs.
pub type Span = (f64, f64);

pub fn piece((shard, slice, slices): PieceTuple) -> Piece {
    Piece { shard, slice, slices }
}

#[pyclass(frozen, module = "w2vrs._core.training")]
pub struct Model(pub Arc<train::Model>);

#[pymethods]
impl Model {
    #[new]
    fn new(
        settings: &Bound<'_, PyAny>,
        tree: Option<&Tree>,
        counts: Dense<u64>,
        corpus_counts: Dense<u64>,
        document_counts: Dense<u64>,
        sentences: u64,
    ) -> PyResult<Self> {
        let (py, settings, tree) =
            (settings.py(), self::settings(settings)?, tree.map(|tree| tree.0.clone()));
        let (counts, in_corpus, in_documents) =
            (counts.as_slice()?, corpus_counts.as_slice()?, document_counts.as_slice()?);
        job::brief(py, || {
            Ok(Self(Arc::new(train::Model::new(
                settings,
                tree,
                counts,
                in_corpus,
                in_documents,
                sentences,
            )?)))
        })
    }

    fn plan_rounds(&self, shard_ids: Vec<u64>, epoch: u64) -> Vec<(Span, Vec<PieceTuple>)> {
        let as_tuples = |Round { span, pieces }| {
            (
                (span.start, span.end),
                pieces.iter().map(|piece| (piece.shard, piece.slice, piece.slices)).collect(),
            )
        };
        train::plan_rounds(&self.0.settings, &shard_ids, epoch).into_iter().map(as_tuples).collect()
    }
}
