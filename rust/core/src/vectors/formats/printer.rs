//! Prints rows. Text has the fewest digits that read back to the same bits.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::decimal::{self, Digits};
use super::shown;
use crate::control::Control;
use crate::keys::{Keys, integer_digits};
use crate::vectors::rows::Rows;
use crate::{Error, Result};

/// No number, with the blank before it, is longer.
const MAX_NUMBER_BYTES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Text,
    Binary,
    /// Numbers with tabs between them, and no key.
    Tabs,
}

fn spelling(key: &[u8]) -> &[u8] {
    integer_digits(key).unwrap_or(key)
}

/// Refuses what would not read back as it is.
pub fn check(keys: &Keys, rows: Rows, style: Style, control: &Control) -> Result<()> {
    for (row, key) in keys.iter().enumerate().filter(|_| style != Style::Tabs) {
        control.check()?;
        let problem = if key.is_empty() {
            "is empty"
        } else if key.iter().any(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {
            "holds a space, a tab or a newline"
        } else if str::from_utf8(spelling(key)).is_err() {
            "holds a lone surrogate"
        } else if integer_digits(key).is_some_and(|digits| keys.find(digits).is_some()) {
            "is there both as an int and as a str"
        } else {
            continue;
        };
        return Err(Error::Invalid(format!(
            "the key {} (row {row}) {problem}, which word2vec's formats cannot hold; rename it, \
             or use save(), which holds any key",
            shown(spelling(key))
        )));
    }
    rows.check_finite(control, |row| format!("the vector of {}", shown(spelling(keys.get(row)))))
}

/// Enough room for [`print`].
pub fn most_bytes(keys: &Keys, width: usize, places: Range<usize>) -> usize {
    places.map(|place| keys.get(place as u32).len() + 2 + width * MAX_NUMBER_BYTES).sum()
}

/// Prints the rows at `places` to the start of `buffer`, and gives their length.
pub fn print(
    keys: &Keys,
    rows: Rows,
    places: Range<usize>,
    style: Style,
    buffer: &mut [u8],
) -> usize {
    let (mut out, mut digits) = (Output { buffer, len: 0 }, vec![Digits::default(); rows.width()]);
    let blank = if style == Style::Tabs { b"\t" } else { b" " };
    for place in places {
        if style != Style::Tabs {
            out.push(spelling(keys.get(rows.row(place))));
            out.push(blank);
        }
        let vector = rows.get(place);
        if style == Style::Binary {
            let slots = out.take(size_of_val(vector)).as_chunks_mut().0;
            slots.iter_mut().zip(vector).for_each(|(slot, value)| *slot = value.to_le_bytes());
        } else {
            dispatch!(Level::new(), _simd => decimal::find_digits(vector, &mut digits));
            for (&value, &digits) in vector.iter().zip(&digits) {
                out.push_number(value, digits);
                out.push(blank);
            }
            out.len -= blank.len();
        }
        out.push(b"\n");
    }
    out.len
}

struct Output<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl Output<'_> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> &mut [u8] {
        self.len += count;
        &mut self.buffer[self.len - count..self.len]
    }

    #[inline(always)]
    fn push_number(&mut self, value: f32, digits: Digits) {
        let Some((text, len)) = decimal::spell(digits) else {
            return self.push(zmij::Buffer::new().format_finite(value).as_bytes());
        };
        // Writing too much and stepping back is quicker than branching on the sign and the length.
        self.push(b"-");
        self.len -= usize::from(value.is_sign_positive());
        self.push(&text);
        self.len -= text.len() - len;
    }

    #[inline(always)]
    fn push(&mut self, bytes: &[u8]) {
        self.take(bytes.len()).copy_from_slice(bytes);
    }
}
