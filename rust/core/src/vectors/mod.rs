//! Querying, evaluating, reading and writing vectors.
