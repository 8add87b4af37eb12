//! What a file's start says: whether it has a header, how wide its rows are, text or binary.

use super::shown;
use super::text::{Lines, count_numbers, fields};
use crate::{Error, Result};

const MAX_WIDTH: usize = i32::MAX as usize / 8;
const BYTES_LOOKED_AT: usize = 4096;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub is_binary: bool,
    pub declared_rows: Option<usize>,
    pub width: usize,
}

impl Dialect {
    /// Moves `lines` past the header. `None` if the first line is not whole yet.
    pub fn detect(lines: &mut Lines, binary: Option<bool>) -> Result<Option<Self>> {
        let mut after_first = lines.clone();
        let Some(first) = after_first.next() else { return Ok(None) };
        let Some((rows, width)) = header(first) else {
            return Self::without_header(first, after_first.number, binary).map(Some);
        };
        *lines = after_first;
        if !(1..=MAX_WIDTH).contains(&width) {
            let problem =
                format!("the header's vector size, {width}, is not from 1 to {MAX_WIDTH}");
            return Err(Error::Format(format!("line {}: {problem}; mend it", lines.number)));
        }
        let (has_text_rows, is_printable) = (has_text_rows(lines), is_printable(lines.rest));
        let is_binary = binary.unwrap_or(!has_text_rows && !is_printable);
        if is_binary && has_text_rows {
            return Err(wrong_flag("text", "True"));
        }
        if !is_binary && !has_text_rows && !is_printable {
            return Err(wrong_flag("binary", "False"));
        }
        Ok(Some(Self { is_binary, declared_rows: Some(rows), width }))
    }

    fn without_header(first: &[u8], number: usize, binary: Option<bool>) -> Result<Self> {
        match count_numbers(first) {
            0 => Err(Error::Format(format!(
                "line {number}: {} is neither a header (\"rows size\") nor a key and its numbers, \
                 with spaces or tabs between; give a word2vec, GloVe or fastText .vec file",
                shown(first)
            ))),
            _ if binary == Some(true) => Err(wrong_flag("text", "True")),
            width => Ok(Self { is_binary: false, declared_rows: None, width }),
        }
    }

    /// The fewest bytes that a row can take.
    pub fn least_row_bytes(&self) -> usize {
        1 + self.width * if self.is_binary { size_of::<f32>() } else { b" 0".len() }
    }
}

fn header(line: &[u8]) -> Option<(usize, usize)> {
    let whole = |field: &[u8]| {
        let digits = str::from_utf8(field).ok().filter(|_| field.iter().all(u8::is_ascii_digit));
        digits.map(|digits| digits.parse().unwrap_or(usize::MAX))
    };
    let mut fields = fields(line).map(whole);
    let counts = (fields.next()??, fields.next()??);
    fields.next().is_none().then_some(counts)
}

/// A float's bytes may spell a number and a line end by chance, but not line after line.
fn has_text_rows(lines: &Lines) -> bool {
    let mut counts = Lines { is_last: true, ..lines.clone() }.map(count_numbers);
    match counts.next() {
        None | Some(0) => false,
        Some(1 | 2) => counts.take(8).all(|count| count > 0),
        Some(_) => true,
    }
}

fn is_printable(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(BYTES_LOOKED_AT)];
    let is_utf8 = match str::from_utf8(start) {
        Ok(_) => true,
        Err(fault) => fault.error_len().is_none() && start.len() < bytes.len(),
    };
    is_utf8 && start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

fn wrong_flag(content: &str, flag: &str) -> Error {
    Error::Format(format!("row 1: this is a {content} file, but binary={flag}; leave binary= out"))
}
