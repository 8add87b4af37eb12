//! Finding a corpus's phrases.

use super::Phrases;
use super::counts::Counts;
use crate::Result;
use crate::control::{Control, with_pool};
use crate::corpus::Corpus;
use crate::keys::Keys;

#[derive(Clone, Copy)]
pub enum Scoring {
    /// word2phrase's (Mikolov et al. 2013), scaled by the number of distinct words and pairs.
    Word2Phrase,
    /// Normalised pointwise mutual information (Bouma 2009), from -1 to 1.
    Npmi,
}

/// A candidate is a phrase if it is seen `min_count` times and scores above `threshold`.
#[derive(Clone, Copy)]
pub struct Rule {
    pub scoring: Scoring,
    pub min_count: u64,
    pub threshold: f64,
}

struct Totals {
    tokens: f64,
    distinct: f64,
}

impl Rule {
    fn score(&self, first: u64, last: u64, together: u64, totals: &Totals) -> f64 {
        let (first, last) = (first as f64, last as f64);
        match self.scoring {
            Scoring::Word2Phrase => {
                (together - self.min_count) as f64 / (first * last) * totals.distinct
            }
            Scoring::Npmi => {
                let joint = together as f64 / totals.tokens;
                let independent = (first / totals.tokens) * (last / totals.tokens);
                // Only rounding can carry it out of its range.
                ((joint / independent).ln() / -joint.ln()).clamp(-1.0, 1.0)
            }
        }
    }
}

impl Phrases {
    /// Adds a pass with the phrases of `corpus`, which the earlier passes have joined, and returns
    /// their number. Progress is in ids.
    pub fn learn(
        &mut self,
        corpus: &Corpus,
        rule: Rule,
        workers: usize,
        control: &Control,
    ) -> Result<usize> {
        let known = self.ids_of(corpus.keys());
        let connectors: Vec<bool> = known.iter().map(|&id| self.is_connector(id)).collect();
        let mut found = with_pool(workers, || {
            let counts = Counts::of(corpus, &connectors, control)?;
            let words = connectors.iter().filter(|&&is_connector| !is_connector).count() as u64;
            let totals = Totals {
                tokens: corpus.token_count() as f64,
                distinct: (words + counts.distinct()) as f64,
            };
            let count = |id: u32| corpus.counts()[id as usize];
            let score = |first, last, together| {
                (together >= rule.min_count)
                    .then(|| rule.score(count(first), count(last), together, &totals))
                    .filter(|&score| score > rule.threshold)
            };
            counts.scored(score, control)
        })?;
        found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let parts = own_ids(&mut self.words, corpus.keys(), found.iter().flat_map(|each| &each.0))?;
        let scores: Vec<f64> = found.iter().map(|each| each.1).collect();
        self.add_pass(&parts, &scores)?;
        Ok(scores.len())
    }
}

fn own_ids<'a>(
    own: &mut Keys,
    seen: &Keys,
    ids: impl Iterator<Item = &'a u32>,
) -> Result<Vec<u32>> {
    ids.map(|&id| own.intern(seen.get(id))).collect()
}
