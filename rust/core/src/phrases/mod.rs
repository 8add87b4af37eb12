//! Words that belong together, such as "new york", found by their counts and joined into one.

mod candidates;
mod counts;
mod join;
mod learn;
mod text;

pub use join::Token;
pub use learn::{Rule, Scoring};
pub use text::block_text;

use crate::corpus::BREAK;
use crate::keys::{Keys, integer_digits};
use crate::{Error, Result};

/// The id of a word that is in no phrase.
const UNKNOWN: u32 = BREAK - 1;

/// The phrases of each pass, and nothing else of the corpus.
#[derive(Clone)]
pub struct Phrases {
    /// The connectors, then the phrases and their words.
    words: Keys,
    connectors: u32,
    delimiter: Vec<u8>,
    passes: Vec<Pass>,
}

#[derive(Clone, Default)]
pub struct Pass {
    /// Each phrase's ids, as bytes.
    spans: Keys,
    /// The id of each phrase as one word.
    joined: Vec<u32>,
    scores: Vec<f64>,
}

impl Pass {
    #[inline(always)]
    fn find(&self, span: &[u32]) -> Option<u32> {
        self.spans.find(bytemuck::cast_slice(span)).map(|row| self.joined[row as usize])
    }

    /// The phrases' ids end to end, and their scores: the form that [`Phrases::add_pass`] takes.
    pub fn to_parts(&self) -> (Vec<u32>, &[f64]) {
        (self.spans.iter().flat_map(ids_in).collect(), &self.scores)
    }
}

impl Phrases {
    /// A model with no pass yet. The first `connectors` of `words` are the connectors.
    pub fn new(words: Keys, connectors: u32, delimiter: Vec<u8>) -> Self {
        Self { words, connectors, delimiter, passes: Vec::new() }
    }

    pub fn words(&self) -> &Keys {
        &self.words
    }

    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// Every pass's phrases, joined, with their scores.
    pub fn scores(&self) -> impl Iterator<Item = (&[u8], f64)> {
        let scored = self.passes.iter().flat_map(|pass| pass.joined.iter().zip(&pass.scores));
        scored.map(|(&id, &score)| (self.words.get(id), score))
    }

    /// Adds a pass from [`Pass::to_parts`], which may be damaged.
    pub fn add_pass(&mut self, mut ids: &[u32], scores: &[f64]) -> Result<()> {
        let damaged = || Error::Format("the phrases are damaged".into());
        if ids.iter().any(|&id| id as usize >= self.words.len()) {
            return Err(damaged());
        }
        let mut pass = Pass { scores: scores.to_vec(), ..Pass::default() };
        while let [_, rest @ ..] = ids {
            let between = rest.iter().position(|&id| !self.is_connector(id)).ok_or_else(damaged)?;
            let (span, later) = ids.split_at(between + 2);
            let parts: Vec<_> = span.iter().map(|&id| text_of(self.words.get(id))).collect();
            let phrase = parts.join(&self.delimiter[..]);
            pass.spans.intern(bytemuck::cast_slice(span))?;
            pass.joined.push(self.words.intern(&phrase)?);
            ids = later;
        }
        if [pass.spans.len(), pass.joined.len()] != [scores.len(); 2] {
            return Err(damaged());
        }
        self.passes.push(pass);
        Ok(())
    }

    #[inline(always)]
    fn is_connector(&self, id: u32) -> bool {
        id < self.connectors
    }

    fn ids_of(&self, keys: &Keys) -> Vec<u32> {
        keys.iter().map(|key| self.id_of(key)).collect()
    }
}

fn ids_in(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&id| u32::from_ne_bytes(id))
}

/// A string as it is, and an integer as its digits.
fn text_of(key: &[u8]) -> &[u8] {
    integer_digits(key).unwrap_or(key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::Control;
    use crate::corpus::tests::corpus_of;

    fn with_connector_of() -> Phrases {
        Phrases::new(corpus_of("of").keys().clone(), 1, b"_".to_vec())
    }

    #[test]
    fn pieces_and_rounds_cut_no_phrase() {
        // Five ids a repeat, so phrases lie across edges in every way; then a run of three pieces.
        let (repeats, run) = (450_000, 200_000);
        let text = format!("{}\nx {}y\n", "a of b c d ".repeat(repeats), "of ".repeat(run));
        let (corpus, control, mut model) =
            (corpus_of(&text), Control::default(), with_connector_of());
        let rule = Rule { scoring: Scoring::Word2Phrase, min_count: 0, threshold: 0.0 };
        assert_eq!(model.learn(&corpus, rule, 2, &control).unwrap(), 5);
        let score = model.scores().find(|each| each.0 == b"a_of_b").unwrap().1;
        assert!((score * repeats as f64 - 11.0).abs() < 1e-9);

        let joined = model.join(0, &corpus, 2, &control).unwrap();
        let expected =
            format!("{}\nx_{}y\n", vec!["a_of_b c_d"; repeats].join(" "), "of_".repeat(run));
        let print = |corpus: &crate::corpus::Corpus| corpus.fingerprint(&control).unwrap();
        assert_eq!(print(&joined), print(&corpus_of(&expected)));
        let blocks =
            (0..joined.block_count()).flat_map(|block| block_text(&joined, block).unwrap());
        assert!(blocks.eq(expected.bytes()));
    }

    #[test]
    fn damaged_passes_are_refused() {
        let model = Phrases::new(corpus_of("of a b").keys().clone(), 1, b"_".to_vec());
        assert!(model.clone().add_pass(&[1, 0, 2], &[1.0]).is_ok());
        for ids in [&[1, 0][..], &[1, 3], &[1, 2, 1, 2], &[]] {
            assert!(model.clone().add_pass(ids, &[1.0]).is_err());
        }
    }
}
