//! Which words get a row, and in what order.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::keys::Keys;
use crate::{Error, Result};

/// The row of a word that has none.
pub const NO_ROW: u32 = u32::MAX - 2;

#[derive(Clone, Copy)]
pub struct Limits {
    pub min_count: u64,
    pub max_words: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Vocabulary {
    pub keys: Arc<Keys>,
    pub counts: Vec<u64>,
    /// The hash and the count of each word that has no row yet, sorted. Rare words are the ones
    /// that identify people, so a saved model does not spell them out.
    pub waiting: Vec<[u64; 2]>,
}

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Adds a corpus's counts. Old words keep their rows; the words that now reach the limits are
    /// appended by count, then by first appearance.
    pub fn grown(&self, seen: &Keys, seen_counts: &[u64], limits: Limits) -> Result<Self> {
        let mut counts = self.counts.clone();
        let mut earlier: HashMap<u64, u64> =
            self.waiting.iter().map(|&[hash, n]| (hash, n)).collect();
        let (mut candidates, mut waiting, mut highest) = (Vec::new(), Vec::new(), 0);
        for (key, &count) in seen.iter().zip(seen_counts) {
            if let Some(row) = self.keys.find(key) {
                counts[row as usize] += count;
                continue;
            }
            let hash = xxh3_64(key);
            let count = count + earlier.remove(&hash).unwrap_or(0);
            highest = highest.max(count);
            if count >= limits.min_count.max(1) {
                candidates.push((key, count));
            } else {
                waiting.push([hash, count]);
            }
        }
        candidates.sort_by_key(|&(_, count)| Reverse(count));
        let room = limits.max_words.map_or(usize::MAX, |most| most.saturating_sub(self.len()));
        let (admitted, refused) = candidates.split_at(room.min(candidates.len()));
        waiting.extend(refused.iter().map(|&(key, count)| [xxh3_64(key), count]));
        waiting.extend(earlier.into_iter().map(<[u64; 2]>::from));
        waiting.sort_unstable();
        let mut keys = Keys::with_capacity(self.len() + admitted.len());
        self.keys.iter().try_for_each(|key| keys.intern(key).map(drop))?;
        for &(key, count) in admitted {
            keys.intern(key)?;
            counts.push(count);
        }
        if keys.is_empty() {
            let way_out = if highest == 0 { "the corpus has no words" } else { "lower min_count" };
            return Err(Error::Invalid(format!(
                "no word reaches min_count={}: the highest count is {highest}; {way_out}",
                limits.min_count
            )));
        }
        Ok(Self { keys: Arc::new(keys), counts, waiting })
    }
}

/// The words of several corpora that follow each other, and their counts, as if they were one.
pub fn pooled<'a>(parts: impl Iterator<Item = (&'a Keys, &'a [u64])>) -> Result<(Keys, Vec<u64>)> {
    let (mut keys, mut counts) = (Keys::default(), Vec::new());
    for (key, count) in parts.flat_map(|(keys, counts)| keys.iter().zip(counts)) {
        let id = keys.intern(key)? as usize;
        counts.resize(keys.len(), 0);
        counts[id] += count;
    }
    Ok((keys, counts))
}

/// For each key of `seen`, its row in `known`, or [`NO_ROW`].
pub fn rows_of(seen: &Keys, known: &Keys) -> Vec<u32> {
    seen.iter().map(|key| known.find(key).unwrap_or(NO_ROW)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::tests::corpus_of;

    fn grow(old: &Vocabulary, text: &str, min_count: u64, max_words: Option<usize>) -> Vocabulary {
        let corpus = corpus_of(text);
        old.grown(corpus.keys(), corpus.counts(), Limits { min_count, max_words }).unwrap()
    }

    #[test]
    fn rows_go_by_count_then_by_first_appearance() {
        let vocabulary = grow(&Vocabulary::default(), "e d c b a a", 1, Some(3));
        assert!(vocabulary.keys.iter().eq([b"a", b"e", b"d"]));
        assert_eq!(vocabulary.counts, [2, 1, 1]);
    }

    #[test]
    fn counts_under_the_limit_add_up() {
        let first = grow(&Vocabulary::default(), "a a b c", 2, None);
        let second = grow(&first, "b b b a", 2, None);
        let third = grow(&second, "c", 2, None);
        assert!(third.keys.iter().eq([b"a", b"b", b"c"]));
        assert_eq!(third.counts, [3, 4, 2]);
        assert!(third.waiting.is_empty());
    }

    #[test]
    fn counts_are_64_bit() {
        let (corpus, limits) = (corpus_of("a b"), Limits { min_count: 1, max_words: None });
        let vocabulary = Vocabulary::default().grown(corpus.keys(), &[5, 1 << 33], limits).unwrap();
        assert_eq!(grow(&vocabulary, "b", 1, None).counts, [(1 << 33) + 1, 5]);
    }
}
