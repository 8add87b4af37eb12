//! All of w2vrs's work, free of Python.

pub mod control;
pub mod corpus;
pub mod error;
pub mod huffman;
pub mod keys;
pub mod linalg;
pub mod matrix;
pub mod nnlm;
pub mod phrases;
pub mod random;
pub mod sampling;
pub mod sentences;
pub mod simd;
pub mod train;
pub mod vectors;
pub mod vocabulary;

pub use error::{Error, Result};
