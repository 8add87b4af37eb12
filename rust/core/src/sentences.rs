//! What trained word vectors say about whole sentences.

use crate::Result;
use crate::control::Control;
use crate::corpus::{BREAK, Corpus};
use crate::huffman::Tree;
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
    fn combine(&self, rows: impl Iterator<Item = u32>, how: Combine, x: &mut [f32]) -> usize {
        let (mut sums, mut count) = (vec![0.0; self.size], 0);
        for row in rows {
            sums.iter_mut().zip(self.row(row)).for_each(|(sum, &value)| *sum += f64::from(value));
            count += 1;
        }
        let divisor = if how == Combine::Mean { count.max(1) as f64 } else { 1.0 };
        x.iter_mut().zip(sums).for_each(|(x, sum)| *x = (sum / divisor) as f32);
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
        (tree, theta): (&Tree, &[f32]),
        settings: &Settings,
        workers: usize,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let rows = rows_of(corpus.keys(), self.keys);
        let [left, right] = settings.window.map(|reach| reach as usize);
        let log_probability = |word, x: &[f32]| {
            tree.log_probability(word, |node| dot(x, &theta[node * self.size..][..self.size]))
        };
        corpus.map_batches(1, workers, control, |batch, totals| {
            let mut x = vec![0.0; self.size];
            for (ids, total) in batch.items().zip(totals) {
                for sentence in ids.split(|&id| id == BREAK) {
                    let words: Vec<u32> = known(sentence, &rows).collect();
                    for (at, &word) in words.iter().enumerate() {
                        control.check()?;
                        let after = words[at + 1..].iter().take(right);
                        let context =
                            words[at.saturating_sub(left)..at].iter().chain(after).copied();
                        if let Architecture::Combined(how) = settings.architecture {
                            if self.combine(context, how, &mut x) > 0 {
                                *total += log_probability(word, &x);
                            }
                        } else {
                            *total += context
                                .map(|row| log_probability(word, self.row(row)))
                                .sum::<f64>();
                        }
                    }
                }
            }
            Ok(())
        })
    }
}

fn known(ids: &[u32], rows: &[u32]) -> impl Iterator<Item = u32> {
    ids.iter().filter_map(|&id| rows.get(id as usize).copied()).filter(|&row| row != NO_ROW)
}

/// Eight running sums, which the compiler can keep in vector lanes.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
