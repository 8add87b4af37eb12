//! Running a long job: its threads, its progress, and stopping it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// Shared by a job and whoever watches it.
#[derive(Default)]
pub struct Control {
    stopped: AtomicBool,
    done: AtomicU64,
    loss: Mutex<MeanLoss>,
}

impl Control {
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Jobs call this at least every few tens of milliseconds.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Counts finished work, in the job's own unit, and checks for a stop.
    pub fn advance(&self, units: u64) -> Result<()> {
        self.done.fetch_add(units, Relaxed);
        self.check()
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub fn report_loss(&self, loss: MeanLoss) {
        *self.loss.lock().unwrap() += loss;
    }

    /// The mean of all that was reported.
    pub fn loss(&self) -> Option<f64> {
        self.loss.lock().unwrap().mean()
    }
}

/// A running mean, in 64 bits so that a billion terms do not saturate it.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanLoss {
    pub sum: f64,
    pub terms: u64,
}

impl MeanLoss {
    pub fn mean(self) -> Option<f64> {
        (self.terms > 0).then(|| self.sum / self.terms as f64)
    }
}

impl std::ops::AddAssign for MeanLoss {
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.terms += other.terms;
    }
}

impl std::iter::Sum for MeanLoss {
    fn sum<I: Iterator<Item = Self>>(losses: I) -> Self {
        let mut total = Self::default();
        losses.for_each(|loss| total += loss);
        total
    }
}

/// The CPUs that this process may use, within its affinity mask and container quota.
pub fn available_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `job` in a rayon pool that ends with it. The global pool would hang after a `fork`.
pub fn with_pool<T: Send>(workers: usize, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(workers.max(1))
        .build_scoped(rayon::ThreadBuilder::run, |pool| pool.install(job))
        .map_err(|cause| {
            Error::Invalid(format!("cannot start {workers} threads ({cause}); lower workers"))
        })?
}
