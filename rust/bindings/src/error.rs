//! The core's errors as Python's.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use w2vrs_core::Error;

pyo3::import_exception!(w2vrs._errors, FormatError);

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for w2vrs_core::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Format(message) => FormatError::new_err(message),
            Error::Memory(message) => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            // This gives back a Python exception that travelled inside an `io::Error`.
            Error::Io(cause) => cause.into(),
        })
    }
}
