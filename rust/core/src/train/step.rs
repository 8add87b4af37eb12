//! The one step of every model, on SIMD lanes.
//!
//! For each input x and output θ with label L, g = rate·(L − σ(x·θ)). Then θ += g·x, and x's sink
//! gains g·θ. Within a block of inputs × outputs, all of that is from the values before the block.

use fearless_simd::prelude::*;

use super::inputs::Inputs;
use super::shared::{Row, View, columns};
use crate::control::MeanLoss;
use crate::huffman::{Target, summed_loss};
use crate::simd::times_power_of_two;
#[cfg(target_arch = "x86_64")]
use crate::simd::totals_on_avx2;

pub const BLOCK_INPUTS: usize = 16;
/// Their values and their changes fill AVX2's registers.
pub const BLOCK_OUTPUTS: usize = 6;
/// The lanes that one input's dot products take.
const GROUP: usize = 8;
/// σ is taken as 0 or 1 beyond this.
const CLIP: f32 = 6.0;

/// Steps up to [`BLOCK_INPUTS`] against `targets`, [`BLOCK_OUTPUTS`] at a time, and adds to `loss`
/// if it is given.
#[inline(always)]
pub fn step<S: Simd>(
    simd: S,
    inputs: Inputs,
    outputs: &View,
    targets: &[Target],
    rate: f32,
    loss: Option<&mut MeanLoss>,
) {
    assert!(inputs.width() == outputs.width() && inputs.pairs().len() <= BLOCK_INPUTS);
    // Compiled apart, a lone input's gradients stay in registers.
    if inputs.pairs().len() == 1 {
        blocks::<S, true>(simd, inputs.pairs(), outputs, targets, rate, loss);
    } else {
        blocks::<S, false>(simd, inputs.pairs(), outputs, targets, rate, loss);
    }
}

#[inline(never)]
fn blocks<S: Simd, const LONE: bool>(
    simd: S,
    inputs: &[(Row, Row)],
    outputs: &View,
    targets: &[Target],
    rate: f32,
    mut loss: Option<&mut MeanLoss>,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let lone = [inputs.first().copied().unwrap_or((Row::NONE, Row::NONE))];
            let inputs = if LONE { &lone } else { inputs };
            for targets in targets.chunks(BLOCK_OUTPUTS) {
                let loss = loss.as_deref_mut();
                match targets.len() {
                    1 => block::<S, 1, LONE>(simd, inputs, outputs, targets, rate, loss),
                    2 => block::<S, 2, LONE>(simd, inputs, outputs, targets, rate, loss),
                    3 => block::<S, 3, LONE>(simd, inputs, outputs, targets, rate, loss),
                    4 => block::<S, 4, LONE>(simd, inputs, outputs, targets, rate, loss),
                    5 => block::<S, 5, LONE>(simd, inputs, outputs, targets, rate, loss),
                    _ => {
                        block::<S, BLOCK_OUTPUTS, LONE>(simd, inputs, outputs, targets, rate, loss)
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn block<S: Simd, const K: usize, const LONE: bool>(
    simd: S,
    pairs: &[(Row, Row)],
    outputs: &View,
    targets: &[Target],
    rate: f32,
    loss: Option<&mut MeanLoss>,
) {
    let (width, lanes) = (outputs.width(), S::f32s::LEN);
    let (mut thetas, mut labels) = ([Row::NONE; K], 0);
    for k in 0..K {
        thetas[k] = outputs.row(targets[k].row());
        labels |= u32::from(targets[k].label()) << k;
    }

    // First the dot products, a group of lanes an input; then, in their place, each g.
    let mut scores = [[0.0; GROUP]; BLOCK_INPUTS];
    let mut done = 0;
    // SAFETY: all rows are alive, and `width` long before their padding.
    unsafe {
        while lanes >= GROUP && done + 2 <= pairs.len() {
            dots::<S, K, 2>(simd, &pairs[done..], thetas, width, scores[done..].as_flattened_mut());
            done += 2;
        }
        for done in done..pairs.len() {
            dots::<S, K, 1>(simd, &pairs[done..], thetas, width, scores[done..].as_flattened_mut());
        }
    }
    if let Some(loss) = loss {
        add_loss(loss, &scores[..pairs.len()], targets);
    }
    for column in columns::<S>(pairs.len() * GROUP) {
        let values = &mut scores.as_flattened_mut()[column..][..lanes];
        let bits = S::u32s::from_fn(simd, |lane| 1 << ((column + lane) % GROUP));
        let label =
            (bits & labels).simd_eq(0).select(S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
        ((label - sigmoid(simd, S::f32s::from_slice(simd, values))) * rate).store_slice(values);
    }

    // SAFETY: as above; sinks may be written to, and so may outputs that are not still.
    unsafe {
        if outputs.is_still() {
            update::<S, K, LONE, false>(simd, pairs, thetas, width, &scores);
        } else {
            update::<S, K, LONE, true>(simd, pairs, thetas, width, &scores);
        }
    }
}

/// The dot products of the first `M` inputs with `thetas`.
///
/// # Safety
/// All rows are alive, and `width` long before their padding.
#[inline(always)]
unsafe fn dots<S: Simd, const K: usize, const M: usize>(
    simd: S,
    inputs: &[(Row, Row)],
    thetas: [Row; K],
    width: usize,
    scores: &mut [f32],
) {
    let (inputs, lanes) = (&inputs[..M], S::f32s::LEN);
    let mut sums = [S::f32s::splat(simd, 0.0); 2 * GROUP];
    for column in columns::<S>(width) {
        for k in 0..K {
            for m in 0..M {
                // SAFETY: the caller's promise.
                let (x, theta) =
                    unsafe { (inputs[m].0.load(simd, column), thetas[k].load(simd, column)) };
                sums[m * GROUP + k] = x.mul_add(theta, sums[m * GROUP + k]);
            }
        }
    }
    #[cfg(target_arch = "x86_64")]
    if let (GROUP, Some(avx2)) = (lanes, simd.level().as_avx2()) {
        for m in 0..M {
            let mut group = [[0.0; GROUP]; GROUP];
            for k in 0..K {
                sums[m * GROUP + k].store_slice(&mut group[k]);
            }
            scores[m * GROUP..][..GROUP].copy_from_slice(&totals_on_avx2(avx2, group));
        }
        return;
    }
    // Each pass adds neighbouring lanes and packs two vectors into one, until a lane is a sum.
    fold_pairs::<S, 8>(&mut sums);
    fold_pairs::<S, 4>(&mut sums);
    if lanes >= 8 {
        fold_pairs::<S, 2>(&mut sums);
    }
    if lanes >= 16 {
        fold_pairs::<S, 1>(&mut sums);
    }
    for vector in 0..(M * GROUP).div_ceil(lanes) {
        sums[vector].store_slice(&mut scores[vector * lanes..][..lanes]);
    }
}

#[inline(always)]
fn fold_pairs<S: Simd, const PAIRS: usize>(sums: &mut [S::f32s; 2 * GROUP]) {
    for pair in 0..PAIRS {
        let (even, odd) = sums[2 * pair].deinterleave(sums[2 * pair + 1]);
        sums[pair] = even + odd;
    }
}

#[inline(always)]
fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
    // e⁻ˣ = 2^whole × 2^rest, the last to 4e-6. What this gives beyond the clip is not used.
    let twos = x * -std::f32::consts::LOG2_E;
    let whole = twos.round_ties_even();
    let rest = twos - whole;
    let (low, high) = (rest.mul_add(0.693_121, 1.0), rest.mul_add(0.055_922, 0.240_223_5));
    let power = (rest * rest).mul_add((rest * rest).mul_add(0.009_666_4, high), low);
    let unclipped = one / (one + times_power_of_two::<S>(power, whole));
    x.simd_lt(-CLIP).select(zero, x.simd_gt(CLIP).select(one, unclipped))
}

/// # Safety
/// All rows are alive, and `width` long before their padding. Sinks may be written to, and `thetas` if they `MOVE`.
#[inline(always)]
unsafe fn update<S: Simd, const K: usize, const LONE: bool, const MOVE: bool>(
    simd: S,
    inputs: &[(Row, Row)],
    thetas: [Row; K],
    width: usize,
    gradients: &[[f32; GROUP]; BLOCK_INPUTS],
) {
    let zero = S::f32s::splat(simd, 0.0);
    // Made here, these stay in registers; else they are read again after each store.
    let mut lone_gradients = [zero; K];
    for k in 0..K {
        lone_gradients[k] = S::f32s::splat(simd, gradients[0][k]);
    }
    for column in columns::<S>(width) {
        let (mut values, mut changes, mut x) = ([zero; K], [zero; K], zero);
        // SAFETY: the caller's promise.
        unsafe {
            for k in 0..K {
                values[k] = thetas[k].load(simd, column);
            }
            for ((input, sink), gradients) in inputs.iter().zip(gradients) {
                x = input.load(simd, column);
                // Two short chains of additions end sooner than one long one.
                let mut sums = [sink.load(simd, column), zero];
                for k in 0..K {
                    let g =
                        if LONE { lone_gradients[k] } else { S::f32s::splat(simd, gradients[k]) };
                    sums[k % 2] = values[k].mul_add(g, sums[k % 2]);
                    changes[k] = x.mul_add(g, changes[k]);
                }
                sink.store::<S>(column, sums[0] + sums[1]);
            }
            for k in (0..K).filter(|_| MOVE) {
                // Loaded afresh, since a row that was drawn twice gets both changes.
                let theta = thetas[k].load(simd, column);
                let moved =
                    if LONE { x.mul_add(lone_gradients[k], theta) } else { theta + changes[k] };
                thetas[k].store::<S>(column, moved);
            }
        }
    }
}

#[cold]
fn add_loss(loss: &mut MeanLoss, dots: &[[f32; GROUP]], targets: &[Target]) {
    let pairs = dots.iter().flat_map(|&dots| targets.iter().copied().zip(dots));
    *loss += MeanLoss { sum: summed_loss(pairs), terms: (dots.len() * targets.len()) as u64 };
}
