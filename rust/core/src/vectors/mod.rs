//! Querying, evaluating, reading and writing vectors.

pub mod analogies;
pub mod best;
pub mod cluster;
pub mod formats;
pub mod neighbors;
pub mod rows;
pub mod scan;
mod threads;

/// Guards the arrays of a saved file against damage.
pub use xxhash_rust::xxh3::Xxh3Default as Checksum;
