//! Training in rounds: shards train from the same weights, and their changes are then merged.
//!
//! Nothing here depends on timing, so threads give equal bits, and machines can take the shards.

use std::ops::Range;

use rayon::prelude::*;

use super::curvature::Curvature;
use super::merge::Replicas;
use super::schedule::{
    WARM_UP_TOKENS, assign, mean_rate, rates, shuffled_blocks, span_of, workers_fed,
};
use super::{Architecture, Job, Settings, Weights};
use crate::Result;
use crate::control::{MeanLoss, with_pool};
use crate::corpus::BLOCK_LEN;

/// A whole training takes this × √shards rounds. Fewer cost quality.
const ROUNDS: f64 = 19.0;
/// CBOW loses accuracy on long pieces, so a few shards take more rounds, to make this many.
const LEAST_CBOW_PIECES: f64 = 256.0;
const ROUNDS_AN_EPOCH: u64 = 3;
/// Longer rounds would save little more of the merging.
const MOST_TOKENS_A_PIECE: u64 = 32 << 20;

/// What one shard trains in a round: the `slice`th of `slices` equal parts of its blocks.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub shard: usize,
    pub slice: usize,
    pub slices: usize,
}

#[derive(Clone, Debug)]
pub struct Round {
    /// Each is of another shard.
    pub pieces: Vec<Piece>,
    /// Where the round starts and ends, in epochs from the training's start.
    pub span: Range<f64>,
}

/// An epoch's rounds, for shards that hold so many ids.
pub fn plan_rounds(settings: &Settings, shard_ids: &[u64], epoch: u64) -> Vec<Round> {
    let (ids, largest) =
        (shard_ids.iter().sum::<u64>(), shard_ids.iter().max().map_or(0, |&ids| ids));
    let shards = (0..shard_ids.len()).filter(|&shard| shard_ids[shard] > 0);
    let most_pieces = shards.clone().count().min(workers_fed(settings, ids));
    // The weights go stale faster at a higher rate, so early epochs get more of the rounds.
    let pace = mean_rate(settings, &span_of(epoch)) / settings.alpha.midpoint(settings.min_alpha);
    let mut in_all = ROUNDS * (most_pieces as f64).sqrt();
    if most_pieces > 1 && matches!(settings.architecture, Architecture::Combined(_)) {
        in_all = in_all.max(LEAST_CBOW_PIECES / most_pieces as f64);
    }
    let wanted = in_all * pace / settings.epochs as f64;
    let slices = (wanted.ceil() as u64).max(ROUNDS_AN_EPOCH).max(largest / MOST_TOKENS_A_PIECE);
    let slices = slices.min(largest.div_ceil(BLOCK_LEN)) as usize;
    let (mut rounds, mut done) = (Vec::<Round>::new(), epoch as f64);
    for piece in (0..slices)
        .flat_map(|slice| shards.clone().map(move |shard| Piece { shard, slice, slices }))
    {
        let start = done;
        done += shard_ids[piece.shard] as f64 / slices as f64 / ids as f64;
        // The curvature is taken at a round's start, so no round is longer than all before it.
        let has_room = |round: &&mut Round| {
            let is_warm = round.span.start * ids as f64 >= WARM_UP_TOKENS as f64;
            is_warm && round.pieces.len() < most_pieces && done <= 2.0 * round.span.start
        };
        if let Some(round) = rounds.last_mut().filter(has_room) {
            round.pieces.push(piece);
            round.span.end = done;
        } else {
            rounds.push(Round { pieces: vec![piece], span: start..done });
        }
    }
    rounds
}

impl Job<'_> {
    /// Trains a piece of a shard that is the whole of this job's corpus.
    pub fn train_piece(
        &self,
        weights: &mut Weights,
        span: &Range<f64>,
        piece: Piece,
    ) -> Result<MeanLoss> {
        let blocks = shuffled_blocks(&self.source.corpus, self.model.settings.seed, self.epoch);
        let fed = workers_fed(&self.model.settings, self.source.corpus.id_count());
        self.train_slice(weights, &blocks, span, piece, self.workers.min(fed))
    }

    fn train_slice(
        &self,
        weights: &mut Weights,
        shard: &[usize],
        span: &Range<f64>,
        piece: Piece,
        workers: usize,
    ) -> Result<MeanLoss> {
        let [start, end] =
            [piece.slice, piece.slice + 1].map(|slice| slice * shard.len() / piece.slices);
        let blocks =
            assign(&self.source.corpus, &shard[start..end], rates(&self.model.settings, span));
        self.train_blocks(weights, &blocks, workers)
    }

    /// Trains an epoch as `shards` shards, with a result that the number of workers cannot change.
    pub fn train_epoch_in_rounds(&self, weights: &mut Weights, shards: usize) -> Result<MeanLoss> {
        let (model, corpus) = (self.model, &self.source.corpus);
        let shards = shards.min(workers_fed(&model.settings, corpus.id_count()));
        if shards == 1 {
            return Self { workers: 1, ..*self }.train_epoch(weights);
        }
        let blocks = shuffled_blocks(corpus, model.settings.seed, self.epoch);
        let shard_blocks: Vec<Vec<usize>> = (0..shards)
            .map(|shard| blocks[shard..].iter().step_by(shards).copied().collect())
            .collect();
        let shard_ids = vec![corpus.id_count() / shards as u64; shards];
        let workers = self.workers.min(shards);
        with_pool(workers, || {
            let mut replicas = Replicas::new(model, weights, workers)?;
            let mut loss = MeanLoss::default();
            for Round { pieces, span } in plan_rounds(&model.settings, &shard_ids, self.epoch) {
                let curvatures = Curvature::of_parts(model, weights, &span, pieces.len())?;
                let train = |(replica, piece): (&mut Weights, &Piece)| {
                    self.train_slice(replica, &shard_blocks[piece.shard], &span, *piece, 1)
                };
                let mut turns = pieces.chunks(workers).peekable();
                while let Some(pieces) = turns.next() {
                    let losses = replicas.each.par_iter_mut().zip(pieces).map(train);
                    losses.collect::<Result<Vec<_>>>()?.into_iter().for_each(|piece| loss += piece);
                    replicas.collect(model, weights, turns.peek().is_none().then_some(&curvatures));
                }
            }
            model.settings.check_loss(loss)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::twin::settings;
    use super::*;

    #[test]
    fn rounds_hold_every_piece_once_and_start_small() {
        let settings = Settings { epochs: 5, ..settings() };
        let rounds = plan_rounds(&settings, &[4_000_000, 0, 3_000_000, 5_000_000], 0);
        let pieces: Vec<_> =
            rounds.iter().flat_map(|round| &round.pieces).map(|p| (p.slice, p.shard)).collect();
        assert!(
            pieces.into_iter().eq((0..11).flat_map(|slice| [0, 2, 3].map(|shard| (slice, shard))))
        );
        assert_eq!(rounds[0].pieces.len(), 1);
        assert_eq!(rounds.iter().map(|round| round.pieces.len()).max(), Some(3));
        assert!((rounds.last().unwrap().span.end - 1.0).abs() < 1e-9);
    }
}
