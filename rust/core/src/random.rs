//! Randomness without history: every draw derives from the seed and from where it is used.

use rand::SeedableRng;

pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// Well-spread bits for the `index`th use of `key` (SplitMix64's output function).
#[inline(always)]
pub fn mix(key: u64, index: u64) -> u64 {
    let z = key.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A key of its own for each `place`, such as `[purpose, epoch, block]`.
pub fn derive(seed: u64, place: &[u64]) -> u64 {
    place.iter().fold(mix(0, seed), |key, &index| mix(key, index))
}

pub fn generator(seed: u64, place: &[u64]) -> Generator {
    Generator::seed_from_u64(derive(seed, place))
}

/// Maps 32 random bits onto `0..bound`.
#[inline(always)]
pub fn below(bits: u32, bound: u32) -> u32 {
    ((u64::from(bits) * u64::from(bound)) >> 32) as u32
}
