//! All that a training reads but never changes: the settings, and tables made from the counts.

use std::sync::Arc;

use super::step::BLOCK_INPUTS;
use super::{Architecture, Part, Parts, Settings};
use crate::huffman::{Target, Tree};
use crate::sampling::{NegativeTable, keep_chances, noise_distribution, normalised};
use crate::{Error, Result};

/// A draw of negatives may be shared by one input for every so many words of the vocabulary.
const WORDS_A_SHARER: usize = 250;
/// With more, DBOW's vectors classify worse.
const DBOW_WORDS_A_DRAW: usize = 3;

pub struct Model {
    pub settings: Settings,
    pub(super) tree: Option<Arc<Tree>>,
    pub(super) negatives: NegativeTable,
    pub(super) noise: Vec<f64>,
    /// A word survives subsampling if 32 random bits do not exceed this. The last entry stands for
    /// all later words, so that the table stays in the cache.
    pub(super) keep_bounds: Vec<u32>,
    /// For each row, the share of the subsampled positions at which it is the centre, the
    /// document, or on the centre's path.
    pub(super) shares: Parts<Vec<f64>>,
    /// The positions in an epoch, after subsampling.
    pub(super) positions: f64,
    /// The mean number of words in a context.
    pub(super) context: f64,
    /// On a tiny vocabulary, sharing negatives costs quality.
    pub(super) most_sharers: usize,
}

impl Model {
    /// `counts` are of all the text that the model has met. The rest describe the text to train on
    /// now: its counts by row, its known words for each document's row, and its sentences.
    pub fn new(
        settings: Settings,
        tree: Option<Arc<Tree>>,
        counts: &[u64],
        corpus_counts: &[u64],
        document_counts: &[u64],
        sentences: u64,
    ) -> Result<Self> {
        if counts.len() > Target::MAX_ROWS {
            return Err(Error::Invalid(format!(
                "more than {} words; raise min_count",
                Target::MAX_ROWS
            )));
        }
        let keep = keep_chances(counts, settings.sample);
        let kept: Vec<f64> = keep.iter().zip(corpus_counts).map(|(p, &n)| p * n as f64).collect();
        let positions: f64 = kept.iter().sum();
        let words = normalised(kept);
        let if_used = |is_used: bool| if is_used { words.clone() } else { Vec::new() };
        let shares = Parts([
            if_used(settings.has_word_vectors()),
            normalised(document_counts.iter().map(|&count| count as f64).collect()),
            if_used(settings.negative > 0),
            tree.as_ref().map_or(Vec::new(), |tree| tree.sums_below(&words)),
        ]);
        let mean_reach = |most: u32| match f64::from(most) {
            most if most > 0.0 && settings.shrinks_windows() => (most + 1.0) / 2.0,
            most => most,
        };
        let reach: f64 = settings.window.map(mean_reach).iter().sum();
        let context = reach.min(positions / sentences.max(1) as f64).max(1.0);
        let noise = noise_distribution(counts, settings.ns_exponent);
        let listed = keep.iter().rposition(|&chance| chance < 1.0).map_or(1, |last| last + 2);
        let keep_bounds =
            keep.iter().take(listed).map(|chance| (chance * 2f64.powi(32)) as u32).collect();
        let negatives = NegativeTable::new(&noise);
        let most_sharers = (counts.len() / WORDS_A_SHARER).clamp(1, BLOCK_INPUTS);
        Ok(Self {
            most_sharers,
            settings,
            tree,
            negatives,
            noise,
            keep_bounds,
            shares,
            positions,
            context,
        })
    }

    /// The rows of a part's matrix that make one of its vectors.
    pub fn slots(&self, part: Part) -> usize {
        if part.is_output() { self.settings.slots() } else { 1 }
    }

    /// How many steps move a row of `part`, for each position that its share stands for.
    pub(super) fn steps_a_position(&self, part: Part) -> f64 {
        match (part, self.settings.architecture) {
            (Part::Words, _) => self.context,
            (Part::Documents, _) => 1.0,
            (_, Architecture::SkipGram) => self.context,
            (_, Architecture::Dbow { words: true }) => self.context + 1.0,
            _ => 1.0,
        }
    }

    /// How many inputs share one draw of negatives.
    pub(super) fn sharers(&self) -> usize {
        if self.settings.share_negatives { self.most_sharers } else { 1 }
    }

    /// How many of a document's words share one draw of negatives, in DBOW.
    pub(super) fn words_a_draw(&self) -> usize {
        self.sharers().min(DBOW_WORDS_A_DRAW)
    }
}
