//! Epochs: shuffling, the falling rate, weight decay, and noticing divergence.

use std::sync::Arc;

use fearless_simd::Level;
use rand::seq::SliceRandom;

use super::candidates::{Candidates, Sampler, Sampling};
use super::examples::{Batch, Examples};
use super::network::{Shape, Weights};
use super::optimiser::RmsProp;
use super::step::{Learner, useful_workers};
use super::words::Words;
use crate::control::{Control, MeanLoss, with_pool};
use crate::corpus::Corpus;
use crate::random::{derive, generator};
use crate::vocabulary::Limits;
use crate::{Error, Result};

/// The most blocks whose examples are shuffled together: two million words, in 16 MB.
const BLOCKS_AT_ONCE: usize = 256;
/// Unless it is given, the batch size is the largest that gives an epoch this many steps.
const LEAST_STEPS: u64 = 128;
const LARGEST_BATCH: u64 = 512;
/// Decay is a pass over every weight, which at each step would cost more than a sampled softmax.
const DECAYS_AN_EPOCH: u64 = 32;
/// No sound training comes near a weight of this size.
const BLOWN_UP: f32 = 1e3;

/// What the seed is used for.
const START: u64 = 0;
const SHUFFLE: u64 = 1;
const STEP: u64 = 2;

#[derive(Clone, Copy)]
pub struct Settings {
    pub shape: Shape,
    pub limits: Limits,
    /// `None` for the full softmax.
    pub sampling: Option<Sampling>,
    pub epochs: u64,
    pub batch_size: Option<usize>,
    pub alpha: f32,
    pub dropout: f32,
    /// At the starting rate, weights shrink by exp(−`weight_decay`) an epoch.
    pub weight_decay: f64,
    pub workers: usize,
    pub seed: u64,
}

pub struct Trainer {
    settings: Settings,
    corpus: Arc<Corpus>,
    words: Words,
    counts: Vec<u64>,
    examples: Examples,
    learner: Learner,
    level: Level,
    batch_size: usize,
    epoch_len: u64,
    epochs_done: u64,
    steps_done: u64,
}

impl Trainer {
    pub fn new(corpus: Arc<Corpus>, settings: Settings, control: &Control) -> Result<Self> {
        let Settings { shape, seed, .. } = settings;
        let (words, counts) = Words::count(&corpus, settings.limits, control)?;
        let epoch_len: u64 = counts.iter().sum();
        let batch_size = match settings.batch_size {
            Some(size) => epoch_len.min(size as u64),
            None => (epoch_len / LEAST_STEPS).clamp(1, LARGEST_BATCH),
        } as usize;
        let weights = Weights::start(shape, &counts, derive(seed, &[START]), control)?;
        let sampler = settings.sampling.map(|sampling| Sampler::new(&counts, sampling, batch_size));
        let candidates = Candidates::new(counts.len(), sampler);
        let most = candidates.most(batch_size);
        let (level, workers) =
            (Level::new(), useful_workers(settings.workers, shape, batch_size, most));
        Ok(Self {
            learner: Learner::new(level, shape, weights, candidates, batch_size, workers)?,
            examples: Examples::new(&corpus, &words, shape.context_len),
            settings,
            corpus,
            words,
            counts,
            level,
            batch_size,
            epoch_len,
            epochs_done: 0,
            steps_done: 0,
        })
    }

    pub fn words(&self) -> &Words {
        &self.words
    }

    /// How often each word is predicted in an epoch.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    pub fn copy_weights(&self, control: &Control) -> Result<Weights<Vec<f32>>> {
        self.learner.weights.copy(control)
    }

    pub fn into_weights(self) -> Weights<Vec<f32>> {
        self.learner.weights
    }

    /// Trains the next epoch, and gives its mean loss. Progress is counted in predictions.
    pub fn train_epoch(&mut self, control: &Control) -> Result<f64> {
        with_pool(self.learner.worker_count(), || {
            let loss = self.pass_over_corpus(control)?;
            self.epochs_done += 1;
            // Guessing blindly would lose a third of this.
            let hopeless = 3.0 * (self.counts.len() as f64).ln();
            let is_sound = loss < hopeless && self.learner.weights.are_within(BLOWN_UP);
            if is_sound { Ok(loss) } else { Err(self.diverged()) }
        })
    }

    fn pass_over_corpus(&mut self, control: &Control) -> Result<f64> {
        let Settings { alpha, dropout, weight_decay, epochs, seed, .. } = self.settings;
        let mut random = generator(seed, &[SHUFFLE, self.epochs_done]);
        let mut blocks: Vec<usize> = (0..self.corpus.block_count()).collect();
        let group_len = blocks.len().div_ceil(blocks.len().div_ceil(BLOCKS_AT_ONCE));
        if group_len < blocks.len() {
            blocks.shuffle(&mut random);
        }
        let (mut batch, mut total, mut decay_due) = (Batch::default(), MeanLoss::default(), 0.0);
        let stretch = |done: u64| done * DECAYS_AN_EPOCH / self.epoch_len;
        for group in blocks.chunks(group_len) {
            self.examples.load(&self.corpus, group, |_| ())?;
            self.examples.places.shuffle(&mut random);
            for places in self.examples.places.chunks(self.batch_size) {
                let (done, len) = (total.terms, places.len() as u64);
                let epoch = self.epochs_done as f64 + done as f64 / self.epoch_len as f64;
                let left = 1.0 - epoch / epochs as f64;
                self.steps_done += 1;
                let rule = RmsProp::new(self.level, self.steps_done, alpha * left as f32);
                let key = derive(seed, &[STEP, self.steps_done]);
                self.examples.fill(places, &mut batch);
                let sum = self.learner.step(&batch, dropout, key, &rule, control)?;
                if !sum.is_finite() {
                    return Err(self.diverged());
                }
                decay_due += weight_decay * left * len as f64 / self.epoch_len as f64;
                if decay_due > 0.0 && stretch(done) < stretch(done + len) {
                    self.learner.weights.shrink((-decay_due).exp() as f32, control)?;
                    decay_due = 0.0;
                }
                total += MeanLoss { sum, terms: len };
                control.report_loss(MeanLoss { sum, terms: len });
                control.advance(len)?;
            }
        }
        Ok(total.sum / total.terms as f64)
    }

    fn diverged(&self) -> Error {
        Error::Invalid(format!("training diverged at alpha={:?}; lower alpha", self.settings.alpha))
    }
}
