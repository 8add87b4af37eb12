//! A few blocks of a corpus at a time, as words to predict and their contexts.

use super::words::Words;
use crate::Result;
use crate::corpus::{BREAK, Corpus, END};

/// Words to predict, each with a context of equal length.
#[derive(Default)]
pub struct Batch {
    pub contexts: Vec<u32>,
    pub targets: Vec<u32>,
}

pub struct Examples {
    words: Words,
    context_len: usize,
    row_of_id: Vec<u32>,
    /// The loaded blocks, each after the words that precede it.
    rows: Vec<u32>,
    /// Where in `rows` the words to predict are.
    pub places: Vec<u32>,
}

impl Examples {
    pub fn new(corpus: &Corpus, words: &Words, context_len: usize) -> Self {
        let row_of_id = corpus.keys().iter().map(|key| words.row(key)).collect();
        Self { words: words.clone(), context_len, row_of_id, rows: Vec::new(), places: Vec::new() }
    }

    /// Replaces the examples with those of `blocks`, and tells `found` the item that each is in.
    ///
    /// Every word is an example, and so is every end of a sentence that holds a word.
    pub fn load(
        &mut self,
        corpus: &Corpus,
        blocks: &[usize],
        mut found: impl FnMut(u64),
    ) -> Result<()> {
        self.rows.clear();
        self.places.clear();
        let (end, mut buffer) = (self.words.end, Vec::new());
        let row = |&id: &u32| if id >= BREAK { end } else { self.row_of_id[id as usize] };
        for &block in blocks {
            let own = corpus.block_range(block);
            let lead = own.start.min(self.context_len as u64);
            let ids = corpus.read(own.start - lead..own.end, &mut buffer)?;
            self.rows.push(end);
            let first = self.rows.len() + lead as usize;
            self.rows.extend(ids.iter().map(row));
            let mut item = corpus.item_at_block(block);
            for (place, &id) in (first..).zip(&ids[lead as usize..]) {
                if self.rows[place] != end || self.rows[place - 1] != end {
                    self.places.push(place as u32);
                    found(item);
                }
                item += u64::from(id == END);
            }
        }
        Ok(())
    }

    pub fn fill(&self, places: &[u32], batch: &mut Batch) {
        batch.targets.clear();
        batch.targets.extend(places.iter().map(|&place| self.rows[place as usize]));
        batch.contexts.resize(places.len() * self.context_len, 0);
        for (&place, context) in places.iter().zip(batch.contexts.chunks_mut(self.context_len)) {
            self.words.fill_context(&self.rows[..place as usize], context);
        }
    }
}
