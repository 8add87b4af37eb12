//! Turns text or tokens into a [`Corpus`].

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{BREAK, BREAK_TOKEN, Corpus, END, split};
use crate::Result;
use crate::control::with_pool;
use crate::keys::Keys;

/// Enough text, or tokens, to be worth a thread.
const PIECE_BYTES: usize = 128 << 10;
const PIECE_TOKENS: usize = 1 << 14;
const PENDING_TOKENS: usize = 1 << 18;
const PENDING_IDS: usize = 1 << 16;

/// A token's place in some text, or an item's end.
type Token = Option<Range<usize>>;

pub struct CorpusBuilder {
    corpus: Corpus,
    keys: Keys,
    workers: usize,
    /// Text that is not split yet, since its last word may go on.
    tail: Vec<u8>,
    line_is_open: bool,
    /// Tokens that are not looked up yet: together, their cache misses overlap.
    token_text: Vec<u8>,
    tokens: Vec<Token>,
    /// Ids that are not counted and stored yet.
    pending: Vec<u32>,
}

/// Tokens as ids, but for the words that were not known when they were looked up.
struct Piece<'a> {
    text: &'a [u8],
    ids: Vec<u32>,
    unknown: Vec<(usize, Range<usize>)>,
}

impl<'a> Piece<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            ids: Vec::with_capacity(text.len().min(2 * PIECE_TOKENS)),
            unknown: Vec::new(),
        }
    }

    #[inline(always)]
    fn look_up(&mut self, keys: &Keys, token: Token) {
        let Some(range) = token else { return self.ids.push(END) };
        let known = keys.find_within(self.text, range.clone());
        if known.is_none() {
            self.unknown.push((self.ids.len(), range));
        }
        self.ids.push(known.unwrap_or(END));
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
            token_text: Vec::new(),
            tokens: Vec::new(),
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
        let end = last + split::space_len(&text[last..]);
        let mut word = std::mem::replace(&mut self.tail, text[end..].to_vec());
        word.extend_from_slice(&text[..first]);
        if !word.is_empty() {
            self.add_token(&word)?;
        }
        self.look_up_tokens()?;
        self.add_pieces(&split::pieces(&text[first..end], PIECE_BYTES), |&text, keys| {
            let mut piece = Piece::new(text);
            dispatch!(Level::new(), simd => split::for_each_token(simd, text, #[inline(always)] |token| piece.look_up(keys, token)));
            piece
        })
    }

    /// Ends a text's last line, if it lacks its line feed.
    pub fn end_text(&mut self) -> Result<()> {
        if self.line_is_open { self.add_text(b"\n") } else { Ok(()) }
    }

    #[inline]
    pub fn add_token(&mut self, token: &[u8]) -> Result<()> {
        let start = self.token_text.len();
        self.token_text.extend_from_slice(token);
        self.queue(Some(start..self.token_text.len()))
    }

    pub fn end_item(&mut self) -> Result<()> {
        self.queue(None)
    }

    #[inline]
    fn queue(&mut self, token: Token) -> Result<()> {
        self.tokens.push(token);
        let is_full =
            self.tokens.len() >= PENDING_TOKENS || self.token_text.len() >= 32 * PENDING_TOKENS;
        if is_full { self.look_up_tokens() } else { Ok(()) }
    }

    fn look_up_tokens(&mut self) -> Result<()> {
        let (mut text, mut tokens) =
            (std::mem::take(&mut self.token_text), std::mem::take(&mut self.tokens));
        self.add_pieces(&Vec::from_iter(tokens.chunks(PIECE_TOKENS)), |tokens, keys| {
            let mut piece = Piece::new(&text);
            tokens.iter().for_each(|token| piece.look_up(keys, token.clone()));
            piece
        })?;
        text.clear();
        tokens.clear();
        (self.token_text, self.tokens) = (text, tokens);
        Ok(())
    }

    /// Threads look up the known words. New ones are few, and are numbered afterwards, in order.
    fn add_pieces<'a, T: Sync>(
        &mut self,
        parts: &[T],
        look_up: impl Fn(&T, &Keys) -> Piece<'a> + Sync,
    ) -> Result<()> {
        let look_up = |part| look_up(part, &self.keys);
        let pieces: Vec<Piece> = match self.workers.min(parts.len()) {
            0 | 1 => parts.iter().map(look_up).collect(),
            workers => with_pool(workers, || Ok(parts.par_iter().map(look_up).collect()))?,
        };
        for mut piece in pieces {
            for (at, range) in piece.unknown {
                piece.ids[at] = self.intern(&piece.text[range])?;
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

    /// Adds ids from [`Self::intern`], and [`END`]s. Do not mix this with adding tokens or text.
    #[inline]
    pub fn add_ids(&mut self, ids: &[u32]) -> Result<()> {
        self.pending.extend_from_slice(ids);
        if self.pending.len() >= PENDING_IDS { self.store_ids() } else { Ok(()) }
    }

    /// Adds another corpus's ids, which index its `keys`.
    pub fn add_encoded(&mut self, keys: &Keys, ids: &[u32]) -> Result<()> {
        let own = keys.iter().map(|key| self.intern(key)).collect::<Result<Vec<_>>>()?;
        ids.iter()
            .try_for_each(|&id| self.add_ids(&[if id < BREAK { own[id as usize] } else { id }]))
    }

    fn store_ids(&mut self) -> Result<()> {
        self.corpus.append(&self.pending, self.keys.len())?;
        self.pending.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Corpus> {
        self.end_text()?;
        self.look_up_tokens()?;
        self.store_ids()?;
        if self.corpus.item_is_open {
            self.corpus.append(&[END], self.keys.len())?;
        }
        Ok(Corpus { keys: Arc::new(self.keys), ..self.corpus })
    }
}
