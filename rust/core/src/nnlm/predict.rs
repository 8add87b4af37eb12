//! The next word's distribution, and sentences drawn from it.

use super::examples::Batch;
use super::network::Network;
use super::score::tally_and_show;
use crate::Result;
use crate::control::Control;
use crate::random::{derive, mix};
use crate::sampling::normalised;

/// Each word's chance to follow `history`, the rows of a sentence so far. A `temperature` of 0
/// leaves only the likeliest.
pub fn next_word_chances(
    network: Network,
    history: &[u32],
    temperature: f64,
    control: &Control,
) -> Result<Vec<f64>> {
    let mut batch = Batch { contexts: vec![0; network.shape.context_len], targets: vec![0] };
    network.words.fill_context(history, &mut batch.contexts);
    let mut logits = Vec::with_capacity(network.words.keys.len());
    tally_and_show(network, &batch, control, |tile| {
        logits.extend(tile.iter().map(|&y| f64::from(y)))
    })?;
    let highest = logits.iter().copied().fold(f64::MIN, f64::max);
    let temperature = temperature.max(f64::MIN_POSITIVE);
    Ok(normalised(logits.into_iter().map(|y| ((y - highest) / temperature).exp()).collect()))
}

/// The rows that continue `prompt`, up to its sentence's end or `max_words`.
pub fn generate(
    network: Network,
    prompt: &[u32],
    max_words: u64,
    temperature: f64,
    seed: u64,
    control: &Control,
) -> Result<Vec<u32>> {
    let (mut history, key) = (prompt.to_vec(), derive(seed, &[]));
    for draw in 0..max_words {
        let chances = next_word_chances(network, &history, temperature, control)?;
        let mut left = (mix(key, draw) >> 11) as f64 / 2f64.powi(53);
        let drawn = chances.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        match drawn.map(|word| word as u32) {
            Some(word) if word != network.words.end => history.push(word),
            _ => break,
        }
    }
    Ok(history.split_off(prompt.len()))
}
