//! Which words are drawn as negatives, and which are subsampled away.

use crate::random::below;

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
        let (mut light, heavy): (Vec<u32>, Vec<u32>) = words.partition(|&w| left[w as usize] < 1.0);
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
        let word = below((bits >> 32) as u32, self.slots.len() as u32);
        let slot = self.slots[word as usize];
        std::hint::select_unpredictable((bits as u32) < slot.own_share, word, slot.alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::mix;

    #[test]
    fn draws_fit_the_distribution() {
        const DRAWS: u64 = 1_000_000;
        let counts: Vec<u64> = (1..=101).map(|rank| 50_000 / rank).collect();
        for exponent in [1.0, 0.75, 0.0, -0.5] {
            let table = NegativeTable::new(&noise_distribution(&counts, exponent));
            let mut seen = vec![0.0; counts.len()];
            (0..DRAWS).for_each(|draw| seen[table.draw(mix(3, draw)) as usize] += 1.0);
            let total: f64 = counts.iter().map(|&count| (count as f64).powf(exponent)).sum();
            let expected = counts.iter().map(|&c| DRAWS as f64 * (c as f64).powf(exponent) / total);
            let chi_squared: f64 = expected.zip(seen).map(|(e, s)| (s - e).powi(2) / e).sum();
            // The 99.9th percentile at 100 degrees of freedom.
            assert!(chi_squared < 149.5, "exponent {exponent}: {chi_squared}");
        }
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
