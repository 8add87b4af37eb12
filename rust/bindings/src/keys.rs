//! Keys between Python's `str` and `int` and the core's bytes.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyInt, PyList, PyString};
use w2vrs_core::keys::{self, INTEGER_MARK, integer_digits, integer_key};

use crate::arrays::Dense;
use crate::error::OrRaise;
use crate::job;

/// A string's UTF-8, lone surrogates included.
#[inline]
pub fn text_bytes<'a>(
    text: &'a Bound<'_, PyString>,
    buffer: &'a mut Vec<u8>,
) -> PyResult<&'a [u8]> {
    if let Ok(text) = text.to_str() {
        return Ok(text.as_bytes());
    }
    *buffer = text.call_method1("encode", ("utf-8", "surrogatepass"))?.extract()?;
    Ok(buffer)
}

/// The bytes of a `str` or an integer, NumPy's included. Anything else is a `TypeError`.
#[inline]
pub fn key_bytes<'a>(key: &'a Bound<'_, PyAny>, buffer: &'a mut Vec<u8>) -> PyResult<&'a [u8]> {
    if let Ok(text) = key.cast_exact::<PyString>().or_else(|_| key.cast::<PyString>()) {
        return text_bytes(text, buffer);
    }
    if !key.is_instance_of::<PyBool>() {
        if let Ok(value) = key.extract::<i64>() {
            return Ok(integer_key(value, buffer));
        }
        if let Ok(huge) = key.call_method0(intern!(key.py(), "__index__")) {
            *buffer = [&[INTEGER_MARK], huge.str()?.to_str()?.as_bytes()].concat();
            return Ok(buffer);
        }
    }
    let (shown, kind) = (key.repr()?, key.get_type().name()?);
    Err(PyTypeError::new_err(format!(
        "a key is a str or an int, not {:.60} ({kind})",
        shown.to_str()?
    )))
}

pub fn key_object<'py>(py: Python<'py>, key: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    if let Some(digits) = integer_digits(key) {
        return match str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i64>().ok()) {
            Some(value) => Ok(PyInt::new(py, value).into_any()),
            None => py.get_type::<PyInt>().call1((PyBytes::new(py, digits),)),
        };
    }
    match str::from_utf8(key) {
        Ok(text) => Ok(PyString::new(py, text).into_any()),
        Err(_) => PyBytes::new(py, key).call_method1("decode", ("utf-8", "surrogatepass")),
    }
}

type Parts<'py> = (Bound<'py, PyArray1<u8>>, Bound<'py, PyArray1<u64>>);

/// Distinct keys in order, which never change.
#[pyclass(frozen, module = "w2vrs._core")]
pub struct Keys(pub Arc<keys::Keys>);

#[pymethods]
impl Keys {
    #[new]
    fn new(keys: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (mut all, mut buffer) = (keys::Keys::default(), Vec::new());
        for (row, key) in keys.try_iter()?.enumerate() {
            let key = key?;
            let first = all.intern(key_bytes(&key, &mut buffer)?).or_raise()?;
            if first as usize != row {
                let message =
                    format!("the key {key:?} is in rows {first} and {row}; keep one of them");
                return Err(PyValueError::new_err(message));
            }
        }
        Ok(Self(Arc::new(all)))
    }

    #[staticmethod]
    fn from_parts(text: Dense<u8>, ends: Dense<u64>) -> PyResult<Self> {
        let (py, text, ends) = (text.py(), text.as_slice()?, ends.as_slice()?);
        job::brief(py, || Ok(Self(Arc::new(keys::Keys::from_parts(text, ends)?))))
    }

    fn to_parts<'py>(&self, py: Python<'py>) -> Parts<'py> {
        let (text, ends) = self.0.to_parts();
        (PyArray1::from_slice(py, text), ends.into_pyarray(py))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, Parts<'py>)> {
        Ok((this.get_type().getattr("from_parts")?, this.get().to_parts(this.py())))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn key<'py>(&self, py: Python<'py>, row: usize) -> PyResult<Bound<'py, PyAny>> {
        if row >= self.0.len() {
            return Err(PyIndexError::new_err(format!("row {row} of {}", self.0.len())));
        }
        key_object(py, self.0.get(row as u32))
    }

    fn find(&self, key: &Bound<'_, PyAny>) -> PyResult<Option<u32>> {
        Ok(self.0.find(key_bytes(key, &mut Vec::new())?))
    }

    /// The row of each of `others`, or -1.
    fn find_all<'py>(&self, py: Python<'py>, others: &Self) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, others.0.iter().map(|key| self.0.find(key).map_or(-1, i64::from)))
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.0.iter().map(|key| key_object(py, key)).collect::<PyResult<Vec<_>>>()?)
    }
}
