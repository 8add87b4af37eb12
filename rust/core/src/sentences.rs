//! What trained word vectors say about whole sentences.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::Result;
use crate::control::Control;
use crate::corpus::{BREAK, Corpus};
use crate::huffman::{Tree, summed_loss};
use crate::keys::Keys;
use crate::train::{Architecture, Combine, Settings};
use crate::vocabulary::{NO_ROW, rows_of};

/// Word vectors, `size` values a row.
pub struct WordVectors<'a> {
    pub keys: &'a Keys,
    pub values: &'a [f32],
    pub size: usize,
}

impl WordVectors<'_> {
    fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.size..][..self.size]
    }

    /// Sets `x` to the mean or the sum of `rows`, in 64 bits since a sentence may be very long.
    /// With no rows it leaves `x` alone.
    #[inline(always)]
    fn combine(&self, rows: impl Iterator<Item = u32>, how: Combine, x: &mut [f32]) -> usize {
        let mut rows = rows.peekable();
        if rows.peek().is_none() {
            return 0;
        }
        let (mut sums, mut count) = (vec![0.0; self.size], 0);
        for row in rows {
            sums.iter_mut().zip(self.row(row)).for_each(|(sum, &value)| *sum += f64::from(value));
            count += 1;
        }
        let scale = if how == Combine::Mean { 1.0 / count as f64 } else { 1.0 };
        x.iter_mut().zip(sums).for_each(|(x, sum)| *x = (sum * scale) as f32);
        count
    }

    /// The mean of each item's known words' vectors, end to end.
    pub fn means(&self, corpus: &Corpus, workers: usize, control: &Control) -> Result<Vec<f32>> {
        let rows = rows_of(corpus.keys(), self.keys);
        corpus.map_batches(self.size, workers, control, |batch, means| {
            for (ids, mean) in batch.items().zip(means.chunks_mut(self.size)) {
                self.combine(
                    known(ids, &rows).take_while(|_| control.check().is_ok()),
                    Combine::Mean,
                    mean,
                );
            }
            Ok(())
        })
    }

    /// For each item, the sum of log p(word given x) over every x that its full windows give.
    pub fn log_probabilities(
        &self,
        corpus: &Corpus,
        outputs: (&Tree, &[f32]),
        settings: &Settings,
        workers: usize,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let rows = rows_of(corpus.keys(), self.keys);
        corpus.map_batches(1, workers, control, |batch, totals| {
            for (ids, total) in batch.items().zip(totals) {
                for sentence in ids.split(|&id| id == BREAK) {
                    let words: Vec<u32> = known(sentence, &rows).collect();
                    *total += dispatch!(Level::new(), simd => self.log_probability(simd, &words, outputs, settings, control))?;
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn log_probability<S: Simd>(
        &self,
        simd: S,
        words: &[u32],
        (tree, theta): (&Tree, &[f32]),
        settings: &Settings,
        control: &Control,
    ) -> Result<f64> {
        let [left, right] = settings.window.map(|reach| reach as usize);
        let (mut x, mut dots, mut total) = (vec![0.0; self.size], Vec::new(), 0.0);
        for (at, &word) in words.iter().enumerate() {
            control.check()?;
            let after = words[at + 1..].iter().take(right);
            let mut context = words[at.saturating_sub(left)..at].iter().chain(after).copied();
            // CBOW has one x, and skip-gram one for each word of the context.
            while self.next_input(&mut context, settings.architecture, &mut x) {
                dots.clear();
                for node in tree.path(word) {
                    dots.push(dot(
                        simd,
                        &x,
                        &theta[node.row() as usize * self.size..][..self.size],
                    ));
                }
                total -= summed_loss(tree.path(word).iter().copied().zip(dots.iter().copied()));
            }
        }
        Ok(total)
    }

    #[inline(always)]
    fn next_input(
        &self,
        context: impl Iterator<Item = u32>,
        architecture: Architecture,
        x: &mut [f32],
    ) -> bool {
        match architecture {
            Architecture::Combined(how) => self.combine(context, how, x) > 0,
            _ => self.combine(context.take(1), Combine::Sum, x) > 0,
        }
    }
}

fn known(ids: &[u32], rows: &[u32]) -> impl Iterator<Item = u32> {
    ids.iter().filter_map(|&id| rows.get(id as usize).copied()).filter(|&row| row != NO_ROW)
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (a, b) = (a.chunks_exact(S::f32s::LEN), b.chunks_exact(S::f32s::LEN));
    let rest: f32 = a.remainder().iter().zip(b.remainder()).map(|(a, b)| a * b).sum();
    let mut sums = S::f32s::splat(simd, 0.0);
    for (a, b) in a.zip(b) {
        sums = S::f32s::from_slice(simd, a).mul_add(S::f32s::from_slice(simd, b), sums);
    }
    sums.reduce_sum() + rest
}
