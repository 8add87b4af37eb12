//! A step's outputs: a word's Huffman path, or the word and its negatives.

use fearless_simd::prelude::*;

use super::inputs::Inputs;
use super::shared::View;
use super::step::{BLOCK_INPUTS, step};
use super::{Model, Part, Parts};
use crate::control::MeanLoss;
use crate::huffman::Target;
use crate::random::mix;

/// A negative's row is asked for this many draws before its use.
const DRAWS_AHEAD: usize = 16;
/// The inner nodes before this one are near the root, and always in the cache.
const FIRST_RARE_NODE: u32 = 256;

pub struct Outputs<'a> {
    model: &'a Model,
    theta_neg: &'a View<'a>,
    theta_hs: &'a View<'a>,
    /// The `n`th batch of negatives is drawn with `mix(key, n)`.
    key: u64,
    batches: u64,
    /// The latest draws, of which `used` are spent.
    drawn: Vec<u32>,
    used: usize,
    /// The words that [`Self::draw`] was last given, and then their negatives.
    targets: Vec<Target>,
    target_count: usize,
    pub rate: f32,
    pub is_measuring: bool,
    pub loss: MeanLoss,
}

impl<'a> Outputs<'a> {
    pub fn new(model: &'a Model, views: &'a Parts<View<'a>>) -> Self {
        Self {
            model,
            theta_neg: &views[Part::ThetaNeg],
            theta_hs: &views[Part::ThetaHs],
            key: 0,
            batches: 0,
            drawn: Vec::new(),
            used: 0,
            targets: vec![Target::default(); model.settings.negative + BLOCK_INPUTS],
            target_count: 0,
            rate: 0.0,
            is_measuring: false,
            loss: MeanLoss::default(),
        }
    }

    /// Starts a new stream of negatives.
    pub fn start(&mut self, key: u64) {
        self.drawn.clear();
        (self.key, self.batches, self.used) = (key, 0, 0);
    }

    /// Asks for the rows of the first of the `coming` words.
    #[inline(always)]
    pub fn prefetch(&self, coming: &[u32]) {
        let Some(&word) = coming.first() else { return };
        if self.model.settings.negative > 0 {
            self.theta_neg.prefetch(self.theta_neg.row(word));
        }
        if let Some(tree) = &self.model.tree {
            if let [_, _, soon, _, later, ..] = *coming {
                tree.prefetch(soon, later);
            }
            for node in
                tree.path(word).iter().rev().take_while(|node| node.row() >= FIRST_RARE_NODE)
            {
                self.theta_hs.prefetch(self.theta_hs.row(node.row()));
            }
        }
    }

    /// Draws the negatives for a few `words`.
    #[inline(always)]
    pub fn draw(&mut self, words: &[u32]) {
        let wanted = self.model.settings.negative;
        if wanted == 0 {
            return;
        }
        while self.used + wanted + DRAWS_AHEAD > self.drawn.len() {
            self.draw_batch();
        }
        let drawn = &self.drawn[self.used..][..wanted + DRAWS_AHEAD];
        for (target, &word) in self.targets.iter_mut().zip(words) {
            *target = Target::new(word, true);
        }
        let mut count = words.len();
        for (&negative, &later) in drawn.iter().zip(&drawn[DRAWS_AHEAD..]) {
            self.theta_neg.prefetch(self.theta_neg.row(later));
            self.targets[count] = Target::new(negative, false);
            count += usize::from(words.iter().all(|&word| word != negative));
        }
        (self.used, self.target_count) = (self.used + wanted, count);
    }

    #[inline(never)]
    fn draw_batch(&mut self) {
        self.drawn.drain(..std::mem::take(&mut self.used));
        self.drawn.extend(self.model.negatives.draw_batch(mix(self.key, self.batches)));
        self.batches += 1;
        self.model.negatives.prefetch_batch(mix(self.key, self.batches));
    }

    /// Steps `inputs` towards `words`, which [`Self::draw`] was last given.
    #[inline(always)]
    pub fn predict<S: Simd>(&mut self, simd: S, inputs: Inputs, words: &[u32]) {
        let Self { model, rate, is_measuring, loss, .. } = self;
        let mut step = |outputs, targets: &[Target], weight: usize| {
            let mut own = MeanLoss::default();
            step(
                simd,
                inputs,
                outputs,
                targets,
                *rate * weight as f32,
                is_measuring.then_some(&mut own),
            );
            if *is_measuring {
                *loss +=
                    MeanLoss { sum: own.sum * weight as f64, terms: own.terms * weight as u64 };
            }
        };
        if let Some(tree) = &model.tree {
            for &word in words {
                step(self.theta_hs, tree.path(word), 1);
            }
        }
        let targets = &self.targets[..self.target_count];
        match words.len() {
            _ if model.settings.negative == 0 => {}
            1 => step(self.theta_neg, targets, 1),
            // Each negative stands for a draw by each of the words.
            sharers => {
                step(self.theta_neg, &targets[..sharers], 1);
                step(self.theta_neg, &targets[sharers..], sharers);
            }
        }
    }
}
