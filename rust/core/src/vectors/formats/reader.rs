//! Reads a vector file from its bytes, given in blocks of any size.

use super::dialect::Dialect;
use super::loaded::{KeyDecoder, Loaded};
use super::text::Lines;
use super::{binary, text};
use crate::{Error, Result};

pub struct ReadOptions {
    /// `None` lets the content decide.
    pub binary: Option<bool>,
    /// Rows past this many are not looked at.
    pub limit: usize,
    /// The file's length, if known, so that the matrix can be allocated once.
    pub size: Option<u64>,
    pub decoder: KeyDecoder,
    pub workers: usize,
    /// How much is gathered before it is parsed. The first such block decides the dialect.
    pub block_bytes: usize,
}

pub struct Reader {
    options: ReadOptions,
    dialect: Option<Dialect>,
    loaded: Loaded,
    pending: Vec<u8>,
    /// Doubles while a row stays unfinished, so that no byte is scanned many times.
    awaited_bytes: usize,
    lines_read: usize,
}

impl Reader {
    pub fn new(options: ReadOptions) -> Self {
        let (awaited_bytes, loaded) = (options.block_bytes, Loaded::default());
        Self { options, dialect: None, loaded, pending: Vec::new(), awaited_bytes, lines_read: 0 }
    }

    pub fn rows_read(&self) -> usize {
        self.loaded.rows_read()
    }

    /// Whether `limit` has ended the reading before the file's end.
    pub fn has_enough(&self) -> bool {
        let limit = self.options.limit;
        let has_more = |dialect: Dialect| dialect.declared_rows.is_none_or(|rows| rows > limit);
        self.rows_read() >= limit && self.dialect.is_some_and(has_more)
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        if self.has_enough() {
            return Ok(());
        }
        self.pending.try_reserve(bytes.len()).map_err(|_| {
            Error::Memory(format!("no memory for a row of over {} bytes", self.pending.len()))
        })?;
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= self.awaited_bytes {
            self.parse_pending(false)?;
            self.awaited_bytes = self.options.block_bytes.max(2 * self.pending.len());
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Loaded> {
        self.parse_pending(true)?;
        let Some(dialect) = self.dialect else {
            return Err(Error::Format("line 1: the file is empty; get a whole copy".into()));
        };
        let (rows, left_over) = (self.rows_read(), self.pending.trim_ascii().len());
        if let Some(declared) = dialect.declared_rows
            && !self.has_enough()
            && (rows != declared || left_over > 0)
        {
            let place = match dialect.is_binary {
                true => format!("row {}", rows.min(declared) + 1),
                false => format!("line {}", self.lines_read),
            };
            let part = if left_over > 0 { " and a part of another" } else { "" };
            return Err(Error::Format(format!(
                "{place}: the header says {declared} rows of {} numbers, but the file has \
                 {rows}{part}; get a whole copy, or mend the header",
                dialect.width
            )));
        }
        self.loaded.drop_spare();
        Ok(self.loaded)
    }

    fn parse_pending(&mut self, is_last: bool) -> Result<()> {
        let Self { options, loaded, .. } = self;
        let mut lines = Lines { rest: &self.pending, number: self.lines_read, is_last };
        if self.dialect.is_none() {
            self.dialect = Dialect::detect(&mut lines, options.binary)?;
            let Some(dialect) = self.dialect else { return Ok(()) };
            loaded.width = dialect.width;
            let room = options.size.unwrap_or(0) / dialect.least_row_bytes() as u64;
            let expected = dialect.declared_rows.map(|rows| rows.min(options.limit));
            if let Some(rows) = expected.filter(|&rows| rows as u64 <= room) {
                loaded.expect(rows)?;
            }
        }
        let Some(dialect) = self.dialect else { return Ok(()) };
        // Within the limit, rows past the header's count are read too, so that they are counted.
        let most = match dialect.declared_rows {
            Some(rows) if rows <= options.limit => usize::MAX,
            _ => options.limit - loaded.rows_read(),
        };
        loaded.touch_ahead(options.workers)?;
        if dialect.is_binary {
            lines.rest = binary::read_rows(lines.rest, most, loaded, &options.decoder)?;
        } else {
            text::read_rows(&mut lines, most, loaded, &options.decoder, options.workers)?;
        }
        let used = self.pending.len() - lines.rest.len();
        self.lines_read = lines.number;
        self.pending.drain(..used);
        Ok(())
    }
}
