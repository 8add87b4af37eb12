//! Runs the core's work without the GIL, within reach of Ctrl-C, and with panics caught.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use w2vrs_core::Result;
use w2vrs_core::control::Control;

use crate::error::OrRaise;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// For work that takes moments: runs it on this thread.
pub fn brief<T: Send>(py: Python<'_>, job: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(job))).map_err(internal_error)?.or_raise()
}

/// For work that may take long: runs it on a thread of its own, while this one checks for signals
/// and calls `report(newly_done, mean_loss)`.
pub fn watched<T: Send>(
    py: Python<'_>,
    report: Option<&Py<PyAny>>,
    job: impl FnOnce(&Control) -> Result<T> + Send,
) -> PyResult<T> {
    let control = &Control::default();
    let mut reported = 0;
    let mut poll = |py: Python<'_>| {
        py.check_signals()?;
        let Some(report) = report else { return Ok(()) };
        let done = control.done();
        let newly_done = done - std::mem::replace(&mut reported, done);
        report.call1(py, (newly_done, control.loss())).map(drop)
    };
    py.detach(|| {
        std::thread::scope(|scope| {
            let (running, ended) = channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                job(control)
            })?;
            loop {
                let has_ended = ended.recv_timeout(POLL_INTERVAL) != Err(RecvTimeoutError::Timeout);
                let polled = Python::attach(&mut poll).inspect_err(|_| control.stop());
                if has_ended || polled.is_err() {
                    let outcome = worker.join();
                    return polled.and_then(|()| outcome.map_err(internal_error)?.or_raise());
                }
            }
        })
    })
}

fn internal_error(panic: Box<dyn Any + Send>) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
    PyRuntimeError::new_err(format!("a bug in w2vrs, please report it: {cause}"))
}
