//! Splits UTF-8 text exactly as Python's `str.split()` does.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};

/// The length of the white-space character that `text` starts with, or 0.
#[inline(always)]
pub fn space_len(text: &[u8]) -> usize {
    match text {
        [b' ', ..] | [0x09..=0x0d | 0x1c..=0x1f, ..] => 1,
        [0xc2, 0x85 | 0xa0, ..] => 2,
        [0xe1, 0x9a, 0x80, ..]
        | [0xe2, 0x80, 0x80..=0x8a | 0xa8 | 0xa9 | 0xaf, ..]
        | [0xe2, 0x81, 0x9f, ..]
        | [0xe3, 0x80, 0x80, ..] => 3,
        _ => 0,
    }
}

/// Cuts `text` before white space into pieces of about `size` bytes.
pub fn pieces(mut text: &[u8], size: usize) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let cut = (size..text.len()).find(|&at| space_len(&text[at..]) > 0).unwrap_or(text.len());
        pieces.push(&text[..cut]);
        text = &text[cut..];
    }
    pieces
}

/// Calls `visit` with the range of each word, and with `None` for each line feed.
#[inline(always)]
pub fn for_each_token<S: Simd>(simd: S, text: &[u8], mut visit: impl FnMut(Option<Range<usize>>)) {
    let mut start = 0;
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [b'x'; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (number, chunk) in chunks.iter().chain([&last]).enumerate() {
        let bytes = u8x64::from_slice(simd, chunk);
        let may_be_space = bytes.simd_le(b' ') | bytes.simd_eq(0xc2) | (bytes - 0xe1).simd_le(2);
        let mut candidates = may_be_space.to_bitmask();
        while candidates != 0 {
            let at = number * 64 + candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let len = space_len(&text[at..]);
            if len > 0 {
                if start < at {
                    visit(Some(start..at));
                }
                if text[at] == b'\n' {
                    visit(None);
                }
                start = at + len;
            }
        }
    }
    if start < text.len() {
        visit(Some(start..text.len()));
    }
}
