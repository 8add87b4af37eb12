//! The output layer, a tile of words at a time, so that all but the products stays in the cache.

use std::ops::Range;

use fearless_simd::Level;

use super::candidates::Candidates;
use super::kernels::{Tally, softmax_rows, tally_rows};
use super::optimiser::{Rows, Rule};
use crate::Result;
use crate::control::Control;
use crate::error::try_zeros;
use crate::linalg::{Accum, MatRef, matrix, matrix_mut, multiply};

/// The words in a tile: a multiple of the products' register blocks at every level.
pub const TILE: usize = 192;

/// A batch, as the output layer sees it.
#[derive(Clone, Copy)]
pub struct Questions<'a> {
    pub level: Level,
    pub features: MatRef<'a, f32>,
    /// Each example's target, as an index of the candidates.
    pub targets: &'a [u32],
}

impl Questions<'_> {
    /// Sets `logits`, a row an example, for the candidates from `first`, and tallies them.
    pub fn tally_tile(
        self,
        first: usize,
        weights: &[f32],
        bias: &[f32],
        logits: &mut [f32],
        tallies: &mut [Tally],
    ) {
        let weights = matrix(weights, self.features.ncols()).transpose();
        multiply(matrix_mut(logits, bias.len()), Accum::Replace, self.features, weights);
        tally_rows(self.level, logits, bias, tallies);
        for (example, column) in self.targets_in(first..first + bias.len()) {
            tallies[example].target_logit = logits[example * bias.len() + column];
        }
    }

    fn targets_in(self, tile: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.targets.iter().map(move |&t| (t as usize).wrapping_sub(tile.start));
        let len = tile.end - tile.start;
        columns.enumerate().filter(move |&(_, column)| column < len)
    }
}

/// One worker's part of the output layer: some of the candidates, and the rows that they are in.
pub struct Share<'a> {
    pub candidates: &'a Candidates,
    pub range: Range<usize>,
    pub weights: Rows<'a>,
    pub bias: Rows<'a>,
}

impl Share<'_> {
    /// The share's tiles, as ranges of its own candidates.
    fn tiles(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.range.len();
        (0..len).step_by(TILE).map(move |start| start..len.min(start + TILE))
    }

    fn words(&self, tile: &Range<usize>) -> &[u32] {
        &self.candidates.words[self.range.clone()][tile.clone()]
    }

    /// A tile's weights: in place, or among the `sampled` copies.
    fn tile_weights<'b>(
        &'b self,
        tile: &Range<usize>,
        sampled: &'b [f32],
        width: usize,
    ) -> &'b [f32] {
        match self.candidates.sampler {
            Some(_) => &sampled[tile.start * width..tile.end * width],
            None => self.weights.get(self.range.start + tile.start, tile.len()),
        }
    }
}

/// What one worker keeps between the two passes over its share.
pub struct OutputWorker {
    /// Tile after tile.
    logits: Vec<f32>,
    sampled_weights: Vec<f32>,
    weight_gradients: Vec<f32>,
    pub tallies: Vec<Tally>,
    /// The share's part of the gradient of each example's features.
    pub feature_gradients: Vec<f32>,
}

impl OutputWorker {
    pub fn new(words: usize, examples: usize, features: usize, is_sampled: bool) -> Result<Self> {
        Ok(Self {
            logits: try_zeros(words, examples)?,
            sampled_weights: try_zeros(if is_sampled { words } else { 0 }, features)?,
            weight_gradients: try_zeros(TILE.min(words), features)?,
            tallies: Vec::new(),
            feature_gradients: try_zeros(examples, features)?,
        })
    }

    pub fn forward(
        &mut self,
        share: &Share,
        questions: Questions,
        control: &Control,
    ) -> Result<()> {
        let (examples, width) = questions.features.shape();
        self.tallies.clear();
        self.tallies.resize(examples, Tally::EMPTY);
        for tile in share.tiles() {
            control.check()?;
            let bias = &mut [0.0; TILE][..tile.len()];
            for (at, &word) in share.words(&tile).iter().enumerate() {
                bias[at] = share.bias.get(word as usize, 1)[0];
                if let Some(sampler) = &share.candidates.sampler {
                    bias[at] -= sampler.log_inclusion[word as usize];
                    self.sampled_weights[(tile.start + at) * width..][..width]
                        .copy_from_slice(share.weights.get(word as usize, 1));
                }
            }
            let weights = share.tile_weights(&tile, &self.sampled_weights, width);
            let logits = &mut self.logits[tile.start * examples..tile.end * examples];
            let first = share.range.start + tile.start;
            questions.tally_tile(first, weights, bias, logits, &mut self.tallies);
        }
        Ok(())
    }

    /// Sets `feature_gradients`, and moves the share's rows.
    pub fn backward(
        &mut self,
        share: &mut Share,
        questions: Questions,
        log_sums: &[f32],
        rule: &impl Rule,
        control: &Control,
    ) -> Result<()> {
        let (examples, width) = questions.features.shape();
        let of_features = &mut self.feature_gradients[..examples * width];
        of_features.fill(0.0);
        for tile in share.tiles() {
            control.check()?;
            // The loss's gradient by the logits is the chances, less 1 at the target.
            let errors = &mut self.logits[tile.start * examples..tile.end * examples];
            let of_bias = &mut [0.0; TILE][..tile.len()];
            softmax_rows(questions.level, errors, log_sums, of_bias);
            let own = share.range.start + tile.start..share.range.start + tile.end;
            for (example, column) in questions.targets_in(own.clone()) {
                errors[example * tile.len() + column] -= 1.0;
                of_bias[column] -= 1.0;
            }
            let errors = matrix(errors, tile.len());
            let weights = matrix(share.tile_weights(&tile, &self.sampled_weights, width), width);
            multiply(matrix_mut(of_features, width), Accum::Add, errors, weights);
            let of_weights = &mut self.weight_gradients[..tile.len() * width];
            let product = matrix_mut(of_weights, width);
            multiply(product, Accum::Replace, errors.transpose(), questions.features);
            let words = share.candidates.words[own].iter().map(|&word| word as usize);
            share.weights.update(rule, words.clone(), of_weights);
            share.bias.update(rule, words, of_bias);
        }
        Ok(())
    }
}
