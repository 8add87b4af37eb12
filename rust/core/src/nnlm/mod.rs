//! The neural language model of Bengio et al. (2003).
//!
//! x is the previous words' vectors end to end, z = tanh(Wx + p), y = Uz + q, and softmax(y) is the
//! next word's distribution. With direct connections, U reads x as well as z.

mod candidates;
mod examples;
mod hidden;
mod kernels;
mod network;
mod optimiser;
mod output;
mod predict;
mod score;
mod step;
mod trainer;
mod words;

pub use candidates::Sampling;
pub use network::{Network, Shape, Weights};
pub use predict::{generate, next_word_chances};
pub use score::{Scores, score};
pub use trainer::{Settings, Trainer};
pub use words::Words;
