//! Which words are drawn as negatives, and which are subsampled away.

use rand::seq::SliceRandom;

use crate::random::{below, generator, mix};
use crate::simd::prefetch;

/// A batch of draws is this many runs of this many neighbouring slots.
const RUN: usize = 16;
pub const BATCH: usize = RUN * RUN;

/// Each word's chance to be drawn: its count to the power `exponent`, normalised.
pub fn noise_distribution(counts: &[u64], exponent: f64) -> Vec<f64> {
    // Powers of a ratio that is at most 1 cannot overflow, whatever the exponent.
    let counts = counts.iter().map(|&count| count.max(1));
    let likeliest = if exponent < 0.0 { counts.clone().min() } else { counts.clone().max() };
    let unit = likeliest.unwrap_or(1) as f64;
    normalised(counts.map(|count| (count as f64 / unit).powf(exponent)).collect())
}

/// Scales `weights` to sum to 1, unless all are 0.
pub fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}

/// Each word's chance to survive subsampling. A `sample` of 0 keeps all. `None` is 1e-4,
/// or more on a small text, which has no steps to spare.
pub fn keep_chances(counts: &[u64], sample: Option<f64>) -> Vec<f64> {
    let tokens = counts.iter().sum::<u64>() as f64;
    let sample = sample.unwrap_or((100.0 / tokens).max(1e-4));
    let threshold = sample * tokens;
    let chance = |count: f64| (((count / threshold).sqrt() + 1.0) * threshold / count).min(1.0);
    counts.iter().map(|&count| if sample > 0.0 { chance(count as f64) } else { 1.0 }).collect()
}

/// Walker's alias table: draws from a distribution with one look-up, in 8 bytes a word.
pub struct NegativeTable {
    slots: Vec<Slot>,
}

#[derive(Clone, Copy)]
struct Slot {
    /// The slot's own word takes this share of 2³², and `alias` the rest.
    own_share: u32,
    alias: u32,
}

impl NegativeTable {
    /// `chances` sum to 1.
    pub fn new(chances: &[f64]) -> Self {
        let words = 0..chances.len() as u32;
        let mut left: Vec<f64> = chances.iter().map(|p| p * chances.len() as f64).collect();
        let mut slots: Vec<Slot> =
            words.clone().map(|alias| Slot { own_share: 0, alias }).collect();
        let (mut light, mut heavy): (Vec<u32>, Vec<u32>) =
            words.partition(|&w| left[w as usize] < 1.0);
        // Or neighbouring slots would hold the same words, and a run would repeat them.
        light.shuffle(&mut generator(0, &[]));
        heavy.shuffle(&mut generator(1, &[]));
        for donor in heavy {
            while left[donor as usize] >= 1.0 {
                let Some(word) = light.pop() else { return Self { slots } };
                let own = left[word as usize];
                slots[word as usize] =
                    Slot { own_share: (own * 2f64.powi(32)) as u32, alias: donor };
                left[donor as usize] -= 1.0 - own;
            }
            light.push(donor);
        }
        Self { slots }
    }

    /// The word for 64 random bits.
    #[inline(always)]
    pub fn draw(&self, bits: u64) -> u32 {
        self.pick(below((bits >> 32) as u32, self.slots.len() as u32), bits as u32)
    }

    /// The draws for a `key`. Each follows the distribution, and any [`RUN`] in a row are
    /// independent. A run's slots share cache lines, and its words' rows share pages.
    pub fn draw_batch(&self, key: u64) -> [u32; BATCH] {
        let (len, mut drawn) = (self.slots.len() as u32, [0; BATCH]);
        let mut words = self.run_starts(key);
        for (step, drawn) in drawn.chunks_mut(RUN).enumerate() {
            for (run, (word, drawn)) in words.iter_mut().zip(drawn).enumerate() {
                *drawn = self.pick(*word, mix(key, (step * RUN + run) as u64) as u32);
                *word = if *word + 1 == len { 0 } else { *word + 1 };
            }
        }
        drawn
    }

    /// Asks for the slots that [`Self::draw_batch`] will read.
    pub fn prefetch_batch(&self, key: u64) {
        for start in self.run_starts(key) {
            for slot in [0, RUN / 2, RUN - 1] {
                prefetch::<false>(self.slots.as_ptr().wrapping_add(start as usize + slot).cast());
            }
        }
    }

    fn run_starts(&self, key: u64) -> [u32; RUN] {
        std::array::from_fn(|run| below(mix(!key, run as u64) as u32, self.slots.len() as u32))
    }

    #[inline(always)]
    fn pick(&self, word: u32, bits: u32) -> u32 {
        let slot = self.slots[word as usize];
        std::hint::select_unpredictable(bits < slot.own_share, word, slot.alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_fit_the_distribution() {
        const DRAWS: u64 = 4000 * BATCH as u64;
        let counts: Vec<u64> = (1..=101).map(|rank| 50_000 / rank).collect();
        for exponent in [1.0, 0.75, 0.0, -0.5] {
            let table = NegativeTable::new(&noise_distribution(&counts, exponent));
            let total: f64 = counts.iter().map(|&count| (count as f64).powf(exponent)).sum();
            let lone: Vec<_> = (0..DRAWS).map(|draw| table.draw(mix(3, draw))).collect();
            let batches = (0..DRAWS / BATCH as u64).flat_map(|n| table.draw_batch(mix(3, n)));
            for drawn in [lone, batches.collect()] {
                let mut seen = vec![0.0; counts.len()];
                drawn.iter().for_each(|&word| seen[word as usize] += 1.0);
                let expected =
                    counts.iter().map(|&c| DRAWS as f64 * (c as f64).powf(exponent) / total);
                let chi_squared: f64 = expected.zip(seen).map(|(e, s)| (s - e).powi(2) / e).sum();
                // The 99.9th percentile at 100 degrees of freedom.
                assert!(chi_squared < 149.5, "exponent {exponent}: {chi_squared}");
            }
        }
    }

    #[test]
    fn a_batch_repeats_words_no_more_than_lone_draws_do() {
        let counts: Vec<u64> = (1..=5000).map(|rank| 50_000 / rank).collect();
        let table = NegativeTable::new(&noise_distribution(&counts, 0.75));
        let distinct = |drawn: [u32; BATCH]| std::collections::BTreeSet::from(drawn).len();
        let lone = |key| std::array::from_fn(|draw| table.draw(mix(key, draw as u64)));
        let in_batches: usize = (0..100).map(|key| distinct(table.draw_batch(key))).sum();
        let alone: usize = (0..100).map(|key| distinct(lone(key))).sum();
        assert!(in_batches as f64 > 0.98 * alone as f64, "{in_batches} against {alone}");
    }

    #[test]
    fn extreme_exponents_pick_the_extreme_word() {
        assert_eq!(noise_distribution(&[1 << 40, 5], 1e4), [1.0, 0.0]);
        assert_eq!(noise_distribution(&[1 << 40, 5], -1e4), [0.0, 1.0]);
    }

    #[test]
    fn subsampling_follows_the_formula() {
        let chances = keep_chances(&[900, 90, 10], Some(0.01));
        assert!((chances[0] - (90f64.sqrt() + 1.0) / 90.0).abs() < 1e-12);
        assert!((chances[1] - 4.0 / 9.0).abs() < 1e-12);
        assert_eq!(chances[2], 1.0);
        assert_eq!(keep_chances(&[900, 90], Some(0.0)), [1.0, 1.0]);
        for (counts, sample) in [([900, 100], 0.1), ([9_000_000, 5000], 1e-4)] {
            assert_eq!(keep_chances(&counts, None), keep_chances(&counts, Some(sample)));
        }
    }
}
