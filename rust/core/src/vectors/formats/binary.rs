//! Binary rows: a key, a space and little-endian floats, with or without a line end after them.

use super::loaded::{KeyDecoder, Loaded, located};
use super::shown;
use super::text::not_finite;
use crate::vectors::rows::first_not_finite;
use crate::{Error, Result};

/// Reads up to `most` whole rows, and gives the bytes after them.
pub fn read_rows<'a>(
    mut bytes: &'a [u8],
    most: usize,
    loaded: &mut Loaded,
    decoder: &KeyDecoder,
) -> Result<&'a [u8]> {
    for _ in 0..most {
        bytes = &bytes[bytes.iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count()..];
        let Some(space) = memchr::memchr(b' ', bytes) else { break };
        let floats = bytes[space + 1..].split_at_checked(loaded.width * size_of::<f32>());
        let Some((floats, rest)) = floats else { break };
        let number = loaded.rows_read() + 1;
        read_row(&bytes[..space], floats, loaded, decoder)
            .map_err(|e| located(e, "row", number))?;
        bytes = rest;
    }
    Ok(bytes)
}

fn read_row(key: &[u8], floats: &[u8], loaded: &mut Loaded, decoder: &KeyDecoder) -> Result<()> {
    if key.contains(&b'\n') {
        return Err(Error::Format(format!(
            "{} is no key, so the rows do not have the header's {} numbers, or the file was \
             saved as text; get a whole copy",
            shown(key),
            loaded.width
        )));
    }
    let row = loaded.spare(1)?;
    for (value, &bytes) in row.iter_mut().zip(floats.as_chunks().0) {
        *value = f32::from_le_bytes(bytes);
    }
    match first_not_finite(row) {
        Some(value) => Err(not_finite(key, value)),
        None => loaded.keep(loaded.keys.len(), key, decoder),
    }
}
