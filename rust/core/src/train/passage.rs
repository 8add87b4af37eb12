//! A stretch of text, subsampled and ready to train on.

use std::ops::Range;

use super::Source;
use crate::Result;
use crate::corpus::{BREAK, END};
use crate::random::mix;
use crate::simd::prefetch;
use crate::vocabulary::NO_ROW;

/// Ids read on either side of a block at first; more are read if its windows reach further.
const MARGIN: u64 = 128;
/// An id's row number is asked for this many ids before its use.
const IDS_AHEAD: usize = 96;

/// Decides which tokens stay. That depends only on their offsets, so neighbouring blocks agree.
#[derive(Clone, Copy)]
pub struct Subsampler<'a> {
    pub rows: &'a [u32],
    pub keep_bounds: &'a [u32],
    pub key: u64,
}

impl Subsampler<'_> {
    /// A token's row, and whether it stays.
    #[inline(always)]
    fn judge(self, id: u32, offset: u64) -> (u32, bool) {
        let row = self.rows[id as usize];
        let bound = self.keep_bounds[(row as usize).min(self.keep_bounds.len() - 1)];
        (row, (row != NO_ROW) & (mix(self.key, offset) as u32 <= bound))
    }

    /// How many `tokens` it takes to find `wanted` that stay, or the sentence's end.
    fn reach(self, tokens: impl Iterator<Item = (u64, u32)>, mut wanted: u32) -> Option<usize> {
        for (taken, (offset, id)) in tokens.enumerate() {
            if wanted == 0 || id >= BREAK {
                return Some(taken);
            }
            wanted -= u32::from(self.judge(id, offset).1);
        }
        None
    }
}

#[derive(Clone, Copy)]
pub struct Sentence {
    pub start: usize,
    pub end: usize,
    pub item: u64,
}

#[derive(Default)]
pub struct Passage {
    /// The rows of the words that stay.
    pub words: Vec<u32>,
    /// None is empty.
    pub sentences: Vec<Sentence>,
    /// The positions to train. The words around them are only context.
    pub own: Range<usize>,
    item: u64,
}

impl Passage {
    /// Takes a block, and as much of the sentences at its edges as a window can reach.
    pub fn read_block(
        &mut self,
        source: &Source,
        block: usize,
        subsampler: Subsampler,
        [left, right]: [u32; 2],
        buffer: &mut Vec<u32>,
    ) -> Result<()> {
        let (corpus, mut margin) = (&source.corpus, MARGIN);
        let own = corpus.block_range(block);
        loop {
            let from = own.start.saturating_sub(margin);
            let ids = corpus.read(from..(own.end + margin).min(corpus.id_count()), buffer)?;
            let (before, rest) = ids.split_at((own.start - from) as usize);
            let (within, after) = rest.split_at((own.end - own.start) as usize);
            let backwards = (from..own.start).rev().zip(before.iter().rev().copied());
            let back = subsampler.reach(backwards, left).or((from == 0).then_some(before.len()));
            let ahead = subsampler.reach((own.end..).zip(after.iter().copied()), right);
            // A corpus ends with a mark, so only its last block can find nothing ahead.
            if let (Some(back), Some(ahead)) = (back, ahead.or(after.is_empty().then_some(0))) {
                let (before, after) = (&before[before.len() - back..], &after[..ahead]);
                self.fill(
                    [before, within, after],
                    own.start - back as u64,
                    corpus.item_at_block(block),
                    subsampler,
                );
                return Ok(());
            }
            margin *= 4;
        }
    }

    /// Takes three runs of ids that follow each other from `offset`; the middle one is to train.
    pub fn fill(&mut self, runs: [&[u32]; 3], mut offset: u64, item: u64, subsampler: Subsampler) {
        self.words.resize(runs.iter().map(|ids| ids.len()).sum(), 0);
        self.sentences.clear();
        self.item = item;
        let mut kept = 0;
        let ends = runs.map(|ids| {
            for (at, &id) in ids.iter().enumerate() {
                let later = ids.get(at + IDS_AHEAD).map_or(0, |&id| id as usize);
                prefetch::<false>(subsampler.rows.as_ptr().wrapping_add(later).cast());
                if id >= BREAK {
                    self.end_sentence(kept);
                    self.item += u64::from(id == END);
                } else {
                    let (row, stays) = subsampler.judge(id, offset);
                    self.words[kept] = row;
                    kept += usize::from(stays);
                }
                offset += 1;
            }
            kept
        });
        self.end_sentence(kept);
        self.words.truncate(kept);
        self.own = ends[0]..ends[1];
    }

    fn end_sentence(&mut self, end: usize) {
        let start = self.sentences.last().map_or(0, |sentence| sentence.end);
        if start < end {
            self.sentences.push(Sentence { start, end, item: self.item });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::corpus::tests::corpus_of;

    /// Each own position's item, centre and full window.
    fn windows(passage: &Passage, [left, right]: [usize; 2]) -> Vec<(u64, u32, Vec<u32>)> {
        let positions =
            passage.sentences.iter().flat_map(|s| (s.start..s.end).map(move |at| (s, at)));
        let own = positions.filter(|(_, at)| passage.own.contains(at));
        own.map(|(sentence, at)| {
            let window =
                at.saturating_sub(left).max(sentence.start)..(at + right + 1).min(sentence.end);
            (sentence.item, passage.words[at], passage.words[window].to_vec())
        })
        .collect()
    }

    #[test]
    fn blocks_see_the_windows_of_the_whole_text() {
        let token = |at: u64| match mix(1, at) % 9000 {
            0 => "\n".to_string(),
            1 => "</s> ".to_string(),
            word => format!("w{} ", word % 50),
        };
        let corpus = Arc::new(corpus_of(&(0..50_000).map(token).collect::<String>()));
        let source = Source::new(corpus.clone(), corpus.keys(), Arc::default());
        // So few words stay that a window outreaches the first margin.
        let subsampler =
            Subsampler { rows: &source.rows, keep_bounds: &[u32::MAX / 40; 50], key: 7 };
        let (mut passage, mut buffer, mut by_block) = (Passage::default(), Vec::new(), Vec::new());
        for block in 0..corpus.block_count() {
            passage.read_block(&source, block, subsampler, [9, 4], &mut buffer).unwrap();
            by_block.extend(windows(&passage, [9, 4]));
        }
        passage.fill(
            [&[], corpus.read(0..corpus.id_count(), &mut buffer).unwrap(), &[]],
            0,
            0,
            subsampler,
        );
        assert!(by_block.len() > 1000);
        assert_eq!(by_block, windows(&passage, [9, 4]));
    }
}
