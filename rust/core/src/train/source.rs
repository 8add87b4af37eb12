//! A corpus in a model's terms: each word's row, and each document's.

use std::sync::Arc;

use crate::Result;
use crate::control::Control;
use crate::corpus::Corpus;
use crate::keys::Keys;
use crate::vocabulary::{NO_ROW, rows_of};

/// The rows of each document's tags.
#[derive(Default)]
pub struct Tags {
    rows: Vec<u32>,
    ends: Vec<usize>,
}

impl Tags {
    /// Gives the current document a tag. It counts once, however often it is given.
    pub fn add(&mut self, row: u32) {
        if !self.rows[self.ends.last().map_or(0, |&end| end)..].contains(&row) {
            self.rows.push(row);
        }
    }

    pub fn end_document(&mut self) {
        self.ends.push(self.rows.len());
    }

    pub fn document_count(&self) -> usize {
        self.ends.len()
    }

    /// No rows, where sentences have no tags.
    #[inline]
    pub fn of(&self, item: u64) -> &[u32] {
        let item = item as usize;
        let Some(&end) = self.ends.get(item) else { return &[] };
        &self.rows[item.checked_sub(1).map_or(0, |previous| self.ends[previous])..end]
    }

    pub fn fingerprint(&self) -> u128 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(bytemuck::cast_slice(&self.rows));
        hasher.update(bytemuck::cast_slice(&self.ends));
        hasher.digest128()
    }
}

pub struct Source {
    pub(super) corpus: Arc<Corpus>,
    /// For each of the corpus's ids, its row or [`NO_ROW`].
    pub(super) rows: Vec<u32>,
    pub(super) tags: Arc<Tags>,
}

impl Source {
    pub fn new(corpus: Arc<Corpus>, words: &Keys, tags: Arc<Tags>) -> Self {
        Self { rows: rows_of(corpus.keys(), words), corpus, tags }
    }

    /// For each of `tag_rows` rows, how many known words its documents hold.
    pub fn document_counts(&self, tag_rows: usize, control: &Control) -> Result<Vec<u64>> {
        let (mut counts, mut buffer) = (vec![0; tag_rows], Vec::new());
        let is_known = |id: &&u32| self.rows.get(**id as usize).is_some_and(|&row| row != NO_ROW);
        for block in (0..self.corpus.block_count()).take_while(|_| tag_rows > 0) {
            control.check()?;
            let batch = self.corpus.batch(block, &mut buffer)?;
            for (item, ids) in (batch.first_item..).zip(batch.items()) {
                let known = ids.iter().filter(is_known).count() as u64;
                self.tags.of(item).iter().for_each(|&row| counts[row as usize] += known);
            }
        }
        Ok(counts)
    }
}
