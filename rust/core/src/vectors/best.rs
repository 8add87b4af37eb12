//! The highest scores seen so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Keeps the `count` best rows. Of equal scores the lower row wins, and NaN never does.
#[derive(Clone)]
pub struct Best {
    count: usize,
    worst_first: BinaryHeap<Reverse<(i32, Reverse<u32>)>>,
    bar: f32,
}

/// Maps a float's bits to an integer of the same order, and back.
fn ordered(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

fn score_of(rank: i32) -> f32 {
    f32::from_bits(ordered(rank) as u32)
}

impl Best {
    pub fn new(count: usize) -> Self {
        let bar = if count == 0 { f32::INFINITY } else { f32::NEG_INFINITY };
        Self { count, worst_first: BinaryHeap::new(), bar }
    }

    /// The score that a later row has to beat.
    #[inline(always)]
    pub fn bar(&self) -> f32 {
        self.bar
    }

    #[inline(never)]
    pub fn offer(&mut self, row: u32, score: f32) {
        if score.is_nan() {
            return;
        }
        // Adding zero turns -0 into 0.
        let entry = Reverse((ordered((score + 0.0).to_bits() as i32), Reverse(row)));
        if self.worst_first.len() < self.count {
            self.worst_first.push(entry);
        } else if let Some(mut worst) = self.worst_first.peek_mut().filter(|worst| entry < **worst)
        {
            *worst = entry;
        }
        if let Some(Reverse((rank, _))) = self.worst_first.peek()
            && self.worst_first.len() == self.count
        {
            self.bar = score_of(*rank);
        }
    }

    /// Rows and their scores, the best first.
    pub fn into_sorted(self) -> impl Iterator<Item = (u32, f32)> {
        let mut entries = self.worst_first.into_vec();
        entries.sort_unstable();
        entries.into_iter().map(|Reverse((rank, Reverse(row)))| (row, score_of(rank)))
    }

    /// Joins what several threads found for the same queries.
    pub fn merge(mut each: impl Iterator<Item = Vec<Self>>) -> Vec<Self> {
        let mut all = each.next().unwrap_or_default();
        for others in each {
            for (best, other) in all.iter_mut().zip(others) {
                other.into_sorted().for_each(|(row, score)| best.offer(row, score));
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_go_to_the_lower_row_in_any_order() {
        let mut best = Best::new(3);
        for (row, score) in [(9, 0.0), (7, -1.0), (3, f32::NAN), (8, 0.5), (4, -0.0), (6, 0.0)] {
            best.offer(row, score);
        }
        assert_eq!(best.bar(), 0.0);
        assert!(best.into_sorted().eq([(8, 0.5), (4, 0.0), (6, 0.0)]));
    }
}
