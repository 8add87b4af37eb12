//! A corpus, read once and kept as ids.

mod builder;
mod split;
mod store;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

pub use builder::CorpusBuilder;
use store::IdStore;

use crate::Result;
use crate::control::{Control, with_pool};
use crate::error::try_zeros;
use crate::keys::Keys;

/// Follows every item: a line, a sentence or a document.
pub const END: u32 = u32::MAX;
/// The token `</s>` inside an item. No window crosses it.
pub const BREAK: u32 = u32::MAX - 1;
pub const BREAK_TOKEN: &[u8] = b"</s>";

/// The corpus is indexed at every multiple of this many ids.
pub const BLOCK_LEN: u64 = 8192;

/// Ids index `keys`, which are in order of first appearance, or are [`END`] or [`BREAK`].
#[derive(Default)]
pub struct Corpus {
    keys: Arc<Keys>,
    counts: Vec<u64>,
    ids: IdStore,
    items: u64,
    items_before_block: Vec<u64>,
    item_is_open: bool,
    has_empty_item: bool,
}

/// Whole items that follow each other.
pub struct Batch<'a> {
    pub first_item: u64,
    /// Each item's ids, and its [`END`].
    pub ids: &'a [u32],
}

impl<'a> Batch<'a> {
    /// Each item's ids, without its [`END`].
    pub fn items(&self) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        self.ids.split_inclusive(|&id| id == END).map(|item| &item[..item.len() - 1])
    }
}

impl Corpus {
    /// Counts, indexes and stores ids of the first `key_count` keys.
    fn append(&mut self, ids: &[u32], key_count: usize) -> Result<()> {
        self.counts.resize(key_count, 0);
        for (offset, &id) in (self.ids.len()..).zip(ids) {
            if offset % BLOCK_LEN == 0 {
                self.items_before_block.push(self.items);
            }
            if let Some(count) = self.counts.get_mut(id as usize) {
                *count += 1;
            } else if id == END {
                self.items += 1;
                self.has_empty_item |= !self.item_is_open;
            }
            self.item_is_open = id != END;
        }
        self.ids.extend(ids)
    }

    /// Draws follow offsets, so blank lines would change the vectors if they were not dropped.
    pub fn without_empty_items(self: &Arc<Self>, control: &Control) -> Result<Arc<Self>> {
        if !self.has_empty_item {
            return Ok(self.clone());
        }
        let mut copy = Self { keys: self.keys.clone(), ..Self::default() };
        let (mut buffer, mut previous) = (Vec::new(), END);
        for block in 0..self.block_count() {
            control.check()?;
            let mut ids = self.read(self.block_range(block), &mut buffer)?.to_vec();
            ids.retain(|&id| std::mem::replace(&mut previous, id) != END || id != END);
            copy.append(&ids, self.keys.len())?;
        }
        Ok(Arc::new(copy))
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn shared_keys(&self) -> Arc<Keys> {
        self.keys.clone()
    }

    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The number of ids, marks included.
    pub fn id_count(&self) -> u64 {
        self.ids.len()
    }

    pub fn token_count(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn item_count(&self) -> u64 {
        self.items
    }

    /// Whether any sentence holds two of the `known` words.
    pub fn has_pair(&self, known: &Keys, control: &Control) -> Result<bool> {
        let (mut buffer, mut has_one) = (Vec::new(), false);
        for block in 0..self.block_count() {
            control.check()?;
            for &id in self.read(self.block_range(block), &mut buffer)? {
                if id >= BREAK {
                    has_one = false;
                } else if known.find(self.keys.get(id)).is_some()
                    && std::mem::replace(&mut has_one, true)
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub fn block_count(&self) -> usize {
        self.items_before_block.len()
    }

    pub fn block_range(&self, block: usize) -> Range<u64> {
        let start = block as u64 * BLOCK_LEN;
        start..(start + BLOCK_LEN).min(self.id_count())
    }

    /// The number of the item that holds the block's first id.
    pub fn item_at_block(&self, block: usize) -> u64 {
        self.items_before_block[block]
    }

    /// The ids in `range`, which may be put in `buffer`. Safe from many threads.
    pub fn read<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<u32>) -> Result<&'a [u32]> {
        self.ids.read(range, buffer)
    }

    /// The items that end in `block`, whole. Over all blocks, that is every item once, in order.
    pub fn batch<'a>(&'a self, block: usize, buffer: &'a mut Vec<u32>) -> Result<Batch<'a>> {
        let first_item = self.items_before_block[block];
        if self.items_before_block.get(block + 1) == Some(&first_item) {
            return Ok(Batch { first_item, ids: &[] });
        }
        // The item before the first one ends in this earlier block, if there is such an item.
        let earlier = self.items_before_block.partition_point(|&items| items < first_item);
        let from = self.block_range(earlier.saturating_sub(1)).start;
        let own = self.block_range(block);
        let ids = self.read(from..own.end, buffer)?;
        let after_last_end =
            |ids: &[u32]| ids.iter().rposition(|&id| id == END).map_or(0, |at| at + 1);
        let start = after_last_end(&ids[..(own.start - from) as usize]);
        Ok(Batch { first_item, ids: &ids[start..after_last_end(ids)] })
    }

    /// `width` values for each item. Threads call `fill` with a batch and with its items' values.
    pub fn map_batches<T: bytemuck::Zeroable + Send>(
        &self,
        width: usize,
        workers: usize,
        control: &Control,
        fill: impl Fn(Batch, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let mut values = try_zeros(self.items as usize, width)?;
        let mut rest = &mut values[..];
        let ends = self.items_before_block.iter().skip(1).chain([&self.items]);
        let lens = self
            .items_before_block
            .iter()
            .zip(ends)
            .map(|(start, end)| (end - start) as usize * width);
        let parts: Vec<_> = lens.filter_map(|len| rest.split_off_mut(..len)).enumerate().collect();
        let fill = |(block, values)| {
            fill(self.batch(block, &mut Vec::new())?, values)?;
            control.advance(self.block_range(block).count() as u64)
        };
        match workers.min(parts.len()) {
            0 | 1 => parts.into_iter().try_for_each(fill)?,
            workers => {
                with_pool(workers, || parts.into_par_iter().with_max_len(1).try_for_each(fill))?
            }
        }
        Ok(values)
    }

    /// Equal for equal tokens, however they were read.
    pub fn fingerprint(&self, control: &Control) -> Result<u128> {
        let mut hasher = Xxh3::new();
        let (bytes, ends) = self.keys.to_parts();
        hasher.update(bytes);
        hasher.update(bytemuck::cast_slice(&ends));
        let mut buffer = Vec::new();
        for block in 0..self.block_count() {
            control.check()?;
            hasher.update(bytemuck::cast_slice(self.read(self.block_range(block), &mut buffer)?));
        }
        Ok(hasher.digest128())
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn corpus_of(text: &str) -> Corpus {
        let mut builder = CorpusBuilder::new(2);
        builder.add_text(text.as_bytes()).unwrap();
        builder.finish().unwrap()
    }

    #[test]
    fn batches_give_every_item_once() {
        let block = BLOCK_LEN as usize;
        let lengths = [block - 1, 0, 3, 3 * block, 0, 0, block - 7, 5, 2 * block];
        let corpus = corpus_of(&lengths.map(|len| "w ".repeat(len) + "\n").concat());
        let (mut seen, mut buffer) = (Vec::new(), Vec::new());
        for block in 0..corpus.block_count() {
            let batch = corpus.batch(block, &mut buffer).unwrap();
            assert_eq!(batch.first_item, seen.len() as u64);
            seen.extend(batch.items().map(<[u32]>::len));
        }
        assert_eq!(seen, lengths);
    }

    #[test]
    fn text_may_be_cut_between_any_two_characters() {
        let text = "one\u{3000}two </s> \u{a0}三\n\n a-very-long-word\x1fone";
        let whole = corpus_of(text);
        assert_eq!(
            whole.read(0..9, &mut Vec::new()).unwrap(),
            [0, 1, BREAK, 2, END, END, 3, 0, END]
        );
        for (cut, _) in text.char_indices() {
            let mut builder = CorpusBuilder::new(1);
            builder.add_text(&text.as_bytes()[..cut]).unwrap();
            builder.add_text(&text.as_bytes()[cut..]).unwrap();
            let print = |corpus: &Corpus| corpus.fingerprint(&Control::default()).unwrap();
            assert_eq!(print(&builder.finish().unwrap()), print(&whole));
        }
    }
}
