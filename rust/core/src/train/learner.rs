//! Says, for each position of a passage, which rows are a step's inputs and which its outputs.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::passage::Passage;
use super::shared::View;
use super::step::{BLOCK_INPUTS, Combined, Inputs, step};
use super::{Architecture, Combine, Model, Part, Parts, Tags};
use crate::Result;
use crate::control::{Control, MeanLoss};
use crate::huffman::Target;
use crate::random::{below, mix};

/// Negatives are drawn this many ahead of their use, so that their rows arrive in time.
const DRAWS_AHEAD: usize = 16;
/// Likewise for positions.
const POSITIONS_AHEAD: usize = 3;
/// The inner nodes before this one are near the root, and always in the cache.
const FIRST_RARE_NODE: u32 = 256;

/// How to train a passage.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// The rate at the passage's first own position, and its change at each later one.
    pub rate: f32,
    pub slope: f32,
    /// Seeds the windows and the negatives.
    pub key: u64,
}

impl Pace {
    pub fn new(passage: &Passage, rates: Range<f64>, key: u64) -> Self {
        let slope = (rates.end - rates.start) / passage.own.len().max(1) as f64;
        Self { rate: rates.start as f32, slope: slope as f32, key }
    }

    #[inline(always)]
    pub fn rate_at(&self, passage: &Passage, position: usize) -> f32 {
        self.rate + self.slope * (position - passage.own.start) as f32
    }
}

/// One worker's state.
pub struct Learner<'a> {
    model: &'a Model,
    pub views: Parts<View<'a>>,
    combined: Combined,
    context: Vec<u32>,
    outputs: Outputs,
    sharers: usize,
    group: usize,
    /// The loss is measured where a position's random bits have none of these.
    loss_mask: u32,
}

/// The part of a worker's state that a step changes.
struct Outputs {
    upcoming: [u32; DRAWS_AHEAD],
    draws: u64,
    key: u64,
    targets: Vec<Target>,
    rate: f32,
    is_measuring: bool,
    loss: MeanLoss,
}

impl<'a> Learner<'a> {
    /// It measures the loss at one in `loss_period` positions, a power of two.
    pub fn new(model: &'a Model, views: Parts<View<'a>>, loss_period: u32) -> Result<Self> {
        let outputs = Outputs {
            upcoming: [0; DRAWS_AHEAD],
            draws: 0,
            key: 0,
            targets: vec![Target::default(); model.settings.negative + BLOCK_INPUTS],
            rate: 0.0,
            is_measuring: false,
            loss: MeanLoss::default(),
        };
        let combined = Combined::new(views[Part::ThetaNeg].stride())?;
        let (sharers, group) = (model.sharers(), model.words_a_draw());
        Ok(Self {
            model,
            views,
            combined,
            context: Vec::new(),
            outputs,
            sharers,
            group,
            loss_mask: loss_period - 1,
        })
    }

    pub fn take_loss(&mut self) -> MeanLoss {
        std::mem::take(&mut self.outputs.loss)
    }

    /// Starts a passage's stream of negatives: the `n`th is drawn with `mix(!pace.key, n)`.
    pub fn start(&mut self, pace: Pace) {
        (self.outputs.key, self.outputs.draws) = (!pace.key, 0);
        self.outputs.upcoming =
            std::array::from_fn(|n| self.model.negatives.draw(mix(!pace.key, n as u64)));
    }

    pub fn train(
        &mut self,
        level: Level,
        passage: &Passage,
        positions: Range<usize>,
        tags: &Tags,
        pace: Pace,
        control: &Control,
    ) -> Result<()> {
        dispatch!(level, simd => self.train_with(simd, passage, positions, tags, pace, control))
    }

    #[inline(always)]
    fn train_with<S: Simd>(
        &mut self,
        simd: S,
        passage: &Passage,
        positions: Range<usize>,
        tags: &Tags,
        pace: Pace,
        control: &Control,
    ) -> Result<()> {
        let settings = &self.model.settings;
        let (words, shrinks) = (&passage.words[..], settings.shrinks_windows());
        let first = passage.sentences.partition_point(|sentence| sentence.end <= positions.start);
        for sentence in passage.sentences[first..].iter().take_while(|s| s.start < positions.end) {
            let documents = tags.of(sentence.item);
            let own = sentence.start.max(positions.start)..sentence.end.min(positions.end);
            let mut next_group = own.start;
            for at in own.clone() {
                control.check()?;
                self.prefetch(words, at);
                let bits = mix(pace.key, at as u64);
                self.outputs.rate = pace.rate_at(passage, at);
                self.outputs.is_measuring = (bits >> 32) as u32 & self.loss_mask == 0;
                let [left, right] = settings.window.map(|most| {
                    (if shrinks { most.min(1 + below(bits as u32, most)) } else { most }) as usize
                });
                let window =
                    at.saturating_sub(left).max(sentence.start)..(at + right + 1).min(sentence.end);
                if settings.has_word_vectors() {
                    self.context.clear();
                    self.context.extend(
                        (window.start..window.end - 1).map(|i| words[i + usize::from(i >= at)]),
                    );
                }
                match settings.architecture {
                    Architecture::Combined(how) => {
                        let first_slot = 1 + left - (at - window.start);
                        self.combine(simd, how, documents, first_slot, words[at]);
                        continue;
                    }
                    Architecture::Dbow { .. } if at == next_group => {
                        next_group = (at + self.group).min(own.end);
                        self.document(simd, documents, &words[at..next_group]);
                    }
                    _ => {}
                }
                self.skip_gram(simd, words[at]);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn prefetch(&self, words: &[u32], at: usize) {
        let settings = &self.model.settings;
        if let Some(&word) = words.get(at + settings.window[1] as usize + POSITIONS_AHEAD)
            && settings.has_word_vectors()
        {
            self.views[Part::Words].prefetch(word);
        }
        let Some(&word) = words.get(at + POSITIONS_AHEAD + self.group) else { return };
        if settings.negative > 0 {
            self.views[Part::ThetaNeg].prefetch(word);
        }
        if let Some(tree) = &self.model.tree {
            for node in
                tree.path(word).iter().rev().take_while(|node| node.row() >= FIRST_RARE_NODE)
            {
                self.views[Part::ThetaHs].prefetch(node.row());
            }
        }
    }

    /// Each context word's vector is an input.
    #[inline(always)]
    fn skip_gram<S: Simd>(&mut self, simd: S, centre: u32) {
        let most = if self.model.settings.negative > 0 { self.sharers } else { BLOCK_INPUTS };
        for mut rest in self.context.chunks(most) {
            let negatives = self.outputs.draw(self.model, &self.views, &[centre]);
            while !rest.is_empty() {
                // A row twice in a block would make the same correction twice, and bursts diverge.
                let distinct;
                (distinct, rest) = rest.split_at(distinct_len(rest));
                let inputs = Inputs::rows(&self.views[Part::Words], distinct);
                self.outputs.predict(simd, self.model, &self.views, &inputs, &[centre], negatives);
            }
        }
    }

    /// Each tag's vector is an input, for a few of the document's words.
    #[inline(always)]
    fn document<S: Simd>(&mut self, simd: S, documents: &[u32], words: &[u32]) {
        for documents in documents.chunks(self.sharers) {
            let negatives = self.outputs.draw(self.model, &self.views, words);
            let inputs = Inputs::rows(&self.views[Part::Documents], documents);
            self.outputs.predict(simd, self.model, &self.views, &inputs, words, negatives);
        }
    }

    /// The context's vectors, and the tags', make one input.
    #[inline(always)]
    fn combine<S: Simd>(
        &mut self,
        simd: S,
        how: Combine,
        documents: &[u32],
        first_slot: usize,
        centre: u32,
    ) {
        let (views, combined, context) = (&self.views, &self.combined, &self.context);
        let count = context.len() + documents.len();
        if count == 0 {
            return;
        }
        let scale = if how == Combine::Mean { 1.0 / count as f32 } else { 1.0 };
        let (words_a_slot, first_slot, slot_step) =
            if how == Combine::Concatenate { (1, first_slot, 1) } else { (BLOCK_INPUTS, 0, 0) };
        combined.clear(simd);
        for ids in documents.chunks(BLOCK_INPUTS) {
            combined.gather(simd, &Inputs::rows(&views[Part::Documents], ids), 0, scale);
        }
        for (number, ids) in context.chunks(words_a_slot).enumerate() {
            combined.gather(
                simd,
                &Inputs::rows(&views[Part::Words], ids),
                first_slot + number * slot_step,
                scale,
            );
        }
        let negatives = self.outputs.draw(self.model, views, &[centre]);
        self.outputs.predict(simd, self.model, views, &combined.as_input(), &[centre], negatives);
        for ids in documents.chunks(BLOCK_INPUTS) {
            combined.scatter(simd, &Inputs::rows(&views[Part::Documents], ids), 0);
        }
        for (number, ids) in
            context.chunks(words_a_slot).enumerate().filter(|_| !views[Part::Words].is_still())
        {
            combined.scatter(
                simd,
                &Inputs::rows(&views[Part::Words], ids),
                first_slot + number * slot_step,
            );
        }
    }
}

impl Outputs {
    /// Puts `words` and then fresh negatives in `targets`, and gives the number of negatives.
    #[inline(always)]
    fn draw(&mut self, model: &Model, views: &Parts<View>, words: &[u32]) -> usize {
        for (target, &word) in self.targets.iter_mut().zip(words) {
            *target = Target::new(word, true);
        }
        let mut negatives = 0;
        for _ in 0..model.settings.negative {
            let later = model.negatives.draw(mix(self.key, self.draws + DRAWS_AHEAD as u64));
            views[Part::ThetaNeg].prefetch(later);
            let drawn =
                std::mem::replace(&mut self.upcoming[self.draws as usize % DRAWS_AHEAD], later);
            self.draws += 1;
            self.targets[words.len() + negatives] = Target::new(drawn, false);
            negatives += usize::from(!words.contains(&drawn));
        }
        negatives
    }

    /// Steps `inputs` towards `words`, which [`Self::draw`] was last given.
    #[inline(always)]
    fn predict<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        views: &Parts<View>,
        inputs: &Inputs,
        words: &[u32],
        negatives: usize,
    ) {
        let mut step = |part, targets: &[Target], weight: usize| {
            let mut loss = MeanLoss::default();
            step(
                simd,
                inputs,
                &views[part],
                targets,
                self.rate * weight as f32,
                self.is_measuring.then_some(&mut loss),
            );
            if self.is_measuring {
                self.loss +=
                    MeanLoss { sum: loss.sum * weight as f64, terms: loss.terms * weight as u64 };
            }
        };
        if let Some(tree) = &model.tree {
            words.iter().for_each(|&word| step(Part::ThetaHs, tree.path(word), 1));
        }
        let targets = &self.targets[..words.len() + negatives];
        match words.len() {
            _ if model.settings.negative == 0 => {}
            1 => step(Part::ThetaNeg, targets, 1),
            // Each negative stands for a draw by each of the words.
            sharers => {
                step(Part::ThetaNeg, &targets[..sharers], 1);
                step(Part::ThetaNeg, &targets[sharers..], sharers);
            }
        }
    }
}

/// How many of `ids` come before the first repeat.
#[inline(always)]
fn distinct_len(ids: &[u32]) -> usize {
    // A bit for each id's hash spares most of the comparisons.
    let mut seen = [0u64; 4];
    for (at, &id) in ids.iter().enumerate() {
        let (word, bit) = (&mut seen[(id >> 6) as usize % 4], 1 << (id % 64));
        if *word & bit != 0 && ids[..at].contains(&id) {
            return at;
        }
        *word |= bit;
    }
    ids.len()
}
