//! A joined corpus as text again.

use super::text_of;
use crate::Result;
use crate::corpus::{BREAK, BREAK_TOKEN, Corpus, END};

/// A block's share of the text: an item a line, with one space between tokens.
pub fn block_text(corpus: &Corpus, block: usize) -> Result<Vec<u8>> {
    let (range, mut buffer, mut text) = (corpus.block_range(block), Vec::new(), Vec::new());
    let mut previous = match range.start {
        0 => END,
        start => corpus.read(start - 1..start, &mut buffer)?[0],
    };
    for &id in corpus.read(range, &mut buffer)? {
        if id != END && previous != END {
            text.push(b' ');
        }
        text.extend_from_slice(match id {
            END => b"\n",
            BREAK => BREAK_TOKEN,
            _ => text_of(corpus.keys().get(id)),
        });
        previous = id;
    }
    Ok(text)
}
