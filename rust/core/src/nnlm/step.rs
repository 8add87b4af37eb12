//! One minibatch on all workers.
//!
//! The hidden layer is split by examples, and the output layer and every update by rows. So no two
//! workers write to one place, and every gradient comes from the weights before the step.

use std::ops::Range;

use fearless_simd::Level;
use rayon::prelude::*;

use super::candidates::Candidates;
use super::examples::Batch;
use super::hidden::{Dropout, HiddenLayer, features};
use super::kernels::{Tally, add};
use super::network::{Shape, Weights};
use super::optimiser::{Moment, Rows, Rule};
use super::output::{OutputWorker, Questions, Share};
use crate::Result;
use crate::control::Control;
use crate::error::try_zeros;
use crate::linalg::{Accum, matrix, matrix_mut, multiply};
use crate::random::mix;

/// A worker with fewer multiplications a step than this would mostly wait for the others.
const LEAST_WORK: usize = 4_000_000;

/// The weights in training, with all the room that a step needs.
pub struct Learner {
    pub weights: Weights<Vec<f32>>,
    moments: Weights<Vec<Moment>>,
    level: Level,
    shape: Shape,
    candidates: Candidates,
    workers: Vec<OutputWorker>,
    /// These three have a row of units an example.
    units: Vec<f32>,
    slopes: Vec<f32>,
    gradients: Vec<f32>,
    hidden_gradients: Vec<f32>,
    /// Each context word above its index in the batch's contexts, sorted.
    uses: Vec<u64>,
}

/// How many of `workers` a step can keep busy.
pub fn useful_workers(workers: usize, shape: Shape, batch_size: usize, candidates: usize) -> usize {
    let each = shape.hidden_size * shape.input_size() + candidates * shape.feature_count();
    (each.saturating_mul(batch_size) / LEAST_WORK).clamp(1, workers.max(1))
}

/// `0..len` in at most `parts` ranges, none empty.
fn ranges(len: usize, parts: usize) -> Vec<Range<usize>> {
    let each = len.div_ceil(parts);
    (0..len).step_by(each).map(|start| start..len.min(start + each)).collect()
}

impl Learner {
    pub fn new(
        level: Level,
        shape: Shape,
        weights: Weights<Vec<f32>>,
        candidates: Candidates,
        batch_size: usize,
        workers: usize,
    ) -> Result<Self> {
        let share = candidates.most(batch_size).div_ceil(workers);
        let is_sampled = candidates.sampler.is_some();
        let worker = |_| OutputWorker::new(share, batch_size, shape.feature_count(), is_sampled);
        let sizes = shape.sizes(weights.output_bias.len());
        Ok(Self {
            moments: sizes.try_map(|&(rows, _)| try_zeros(rows, 1))?,
            workers: (0..workers).map(worker).collect::<Result<_>>()?,
            units: try_zeros(batch_size, shape.unit_count())?,
            slopes: try_zeros(batch_size, shape.unit_count())?,
            gradients: try_zeros(batch_size, shape.unit_count())?,
            hidden_gradients: try_zeros(shape.hidden_size, shape.input_size())?,
            uses: Vec::new(),
            weights,
            level,
            shape,
            candidates,
        })
    }

    pub fn worker_count(&self) -> usize {
        self.workers.len()
    }

    /// Learns from a batch, and gives its summed loss. `key` fixes the dropout and the sample.
    pub fn step(
        &mut self,
        batch: &Batch,
        dropout: f32,
        key: u64,
        rule: &impl Rule,
        control: &Control,
    ) -> Result<f64> {
        let len = batch.targets.len() * self.shape.unit_count();
        for buffer in [&mut self.units, &mut self.slopes, &mut self.gradients] {
            buffer.resize(len, 0.0);
        }
        self.forward_hidden(batch, Dropout { chance: dropout, key: mix(key, 0) }, mix(key, 1));
        let (loss, shares) = self.train_output(rule, control)?;
        self.backward_hidden(shares);
        control.check()?;
        self.update_inner_layers(rule);
        Ok(loss)
    }

    fn examples_a_worker(&self) -> usize {
        (self.units.len() / self.shape.unit_count()).div_ceil(self.workers.len())
    }

    fn forward_hidden(&mut self, batch: &Batch, dropout: Dropout, sample_key: u64) {
        let (shape, examples) = (self.shape, self.examples_a_worker());
        let layer = HiddenLayer { level: self.level, shape, weights: self.weights.view() };
        let parts = (
            batch.contexts.par_chunks(examples * shape.context_len),
            self.units.par_chunks_mut(examples * shape.unit_count()),
            self.slopes.par_chunks_mut(examples * shape.unit_count()),
        );
        let forward = || {
            parts.into_par_iter().enumerate().for_each(|(part, (contexts, units, slopes))| {
                layer.forward_with_dropout(contexts, dropout, part * examples, units, slopes);
            });
        };
        let sort_uses = || {
            self.uses.clear();
            let uses = batch.contexts.iter().zip(0..);
            self.uses.extend(uses.map(|(&word, index)| u64::from(word) << 32 | index));
            self.uses.sort_unstable();
        };
        let choose = || self.candidates.choose(&batch.targets, sample_key);
        rayon::join(forward, || rayon::join(choose, sort_uses));
    }

    /// Gives the loss, and the number of workers that had a share.
    fn train_output(&mut self, rule: &impl Rule, control: &Control) -> Result<(f64, usize)> {
        let candidates = &self.candidates;
        let features = features(self.shape, &self.units);
        let questions = Questions { level: self.level, features, targets: &candidates.targets };
        let ranges = ranges(candidates.words.len(), self.workers.len());
        let starts: Vec<_> = ranges.iter().map(|r| candidates.words[r.start] as usize).collect();
        let weights = Rows::split(&mut self.weights.output, &mut self.moments.output, &starts);
        let bias =
            Rows::split(&mut self.weights.output_bias, &mut self.moments.output_bias, &starts);
        let mut shares: Vec<Share> = (ranges.into_iter().zip(weights).zip(bias))
            .map(|((range, weights), bias)| Share { candidates, range, weights, bias })
            .collect();
        let workers = &mut self.workers[..shares.len()];

        (workers.par_iter_mut().zip(&shares))
            .try_for_each(|(worker, share)| worker.forward(share, questions, control))?;
        let (mut loss, mut log_sums) = (0.0, Vec::with_capacity(features.nrows()));
        for example in 0..features.nrows() {
            let parts = workers.iter().map(|worker| worker.tallies[example]);
            let tally = parts.reduce(Tally::merged).unwrap_or(Tally::EMPTY);
            loss -= tally.target_log_chance();
            log_sums.push(tally.log_sum());
        }
        workers.par_iter_mut().zip(&mut shares).try_for_each(|(worker, share)| {
            worker.backward(share, questions, &log_sums, rule, control)
        })?;
        Ok((loss, shares.len()))
    }

    fn backward_hidden(&mut self, shares: usize) {
        let (shape, examples) = (self.shape, self.examples_a_worker());
        let layer = HiddenLayer { level: self.level, shape, weights: self.weights.view() };
        let len = examples * shape.unit_count();
        let parts = self.gradients.par_chunks_mut(len).zip(self.slopes.par_chunks(len));
        parts.enumerate().for_each(|(part, (gradients, slopes))| {
            let start = part * examples * shape.feature_count();
            let workers = self.workers[..shares].iter();
            let terms: Vec<_> = workers.map(|worker| &worker.feature_gradients[start..]).collect();
            layer.backward(&terms, slopes, gradients);
        });
    }

    fn update_inner_layers(&mut self, rule: &impl Rule) {
        let (shape, workers) = (self.shape, self.workers.len());
        let (weights, moments) = (&mut self.weights, &mut self.moments);
        let (units, gradients) = (&self.units[..], &self.gradients[..]);

        let neurons = ranges(shape.hidden_size, workers);
        let starts: Vec<_> = neurons.iter().map(|range| range.start).collect();
        let hidden_parts = (
            self.hidden_gradients.par_chunks_mut(neurons[0].len() * shape.input_size()),
            Rows::split(&mut weights.hidden, &mut moments.hidden, &starts),
            Rows::split(&mut weights.hidden_bias, &mut moments.hidden_bias, &starts),
            neurons,
        );
        let update_hidden = || {
            hidden_parts.into_par_iter().for_each(
                |(of_weights, mut weights, mut bias, neurons)| {
                    let of_bias = hidden_gradients(shape, &neurons, units, gradients, of_weights);
                    weights.update(rule, neurons.clone(), of_weights);
                    bias.update(rule, neurons, &of_bias);
                },
            );
        };

        let uses = split_between_words(&self.uses, workers);
        let starts: Vec<_> = uses.iter().map(|part| word_of(part[0])).collect();
        let vector_parts = (Rows::split(&mut weights.vectors, &mut moments.vectors, &starts), uses);
        let update_vectors = || {
            vector_parts.into_par_iter().for_each(|(mut vectors, uses)| {
                update_vectors(shape, uses, gradients, &mut vectors, rule);
            });
        };
        rayon::join(update_hidden, update_vectors);
    }
}

/// Sets the gradients of the `neurons`' weights, and gives those of their biases.
fn hidden_gradients(
    shape: Shape,
    neurons: &Range<usize>,
    units: &[f32],
    gradients: &[f32],
    of_weights: &mut [f32],
) -> Vec<f32> {
    let width = shape.unit_count();
    let of_sums = matrix(gradients, width).subcols(neurons.start, neurons.len());
    let inputs = matrix(units, width).subcols(shape.hidden_size, shape.input_size());
    let product = matrix_mut(of_weights, shape.input_size());
    multiply(product, Accum::Replace, of_sums.transpose(), inputs);
    let mut of_bias = vec![0.0; neurons.len()];
    gradients.chunks_exact(width).for_each(|row| add(&mut of_bias, &row[neurons.clone()]));
    of_bias
}

fn word_of(word_use: u64) -> usize {
    (word_use >> 32) as usize
}

/// About equal parts, none empty, with each word's uses in one of them.
fn split_between_words(mut uses: &[u64], parts: usize) -> Vec<&[u64]> {
    let (each, mut split) = (uses.len().div_ceil(parts), Vec::new());
    while let Some(&last) = uses.get(each - 1).or(uses.last()) {
        let (part, rest) = uses.split_at(uses.partition_point(|&u| word_of(u) <= word_of(last)));
        split.push(part);
        uses = rest;
    }
    split
}

/// Moves each word's vector once, by the sum of its uses' gradients.
fn update_vectors(
    shape: Shape,
    uses: &[u64],
    gradients: &[f32],
    vectors: &mut Rows,
    rule: &impl Rule,
) {
    let mut sum = vec![0.0; shape.vector_size];
    for same_word in uses.chunk_by(|&a, &b| word_of(a) == word_of(b)) {
        sum.fill(0.0);
        for index in same_word.iter().map(|&word_use| word_use as u32 as usize) {
            // Each example's x comes after its z.
            let hidden_units = (index / shape.context_len + 1) * shape.hidden_size;
            add(&mut sum, &gradients[hidden_units + index * shape.vector_size..]);
        }
        vectors.update(rule, [word_of(same_word[0])], &sum);
    }
}

#[cfg(test)]
mod tests;
