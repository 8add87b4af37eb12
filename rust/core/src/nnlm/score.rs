//! Exact log-probabilities of a corpus.

use fearless_simd::Level;
use rayon::prelude::*;

use super::examples::{Batch, Examples};
use super::hidden::{HiddenLayer, features};
use super::kernels::Tally;
use super::network::Network;
use super::output::{Questions, TILE};
use crate::Result;
use crate::control::{Control, MeanLoss, with_pool};
use crate::corpus::Corpus;
use crate::error::try_zeros;

const BLOCKS_AT_ONCE: usize = 32;
/// Enough to pay for reading the output layer, and few enough to stay in the cache with a tile.
const BATCH_SIZE: usize = 384;

pub struct Scores {
    /// The natural-log probability of each item.
    pub items: Vec<f64>,
    /// Over every word and every sentence's end. A blank line is no sentence.
    pub loss: MeanLoss,
}

/// Progress is counted in predictions.
pub fn score(
    network: Network,
    corpus: &Corpus,
    workers: usize,
    control: &Control,
) -> Result<Scores> {
    let Network { words, shape, .. } = network;
    let mut examples = Examples::new(corpus, words, shape.context_len);
    let mut sums: Vec<f64> = try_zeros(corpus.item_count() as usize, 1)?;
    let (mut is_blank, mut loss) = (vec![true; sums.len()], MeanLoss::default());
    let blocks: Vec<usize> = (0..corpus.block_count()).collect();
    with_pool(workers.min((corpus.id_count() as usize).div_ceil(BATCH_SIZE)), || {
        for group in blocks.chunks(BLOCKS_AT_ONCE) {
            control.check()?;
            let mut items = Vec::new();
            examples.load(corpus, group, |item| items.push(item as usize))?;
            let batches = examples.places.par_chunks(BATCH_SIZE).with_max_len(1).map(|places| {
                let mut batch = Batch::default();
                examples.fill(places, &mut batch);
                let tallies = tally(network, &batch, control)?;
                control.advance(places.len() as u64).map(|()| tallies)
            });
            let tallies = batches.collect::<Result<Vec<_>>>()?;
            for (item, tally) in items.into_iter().zip(tallies.into_iter().flatten()) {
                let log_chance = tally.target_log_chance();
                (sums[item], is_blank[item]) = (sums[item] + log_chance, false);
                loss += MeanLoss { sum: -log_chance, terms: 1 };
            }
        }
        Ok(())
    })?;
    if is_blank.contains(&true) {
        let ending =
            Batch { contexts: vec![words.end; shape.context_len], targets: vec![words.end] };
        let of_blank = tally(network, &ending, control)?[0].target_log_chance();
        sums.iter_mut().zip(is_blank).filter(|pair| pair.1).for_each(|(sum, _)| *sum = of_blank);
    }
    Ok(Scores { items: sums, loss })
}

fn tally(network: Network, batch: &Batch, control: &Control) -> Result<Vec<Tally>> {
    tally_and_show(network, batch, control, |_| ())
}

/// Each example's softmax over all words. `show` sees each tile's logits, a row an example.
pub(super) fn tally_and_show(
    network: Network,
    batch: &Batch,
    control: &Control,
    mut show: impl FnMut(&[f32]),
) -> Result<Vec<Tally>> {
    let Network { shape, weights, .. } = network;
    let (level, examples) = (Level::new(), batch.targets.len());
    let mut units = try_zeros(examples, shape.unit_count())?;
    HiddenLayer { level, shape, weights }.forward(&batch.contexts, &mut units);
    let questions = Questions { level, features: features(shape, &units), targets: &batch.targets };
    let (mut logits, mut tallies) = (vec![0.0; examples * TILE], vec![Tally::EMPTY; examples]);
    let tiles = weights.output.chunks(TILE * shape.feature_count());
    for (tile, (weights, bias)) in tiles.zip(weights.output_bias.chunks(TILE)).enumerate() {
        control.check()?;
        let logits = &mut logits[..examples * bias.len()];
        questions.tally_tile(tile * TILE, weights, bias, logits, &mut tallies);
        show(logits);
    }
    Ok(tallies)
}
