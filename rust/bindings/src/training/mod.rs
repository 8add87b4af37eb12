//! The module `w2vrs._core.training`.

mod model;
mod sentences;
mod source;
mod vocabulary;
mod weights;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<model::Model>()?;
    module.add_class::<source::Source>()?;
    module.add_class::<source::Tags>()?;
    module.add_class::<source::TagsBuilder>()?;
    module.add_class::<vocabulary::Tree>()?;
    module.add_class::<weights::Weights>()?;
    module.add_function(wrap_pyfunction!(sentences::mean_vectors, module)?)?;
    module.add_function(wrap_pyfunction!(sentences::log_probabilities, module)?)?;
    module.add_function(wrap_pyfunction!(vocabulary::grow_vocabulary, module)?)?;
    module.add_function(wrap_pyfunction!(vocabulary::pool_counts, module)?)
}
