//! The words that a batch's softmax runs over: all of them, or a sample.
//!
//! A sample is the batch's own targets and some draws from the negative table. If a word gets into
//! it with chance π other than as an example's target, then given the sample, that target is the
//! word with a chance ∝ p(word) / π. So training on logits less ln π leaves the true logits.

use crate::random::mix;
use crate::sampling::{NegativeTable, noise_distribution};

#[derive(Clone, Copy)]
pub struct Sampling {
    pub draws: usize,
    pub exponent: f64,
}

pub struct Sampler {
    draws: usize,
    table: NegativeTable,
    /// Each word's ln π.
    pub log_inclusion: Vec<f32>,
}

impl Sampler {
    pub fn new(counts: &[u64], sampling: Sampling, batch_size: usize) -> Self {
        let noise = noise_distribution(counts, sampling.exponent);
        let total = counts.iter().sum::<u64>() as f64;
        let log_inclusion = counts.iter().zip(&noise).map(|(&count, &drawn)| {
            let log_missed = (batch_size - 1) as f64 * (-(count as f64) / total).ln_1p()
                + sampling.draws as f64 * (-drawn).ln_1p();
            (-log_missed.exp_m1()).ln() as f32
        });
        let log_inclusion = log_inclusion.collect();
        Self { draws: sampling.draws, table: NegativeTable::new(&noise), log_inclusion }
    }
}

pub struct Candidates {
    pub sampler: Option<Sampler>,
    /// Rising.
    pub words: Vec<u32>,
    /// Each example's target, as an index of `words`.
    pub targets: Vec<u32>,
}

impl Candidates {
    pub fn new(word_count: usize, sampler: Option<Sampler>) -> Self {
        Self { sampler, words: (0..word_count as u32).collect(), targets: Vec::new() }
    }

    /// The most words that a batch can have. Ask before the first `choose`.
    pub fn most(&self, batch_size: usize) -> usize {
        let all = self.words.len();
        self.sampler.as_ref().map_or(all, |sampler| all.min(sampler.draws + batch_size))
    }

    pub fn choose(&mut self, targets: &[u32], key: u64) {
        self.targets.clear();
        let Some(sampler) = &self.sampler else { return self.targets.extend(targets) };
        self.words.clear();
        self.words.extend(targets);
        self.words.extend((0..sampler.draws as u64).map(|draw| sampler.table.draw(mix(key, draw))));
        self.words.sort_unstable();
        self.words.dedup();
        let index = |target: &u32| self.words.partition_point(|word| word < target) as u32;
        self.targets.extend(targets.iter().map(index));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_included_as_often_as_the_correction_says() {
        const BATCHES: u64 = 20_000;
        let counts: Vec<u64> = (1..=40).map(|rank| 5000 / rank).collect();
        let text = NegativeTable::new(&noise_distribution(&counts, 1.0));
        let sampler = Sampler::new(&counts, Sampling { draws: 6, exponent: 0.5 }, 5);
        let expected = sampler.log_inclusion.clone();
        let (mut candidates, mut seen) = (Candidates::new(40, Some(sampler)), [0.0; 40]);
        for batch in 0..BATCHES {
            let others = [0, 1, 2, 3].map(|example| text.draw(mix(1, 4 * batch + example)));
            candidates.choose(&others, mix(2, batch));
            candidates.words.iter().for_each(|&word| seen[word as usize] += 1.0);
            let found = candidates.targets.iter().map(|&index| candidates.words[index as usize]);
            assert!(found.eq(others));
        }
        for (seen, expected) in seen.into_iter().zip(expected) {
            assert!((seen / BATCHES as f32 - expected.exp()).abs() < 0.015);
        }
    }
}
