//! Training word2vec and paragraph vectors: one step, one epoch loop, one schedule.

mod curvature;
mod divergence;
mod epoch;
mod exchange;
mod infer;
mod inputs;
mod learner;
mod merge;
mod model;
mod outputs;
mod passage;
mod rounds;
mod schedule;
mod settings;
mod shared;
mod source;
mod step;
#[cfg(test)]
mod twin;
mod weights;

pub use epoch::Job;
pub use exchange::RowValues;
pub use infer::infer;
pub use model::Model;
pub use rounds::{Piece, Round, plan_rounds};
pub use settings::{Architecture, Combine, Settings};
pub use source::{Source, Tags};
pub use weights::{Part, Parts, Weights};
