//! The vocabulary, with its two marks: the end of a sentence, and the unknown word.

use std::sync::Arc;

use crate::control::Control;
use crate::corpus::{BREAK, BREAK_TOKEN, Corpus};
use crate::keys::Keys;
use crate::vocabulary::{Limits, Vocabulary};
use crate::{Error, Result};

const UNKNOWN_TOKEN: &[u8] = b"<unk>";

#[derive(Clone)]
pub struct Words {
    pub keys: Arc<Keys>,
    /// The row of `</s>`, which also pads a sentence's start.
    pub(super) end: u32,
    unknown: u32,
}

impl Words {
    pub fn new(keys: Arc<Keys>) -> Result<Self> {
        let (end, unknown) =
            keys.find(BREAK_TOKEN).zip(keys.find(UNKNOWN_TOKEN)).ok_or_else(|| {
                Error::Format("the language model's keys lack </s> or <unk>; train it again".into())
            })?;
        Ok(Self { keys, end, unknown })
    }

    /// The words within `limits` and then the marks, and how often each is to be predicted.
    pub(super) fn count(
        corpus: &Corpus,
        limits: Limits,
        control: &Control,
    ) -> Result<(Self, Vec<u64>)> {
        let kept = Vocabulary::default().grown(corpus.keys(), corpus.counts(), limits)?;
        let mut keys = Arc::unwrap_or_clone(kept.keys);
        keys.intern(UNKNOWN_TOKEN)?;
        keys.intern(BREAK_TOKEN)?;
        let words = Self::new(Arc::new(keys))?;
        let mut counts = vec![0; words.keys.len()];
        for (key, count) in corpus.keys().iter().zip(corpus.counts()) {
            counts[words.row(key) as usize] += count;
        }
        counts[words.end as usize] = count_sentences(corpus, control)?;
        Ok((words, counts))
    }

    pub fn row(&self, key: &[u8]) -> u32 {
        self.keys.find(key).unwrap_or(self.unknown)
    }

    /// Fills `context` with the last rows of `history`, padded where their sentence starts.
    pub(super) fn fill_context(&self, history: &[u32], context: &mut [u32]) {
        context.fill(self.end);
        let sentence = history.iter().rev().take_while(|&&row| row != self.end);
        context.iter_mut().rev().zip(sentence).for_each(|(slot, &row)| *slot = row);
    }
}

/// The sentences that hold a word.
fn count_sentences(corpus: &Corpus, control: &Control) -> Result<u64> {
    let (mut sentences, mut follows_word, mut buffer) = (0, false, Vec::new());
    for block in 0..corpus.block_count() {
        control.check()?;
        for &id in corpus.read(corpus.block_range(block), &mut buffer)? {
            sentences += u64::from(follows_word && id >= BREAK);
            follows_word = id < BREAK;
        }
    }
    Ok(sentences)
}
