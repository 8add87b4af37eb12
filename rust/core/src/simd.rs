//! Vector routines that the kernels share. All are inlined into a function that `dispatch!` chose.

use fearless_simd::prelude::*;

/// eˣ to a relative error of about 2e-7. Below -87 it gives e⁻⁸⁷, never a slow subnormal number.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.max(-87.0).min(88.0);
    let twos = (x * std::f32::consts::LOG2_E).round_ties_even();
    let rest = twos.mul_add(-LN_2_LOW, twos.mul_add(-LN_2_HIGH, x));
    let mut series = S::f32s::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    times_power_of_two::<S>(series, twos)
}

/// `value` × 2^`twos`, for whole `twos` that keep the result normal.
#[inline(always)]
pub fn times_power_of_two<S: Simd>(value: S::f32s, twos: S::f32s) -> S::f32s {
    (value.bitcast::<S::i32s>() + (twos.to_int::<S::i32s>() << 23)).bitcast()
}

/// One over the vector's length, and 0 for a zero vector, so that its cosines are 0.
#[inline(always)]
pub fn inverse_length(vector: &[f32]) -> f32 {
    // In 64 bits, where no square overflows, and in lanes, which the compiler vectorises.
    let square = |&value: &f32| f64::from(value) * f64::from(value);
    let (groups, rest) = vector.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for group in groups {
        sums.iter_mut().zip(group).for_each(|(sum, value)| *sum += square(value));
    }
    let sum = sums.iter().sum::<f64>() + rest.iter().map(square).sum::<f64>();
    if sum == 0.0 { 0.0 } else { (sum.sqrt().recip() as f32).min(f32::MAX) }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Each vector's sum. AVX2 is slow to move lanes between a vector's halves, as the portable
    /// shuffles do at every pass; this does so once.
    #[inline(always)]
    pub fn totals_on_avx2(avx2: Avx2, vectors: [[f32; 8]; 8]) -> [f32; 8] {
        use std::arch::x86_64::{_mm256_add_ps, _mm256_hadd_ps, _mm256_permute2f128_ps};
        let vector = |at: usize| fearless_simd::f32x8::load_array(avx2, vectors[at]).into();
        let pair = |at: usize| _mm256_hadd_ps(vector(at), vector(at + 1));
        let (first, last) = (_mm256_hadd_ps(pair(0), pair(2)), _mm256_hadd_ps(pair(4), pair(6)));
        let low_halves = _mm256_permute2f128_ps::<0x20>(first, last);
        let high_halves = _mm256_permute2f128_ps::<0x31>(first, last);
        fearless_simd::f32x8::simd_from(avx2, _mm256_add_ps(low_halves, high_halves)).to_array()
    }
);

/// Asks for the cache line at `address`, which need not be valid. If it `IS_TO_WRITE`, other cores
/// give it up at once, which saves a second trip.
#[inline(always)]
pub fn prefetch<const IS_TO_WRITE: bool>(address: *const f32) {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    macro_rules! ask {
        ($to_write:literal, $to_read:literal) => {
            // SAFETY: a prefetch never faults, and changes no register.
            unsafe {
                if IS_TO_WRITE {
                    std::arch::asm!($to_write, in(reg) address, options(nostack, readonly, preserves_flags));
                } else {
                    std::arch::asm!($to_read, in(reg) address, options(nostack, readonly, preserves_flags));
                }
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    ask!("prefetchw [{}]", "prefetcht0 [{}]");
    #[cfg(target_arch = "aarch64")]
    ask!("prfm pstl1keep, [{}]", "prfm pldl1keep, [{}]");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Every level that this CPU runs, the best first.
pub fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let all = [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        Some(Level::baseline()),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let all = [Some(best)];
    all.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    fn exp_of<S: Simd>(simd: S, x: f32) -> f32 {
        exp(simd, S::f32s::splat(simd, x))[0]
    }

    #[test]
    fn exp_is_accurate_at_every_level() {
        for level in levels() {
            for x in (-860..870).map(|tenths| tenths as f32 / 10.0) {
                let ratio =
                    f64::from(dispatch!(level, simd => exp_of(simd, x))) / f64::from(x).exp();
                assert!((ratio - 1.0).abs() < 4e-7, "{level:?} at {x}: {ratio}");
            }
        }
    }
}
