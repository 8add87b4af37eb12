//! Text rows: a key, which may hold spaces, and then the row's numbers.

use super::loaded::{KeyDecoder, Loaded, located};
use super::shown;
use crate::vectors::rows::first_not_finite;
use crate::vectors::threads::spread;
use crate::{Error, Result};

const BYTES_A_TASK: usize = 64 << 10;
const BYTES_A_THREAD: usize = 256 << 10;

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn trim_start(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(byte)).count()..]
}

fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.len() - text.iter().rev().take_while(|byte| is_blank(byte)).count()]
}

pub fn fields(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(is_blank).filter(|field| !field.is_empty())
}

/// A field's value. A comma may stand for the point.
fn number(field: &[u8]) -> Option<f32> {
    let with_point = || field.iter().map(|&byte| if byte == b',' { b'.' } else { byte });
    fast_float2::parse(field).or_else(|_| fast_float2::parse(Vec::from_iter(with_point()))).ok()
}

/// How many numbers end the line, after at least one field for the key.
pub fn count_numbers(line: &[u8]) -> usize {
    let mut after_key = fields(line);
    after_key.next();
    after_key.rev().take_while(|field| number(field).is_some()).count()
}

/// The lines that are whole and not blank, trimmed. They end in LF, CRLF or CR.
#[derive(Clone)]
pub struct Lines<'a> {
    pub rest: &'a [u8],
    /// The number of the line last given.
    pub number: usize,
    /// Whether the file ends with `rest`.
    pub is_last: bool,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        while !self.rest.is_empty() {
            let end = memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
            let (line, after) = self.rest.split_at(end);
            self.rest = match after {
                [] | [b'\r'] if !self.is_last => return None,
                [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
                [] => after,
            };
            self.number += 1;
            if let line @ [_, ..] = trim_end(trim_start(line)) {
                return Some(line);
            }
        }
        None
    }
}

/// Parses up to `most` lines, on several threads, straight into the matrix.
pub fn read_rows(
    lines: &mut Lines,
    most: usize,
    loaded: &mut Loaded,
    decoder: &KeyDecoder,
    workers: usize,
) -> Result<()> {
    let (width, first_row, bytes) = (loaded.width, loaded.keys.len(), lines.rest.len());
    let (mut rows, mut too_short) = (Vec::new(), None);
    while let Some(line) = (rows.len() < most).then(|| lines.next()).flatten() {
        // A line gets its row only if it can fill it, so memory follows the file's size.
        if line.len() <= 2 * width {
            too_short = Some(located(explain(line, width), "line", lines.number));
            break;
        }
        rows.push((lines.number, line));
    }
    let values = loaded.spare(rows.len())?;
    let rows_a_task = (rows.len() * BYTES_A_TASK / bytes.max(1)).clamp(1, rows.len().max(1));
    let tasks = rows.chunks_mut(rows_a_task).zip(values.chunks_mut(rows_a_task * width));
    let work = |(): &mut (), (rows, values): (&mut [(usize, &[u8])], &mut [f32])| {
        for ((number, line), row) in rows.iter_mut().zip(values.chunks_exact_mut(width)) {
            // From here on only the key is needed.
            *line = parse_row(line, row).map_err(|error| located(error, "line", *number))?;
        }
        Ok(())
    };
    spread(workers.min(bytes / BYTES_A_THREAD), tasks, || (), work)?;
    for (row, (number, key)) in (first_row..).zip(rows) {
        loaded.keep(row, key, decoder).map_err(|error| located(error, "line", number))?;
    }
    too_short.map_or(Ok(()), Err)
}

/// Fills `row`, and gives the key.
fn parse_row<'a>(line: &'a [u8], row: &mut [f32]) -> Result<&'a [u8]> {
    let key = parse_plain(line, row).or_else(|| parse_from_the_end(line, row));
    let key = key.ok_or_else(|| explain(line, row.len()))?;
    first_not_finite(row).map_or(Ok(key), |value| Err(not_finite(key, value)))
}

pub fn not_finite(key: &[u8], value: f32) -> Error {
    let (key, value) = (shown(key), value.to_string().to_lowercase());
    Error::Format(format!("the vector of {key} holds {value}; mend or drop that row"))
}

/// The usual row, in one pass: a key of one field, and numbers with points.
fn parse_plain<'a>(line: &'a [u8], row: &mut [f32]) -> Option<&'a [u8]> {
    let (key, mut rest) = line.split_at(line.iter().position(is_blank)?);
    for value in row {
        rest = trim_start(rest.split_first().filter(|(first, _)| is_blank(first))?.1);
        let (parsed, len) = fast_float2::parse_partial(rest).ok()?;
        (*value, rest) = (parsed, &rest[len..]);
    }
    rest.is_empty().then_some(key)
}

fn parse_from_the_end<'a>(line: &'a [u8], row: &mut [f32]) -> Option<&'a [u8]> {
    let mut key = line;
    for value in row.iter_mut().rev() {
        let blank = key.iter().rposition(is_blank)?;
        *value = number(&key[blank + 1..])?;
        key = trim_end(&key[..blank]);
    }
    // A key that ends in a number may be a row that is too long. It is a key only where a tab
    // sets it apart, or where that number is spelt unlike the others, as in "route 66".
    let numbers = &line[key.len()..];
    let is_whole = |field: &[u8]| field.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-');
    let is_key = count_numbers(key) == 0
        || (numbers.starts_with(b"\t") && !key.contains(&b'\t'))
        || (fields(key).skip(1).all(|field| is_whole(field) || number(field).is_none())
            && !fields(numbers).all(is_whole));
    is_key.then_some(key)
}

/// Says why the line is not a key and `width` numbers.
fn explain(line: &[u8], width: usize) -> Error {
    let (count, key) = (count_numbers(line), shown(fields(line).next().unwrap_or(line)));
    let culprit = fields(line).rev().nth(count).filter(|_| fields(line).count() > count + 1);
    Error::Format(match culprit {
        Some(field) if count < width => format!(
            "the row of {key} needs {width} numbers, but only {count} follow {}, which is not a \
             number; mend or drop that row",
            shown(field)
        ),
        _ if count > width => format!(
            "the row of {key} has {count} numbers, not {width}; mend it or the first line or, if \
             its key ends in a number, put a tab after the key"
        ),
        _ => format!(
            "the row of {key} has {count} numbers, not {width}; get a whole copy, or mend that row"
        ),
    })
}
