//! The order of the blocks, the learning rate, and how many workers a corpus can feed.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::Settings;
use super::settings::Purpose;
use crate::corpus::{BLOCK_LEN, Corpus};
use crate::random::generator;

/// Damped merges would starve the first steps, so one worker trains this many tokens alone.
pub const WARM_UP_TOKENS: u64 = 500_000;
/// With fewer tokens for each worker, over all epochs, their merges cost quality.
const TOKENS_A_WORKER: u64 = 1_250_000;
const BLOCKS_A_WORKER: u64 = 4;

/// The most workers that learn as well as one from a corpus of so many ids.
pub fn workers_fed(settings: &Settings, ids: u64) -> usize {
    let fed = ids.saturating_mul(settings.epochs) / TOKENS_A_WORKER;
    fed.min(ids / BLOCK_LEN / BLOCKS_A_WORKER).max(1) as usize
}

pub fn shuffled_blocks(corpus: &Corpus, seed: u64, epoch: u64) -> Vec<usize> {
    let mut blocks: Vec<usize> = (0..corpus.block_count()).collect();
    blocks.shuffle(&mut generator(seed, &[Purpose::Shuffle as u64, epoch]));
    blocks
}

/// The rates at both ends of a `span` of the training, in epochs. The rate falls linearly.
pub fn rates(settings: &Settings, span: &Range<f64>) -> Range<f64> {
    let slope = (settings.min_alpha - settings.alpha) / settings.epochs as f64;
    settings.alpha + slope * span.start..settings.alpha + slope * span.end
}

pub fn mean_rate(settings: &Settings, span: &Range<f64>) -> f64 {
    let Range { start, end } = rates(settings, span);
    start.midpoint(end)
}

pub fn span_of(epoch: u64) -> Range<f64> {
    epoch as f64..epoch as f64 + 1.0
}

/// A block, and the rates at its start and its end.
pub struct Assignment {
    pub block: usize,
    pub rates: Range<f64>,
}

/// Spreads `rates` over `blocks`, by their lengths.
pub fn assign(corpus: &Corpus, blocks: &[usize], rates: Range<f64>) -> Vec<Assignment> {
    let len = |&block: &usize| corpus.block_range(block).count() as f64;
    let slope = (rates.end - rates.start) / blocks.iter().map(len).sum::<f64>();
    let mut rate = rates.start;
    let assignment = |block: &usize| {
        let start = rate;
        rate += slope * len(block);
        Assignment { block: *block, rates: start..rate }
    };
    blocks.iter().map(assignment).collect()
}
