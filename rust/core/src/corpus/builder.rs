//! Turns text or tokens into a [`Corpus`].

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{BREAK, BREAK_TOKEN, Corpus, END, split};
use crate::Result;
use crate::control::with_pool;
use crate::keys::Keys;

/// Enough text to be worth a thread.
const PIECE_BYTES: usize = 128 << 10;
const PENDING_IDS: usize = 1 << 16;

pub struct CorpusBuilder {
    corpus: Corpus,
    keys: Keys,
    workers: usize,
    /// Text that is not split yet, since its last word may go on.
    tail: Vec<u8>,
    line_is_open: bool,
    /// Ids that are not counted and stored yet.
    pending: Vec<u32>,
}

/// A piece of text as ids, but for the words that were not known when it was split.
#[derive(Default)]
struct Piece {
    ids: Vec<u32>,
    unknown: Vec<(usize, Range<usize>)>,
}

impl Piece {
    fn split(text: &[u8], keys: &Keys) -> Self {
        let mut piece = Self { ids: Vec::with_capacity(text.len() / 4), unknown: Vec::new() };
        dispatch!(Level::new(), simd => split::for_each_token(simd, text, #[inline(always)] |range| {
            let known = if range.is_empty() { Some(END) } else { keys.find_within(text, range.clone()) };
            if known.is_none() {
                piece.unknown.push((piece.ids.len(), range));
            }
            piece.ids.push(known.unwrap_or(END));
        }));
        piece
    }
}

impl CorpusBuilder {
    pub fn new(workers: usize) -> Self {
        Self {
            corpus: Corpus::default(),
            keys: Keys::default(),
            workers,
            tail: Vec::new(),
            line_is_open: false,
            pending: Vec::new(),
        }
    }

    /// Adds UTF-8 text in which a line feed ends an item. A word may go on in the next call.
    pub fn add_text(&mut self, text: &[u8]) -> Result<()> {
        let Some(&last) = text.last() else { return Ok(()) };
        self.line_is_open = last != b'\n';
        let is_space = |&at: &usize| split::space_len(&text[at..]) > 0;
        let (Some(first), Some(last)) =
            ((0..text.len()).find(is_space), (0..text.len()).rfind(is_space))
        else {
            self.tail.extend_from_slice(text);
            return Ok(());
        };
        self.tail.extend_from_slice(&text[..first]);
        self.end_word()?;
        let end = last + split::space_len(&text[last..]);
        self.tail.extend_from_slice(&text[end..]);
        self.add_whole_words(&text[first..end])
    }

    /// Ends a text's last line, if it lacks its line feed.
    pub fn end_text(&mut self) -> Result<()> {
        if self.line_is_open { self.add_text(b"\n") } else { Ok(()) }
    }

    fn end_word(&mut self) -> Result<()> {
        let word = std::mem::take(&mut self.tail);
        if word.is_empty() { Ok(()) } else { self.add_token(&word) }
    }

    /// Threads look up the known words. New ones are few, and are numbered afterwards, in order.
    fn add_whole_words(&mut self, text: &[u8]) -> Result<()> {
        let texts = split::pieces(text, PIECE_BYTES);
        let split = |text: &&[u8]| Piece::split(text, &self.keys);
        let pieces: Vec<Piece> = match self.workers.min(texts.len()) {
            0 | 1 => texts.iter().map(split).collect(),
            workers => with_pool(workers, || Ok(texts.par_iter().map(split).collect()))?,
        };
        for (text, mut piece) in texts.into_iter().zip(pieces) {
            for (at, range) in piece.unknown {
                piece.ids[at] = self.intern(&text[range])?;
            }
            self.add_ids(&piece.ids)?;
        }
        Ok(())
    }

    /// The id of a token, for [`Self::add_ids`]. Call it in order of first appearance.
    #[inline]
    pub fn intern(&mut self, token: &[u8]) -> Result<u32> {
        if token == BREAK_TOKEN { Ok(BREAK) } else { self.keys.intern(token) }
    }

    #[inline]
    pub fn add_token(&mut self, token: &[u8]) -> Result<()> {
        let id = self.intern(token)?;
        self.add_ids(&[id])
    }

    /// Adds another corpus's ids, which index its `keys`.
    pub fn add_encoded(&mut self, keys: &Keys, ids: &[u32]) -> Result<()> {
        let own = keys.iter().map(|key| self.intern(key)).collect::<Result<Vec<_>>>()?;
        ids.iter()
            .try_for_each(|&id| self.add_ids(&[if id < BREAK { own[id as usize] } else { id }]))
    }

    pub fn end_item(&mut self) -> Result<()> {
        self.add_ids(&[END])
    }

    /// Adds ids from [`Self::intern`], and [`END`]s.
    #[inline]
    pub fn add_ids(&mut self, ids: &[u32]) -> Result<()> {
        self.pending.extend_from_slice(ids);
        if self.pending.len() >= PENDING_IDS { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.corpus.append(&self.pending, self.keys.len())?;
        self.pending.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Corpus> {
        self.end_text()?;
        self.flush()?;
        if self.corpus.item_is_open {
            self.corpus.append(&[END], self.keys.len())?;
        }
        Ok(Corpus { keys: Arc::new(self.keys), ..self.corpus })
    }
}
