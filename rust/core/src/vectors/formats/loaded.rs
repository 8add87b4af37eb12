//! The keys and the matrix that a file's rows go into.

use crate::error::try_zeros;
use crate::keys::Keys;
use crate::vectors::threads::spread;
use crate::{Error, Result};

// Both count values.
const TOUCHED_AHEAD: usize = 8 << 20;
const SMALL_PAGE: usize = 1 << 10;

/// Turns a file's bytes for a key into the key. `Error::Format` says that they are no key.
pub struct KeyDecoder {
    pub decode: Box<Decode>,
    /// Whether valid UTF-8 is decoded too, rather than taken as it is.
    pub sees_all: bool,
}

type Decode = dyn Fn(&[u8]) -> Result<Vec<u8>> + Send + Sync;

#[derive(Default)]
pub struct Loaded {
    pub keys: Keys,
    /// A row for each key. While reading, there may be spare rows after those.
    pub values: Vec<f32>,
    pub width: usize,
    /// Rows that were dropped since their key came before, and the first such key's row.
    pub repeats: usize,
    pub first_repeated: Option<u32>,
    /// How many of `values` have pages behind them.
    touched: usize,
}

impl Loaded {
    pub(super) fn rows_read(&self) -> usize {
        self.keys.len() + self.repeats
    }

    /// Takes all the memory at once, where the number of rows is known and the file can hold them.
    pub(super) fn expect(&mut self, rows: usize) -> Result<()> {
        self.values = try_zeros(rows, self.width)?;
        ask_for_huge_pages(&mut self.values);
        Ok(())
    }

    /// Has several threads fault in the next pages, as the kernel clears them on the one that asks.
    pub(super) fn touch_ahead(&mut self, workers: usize) -> Result<()> {
        let filled = self.keys.len() * self.width;
        let end = self.values.len().min(filled + TOUCHED_AHEAD);
        if self.touched >= end.min(filled + TOUCHED_AHEAD / 8) {
            return Ok(());
        }
        let start = std::mem::replace(&mut self.touched, end).max(filled);
        let stretches = self.values[start..end].chunks_mut(TOUCHED_AHEAD / 8);
        let touch = |(): &mut (), stretch: &mut [f32]| {
            stretch.chunks_mut(SMALL_PAGE).for_each(|page| page[0] = std::hint::black_box(0.0));
            Ok(())
        };
        spread(workers.min(stretches.len()), stretches, || (), touch).map(drop)
    }

    /// The `rows` rows after the last key's, to be filled and then given to [`Self::keep`].
    pub(super) fn spare(&mut self, rows: usize) -> Result<&mut [f32]> {
        let (start, end) = (self.keys.len() * self.width, (self.keys.len() + rows) * self.width);
        if let Some(more) = end.checked_sub(self.values.len()) {
            self.values
                .try_reserve(more)
                .or_else(|_| self.values.try_reserve_exact(more))
                .map_err(|_| {
                    Error::Memory(format!("no memory past row {}; pass limit=", self.keys.len()))
                })?;
            self.values.resize(end, 0.0);
        }
        Ok(&mut self.values[start..end])
    }

    /// Gives the filled `row` its key, and closes the gap that repeated keys left before it.
    pub(super) fn keep(&mut self, row: usize, key: &[u8], decoder: &KeyDecoder) -> Result<()> {
        let next = self.keys.len();
        let id = match !decoder.sees_all && str::from_utf8(key).is_ok() {
            true => self.keys.intern(key)?,
            false => self.keys.intern(&(decoder.decode)(key)?)?,
        };
        if id as usize != next {
            self.repeats += 1;
            self.first_repeated.get_or_insert(id);
        } else if row != next {
            self.values.copy_within(row * self.width..(row + 1) * self.width, next * self.width);
        }
        Ok(())
    }

    pub(super) fn drop_spare(&mut self) {
        self.values.truncate(self.keys.len() * self.width);
        self.values.shrink_to_fit();
    }
}

/// As NumPy does for its arrays. Faults on small pages would take most of a binary load's time.
fn ask_for_huge_pages(values: &mut [f32]) {
    #[cfg(target_os = "linux")]
    {
        use std::ffi::{c_int, c_void};
        const HUGE_PAGE: usize = 2 << 20;
        const MADV_HUGEPAGE: c_int = 14;
        unsafe extern "C" {
            fn madvise(start: *mut c_void, len: usize, advice: c_int) -> c_int;
        }
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        if let Some(pages) = bytes.get_mut(bytes.as_ptr().align_offset(HUGE_PAGE)..) {
            let len = pages.len() / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range is ours, and this advice on how to map it changes no byte.
            unsafe { madvise(pages.as_mut_ptr().cast(), len, MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = values;
}

/// Puts a line or row number before a complaint about the file.
pub(super) fn located(error: Error, unit: &str, number: usize) -> Error {
    match error {
        Error::Format(message) => Error::Format(format!("{unit} {number}: {message}")),
        other => other,
    }
}
