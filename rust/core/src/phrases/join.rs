//! Putting phrases in the place of their words. Of two that overlap, the left one is taken.

use super::candidates::{cut, for_each_candidate, sweep};
use super::{Pass, Phrases, UNKNOWN};
use crate::Result;
use crate::control::{Control, with_pool};
use crate::corpus::{BLOCK_LEN, BREAK, BREAK_TOKEN, Corpus, CorpusBuilder};
use crate::keys::Keys;

/// A place where a phrase's words stand.
struct Match {
    start: u64,
    end: u64,
    phrase: u32,
}

/// Renumbers ids for a new corpus, in order of first appearance there.
struct Renumbering<'a> {
    keys: &'a Keys,
    new_ids: Vec<u32>,
}

impl<'a> Renumbering<'a> {
    fn of(keys: &'a Keys) -> Self {
        Self { keys, new_ids: vec![UNKNOWN; keys.len()] }
    }

    #[inline(always)]
    fn get(&mut self, id: u32, builder: &mut CorpusBuilder) -> Result<u32> {
        let Some(new_id) = self.new_ids.get_mut(id as usize) else { return Ok(id) };
        if *new_id == UNKNOWN {
            *new_id = builder.intern(self.keys.get(id))?;
        }
        Ok(*new_id)
    }
}

impl Phrases {
    /// Every match among the model's `ids`, overlapping ones too.
    fn matches(&self, pass: &Pass, offset: u64, ids: &[u32]) -> Vec<Match> {
        let mut found = Vec::new();
        let visit = |at: usize, span: &[u32]| {
            if let Some(phrase) = pass.find(span) {
                let start = offset + at as u64;
                found.push(Match { start, end: start + span.len() as u64, phrase });
            }
        };
        for_each_candidate(ids, |id| self.is_connector(id), visit);
        found
    }

    /// The corpus with one pass's phrases joined, just as if it had been read that way.
    /// Progress is in ids.
    pub fn join(
        &self,
        pass: usize,
        corpus: &Corpus,
        workers: usize,
        control: &Control,
    ) -> Result<Corpus> {
        let (pass, known) = (&self.passes[pass], self.ids_of(corpus.keys()));
        let own_id = |id: u32| known.get(id as usize).copied().unwrap_or(id);
        let find = |offset, ids: &[u32]| {
            self.matches(pass, offset, &ids.iter().map(|&id| own_id(id)).collect::<Vec<_>>())
        };
        let mut builder = CorpusBuilder::new(1);
        let (mut words, mut phrases) =
            (Renumbering::of(corpus.keys()), Renumbering::of(&self.words));
        let (mut next, mut buffer, mut joined) = (0, Vec::new(), Vec::new());
        let write = |round: std::ops::Range<u64>, found: Vec<Vec<Match>>| {
            let mut found = found.iter().flatten().peekable();
            for block in cut(round, BLOCK_LEN) {
                let ids = corpus.read(block.clone(), &mut buffer)?;
                joined.clear();
                while next < block.end {
                    while found.next_if(|overlapped| overlapped.start < next).is_some() {}
                    let taken = found.next_if(|each| each.start < block.end);
                    let plain_end = taken.map_or(block.end, |each| each.start);
                    for &id in
                        &ids[(next - block.start) as usize..(plain_end - block.start) as usize]
                    {
                        joined.push(words.get(id, &mut builder)?);
                    }
                    if let Some(each) = taken {
                        joined.push(phrases.get(each.phrase, &mut builder)?);
                    }
                    next = taken.map_or(block.end, |each| each.end);
                }
                builder.add_ids(&joined)?;
            }
            Ok(())
        };
        let is_connector = |id| self.is_connector(own_id(id));
        with_pool(workers, || sweep(corpus, is_connector, control, find, write))?;
        builder.finish()
    }

    /// The id of a token, for [`Self::join_sentence`].
    pub fn id_of(&self, token: &[u8]) -> u32 {
        if token == BREAK_TOKEN { BREAK } else { self.words.find(token).unwrap_or(UNKNOWN) }
    }

    /// One sentence after every pass.
    pub fn join_sentence(&self, mut ids: Vec<u32>) -> Vec<Token<'_>> {
        let mut tokens: Vec<_> = (0..ids.len()).map(Token::At).collect();
        for pass in &self.passes {
            let mut found = self.matches(pass, 0, &ids).into_iter().peekable();
            let (mut from, mut to) = (0, 0);
            while from < ids.len() {
                while found.next_if(|overlapped| overlapped.start < from as u64).is_some() {}
                (ids[to], tokens[to], from) = match found.next_if(|each| each.start == from as u64)
                {
                    Some(Match { phrase, end, .. }) => {
                        (phrase, Token::Phrase(self.words.get(phrase)), end as usize)
                    }
                    None => (ids[from], tokens[from], from + 1),
                };
                to += 1;
            }
            ids.truncate(to);
            tokens.truncate(to);
        }
        tokens
    }
}

#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// The given sentence's token at this position.
    At(usize),
    Phrase(&'a [u8]),
}
