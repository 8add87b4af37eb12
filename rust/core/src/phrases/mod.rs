//! Finding and joining phrases.
