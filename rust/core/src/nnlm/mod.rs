//! The neural language model of Bengio et al. (2003).
