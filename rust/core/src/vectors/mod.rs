//! Querying, evaluating, reading and writing vectors.

/// Guards the arrays of a saved file against damage.
pub use xxhash_rust::xxh3::Xxh3Default as Checksum;
