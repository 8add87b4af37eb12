//! The shortest decimal for floats of the sizes that vectors have, with no branch on the digits.
//!
//! Printing is most of a text save, and within this range it takes only 64-bit integers.

const MAX_DECIMALS: usize = 12;
const POWERS_OF_TEN: [u64; MAX_DECIMALS + 1] = {
    let (mut powers, mut exponent) = ([1; _], 1);
    while exponent <= MAX_DECIMALS {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Sixteen digits, a byte each: three zeros, the units and the decimals. All zero if out of range.
pub type Digits = [[u8; 4]; 4];

/// Each step is a loop of its own, so that the CPU works on several values at once.
#[inline(always)]
pub fn find_digits(values: &[f32], all: &mut [Digits]) {
    for (digits, &value) in all.iter_mut().zip(values) {
        digits.as_flattened_mut()[..8].copy_from_slice(&shortest(value).to_ne_bytes());
    }
    for digits in all.iter_mut() {
        let number: u64 = bytemuck::cast([digits[0], digits[1]]);
        let (high, low) = ((number / 100_000_000) as u32, (number % 100_000_000) as u32);
        *digits = [high / 10_000, high % 10_000, low / 10_000, low % 10_000].map(u32::to_ne_bytes);
    }
    for group in all.as_flattened_mut() {
        // Halves the group twice, dividing by 100 and by 10 through their reciprocals.
        let four = u32::from_ne_bytes(*group);
        let hundreds = (four * 10_486) >> 20;
        let twos = hundreds | (four - 100 * hundreds) << 16;
        let tens = ((twos * 103) >> 10) & 0xf_000f;
        *group = (tens | (twos - 10 * tens) << 8).to_le_bytes();
    }
}

/// The text of the value's magnitude, and its length.
#[inline(always)]
pub fn spell(digits: Digits) -> Option<([u8; 16], usize)> {
    let digits = u128::from_le_bytes(bytemuck::cast(digits));
    let (units, tail) = (digits >> 24 & 0xff, digits >> 32);
    let text = (units | tail << 16) | u128::from_le_bytes(*b"0.00000000000000");
    (digits != 0).then(|| (text.to_le_bytes(), b"0.".len() + (tail | 1).ilog2() as usize / 8 + 1))
}

/// The shortest decimal of the magnitude, times 10¹², if that is from 2⁻¹⁶ to 8. Else 0.
#[inline(always)]
fn shortest(value: f32) -> u64 {
    // The magnitude is mantissa / 2^shift.
    let (fraction, exponent) = (value.to_bits() & 0x7f_ffff, value.to_bits() >> 23 & 0xff);
    let (mantissa, shift) = (u64::from(fraction | 1 << 23), 150u32.wrapping_sub(exponent));
    // Below a power of two the floats lie closer, which the test for `fits` leaves out.
    if !(21..=39).contains(&shift) || fraction == 0 {
        return 0;
    }
    // With this many decimals, floats are 1 to 10 last places apart (1233 / 4096 is log₁₀ 2). So
    // the nearest decimal reads back to this float, and at most one that ends in 0 does.
    let decimals = (shift as usize * 1233 / 4096) + 1;
    let scaled = mantissa * POWERS_OF_TEN[decimals];
    let nearest = (scaled + (1 << (shift - 1))) >> shift;
    let shorter = ((scaled >> shift) + 5) / 10 * 10;
    let fits = (shorter << shift).abs_diff(scaled) * 2 < POWERS_OF_TEN[decimals];
    std::hint::select_unpredictable(fits, shorter, nearest) * POWERS_OF_TEN[MAX_DECIMALS - decimals]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(value: f32) -> Option<([u8; 16], usize)> {
        let mut digits = [Digits::default()];
        find_digits(&[value], &mut digits);
        spell(digits[0])
    }

    fn check_every(step: usize) {
        for bits in (2f32.powi(-16).to_bits()..8f32.to_bits()).step_by(step) {
            let value = f32::from_bits(bits);
            let Some((text, len)) = text_of(value) else {
                assert_eq!(bits << 9, 0);
                continue;
            };
            let text = str::from_utf8(&text[..len]).unwrap();
            assert_eq!(text.parse(), Ok(value));
            // NumPy, and so gensim, reads by way of 64 bits.
            assert_eq!(text.parse::<f64>().unwrap() as f32, value);
            assert_eq!(len, value.to_string().len().max("3.0".len()), "{text}");
        }
    }

    #[test]
    fn decimals_read_back_and_are_as_short_as_can_be() {
        check_every(1009);
        assert_eq!(text_of(-0.1).map(|(text, len)| text[..len].to_vec()), Some(b"0.1".into()));
    }

    #[test]
    #[ignore = "takes a minute in a release build"]
    fn so_do_all_in_the_range() {
        check_every(1);
    }
}
