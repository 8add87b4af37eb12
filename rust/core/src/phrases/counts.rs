//! Exact counts of a corpus's candidates.
//!
//! One big table would miss the cache at every count. So threads first deal candidates out to
//! shards by hash, and then each shard, which fits the cache, takes its share in one go.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;

use super::candidates::{for_each_candidate, sweep};
use crate::control::Control;
use crate::corpus::Corpus;
use crate::keys::Keys;
use crate::{Error, Result};

const SHARD_BITS: u32 = 8;

/// A candidate's first word, and its tail: the last word's id, or, if connectors come between,
/// the number of the corpus's words plus a row of the shard's `long_tails`.
type Pair = [u32; 2];

#[derive(Default)]
struct Shard {
    counts: HashTable<(Pair, u32)>,
    /// A pair for each time that its count passed 2^32.
    carries: Vec<Pair>,
    long_tails: Keys,
    hasher: RandomState,
}

pub struct Counts {
    shards: Vec<Shard>,
    words: u32,
}

fn packed([first, tail]: Pair) -> u64 {
    u64::from(first) | u64::from(tail) << 32
}

impl Shard {
    #[inline(always)]
    fn add(&mut self, pair: Pair) -> Result<()> {
        let hash = self.hasher.hash_one(packed(pair));
        if let Some((_, count)) = self.counts.find_mut(hash, |entry| entry.0 == pair) {
            *count = count.wrapping_add(1);
            if *count == 0 {
                self.carries.push(pair);
            }
        } else {
            let rehash = |entry: &(Pair, u32)| self.hasher.hash_one(packed(entry.0));
            self.counts.try_reserve(1, rehash).map_err(|_| too_many())?;
            self.counts.insert_unique(hash, (pair, 1), rehash);
        }
        Ok(())
    }

    /// Counts candidates that lie end to end.
    fn add_all(&mut self, mut ids: &[u32], connectors: &[bool]) -> Result<()> {
        while let [first, rest @ ..] = ids {
            let between = rest.iter().take_while(|&&id| connectors[id as usize]).count();
            let (tail, later) = rest.split_at(between + 1);
            let tail = if between == 0 {
                tail[0]
            } else {
                let row = self.long_tails.intern(bytemuck::cast_slice(tail))?;
                row.checked_add(connectors.len() as u32).ok_or_else(too_many)?
            };
            self.add([*first, tail])?;
            ids = later;
        }
        Ok(())
    }

    fn count(&self, pair: Pair, low_bits: u32) -> u64 {
        let carries = self.carries.iter().filter(|&&other| other == pair).count();
        (carries as u64) << 32 | u64::from(low_bits)
    }
}

fn too_many() -> Error {
    Error::Memory("no memory for the corpus's pairs of words; fit on a part of it".into())
}

/// A piece's candidates end to end, grouped by shard, and where each shard's begin.
struct Dealt {
    ids: Vec<u32>,
    starts: Vec<usize>,
}

impl Dealt {
    fn new(ids: &[u32], is_connector: impl Fn(u32) -> bool + Copy) -> Self {
        let shard = |span: &[u32]| {
            let ends = packed([span[0], span[span.len() - 1]]);
            (ends.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHARD_BITS)) as usize
        };
        let mut starts = vec![0; (1 << SHARD_BITS) + 1];
        for_each_candidate(ids, is_connector, |_, span| starts[shard(span)] += span.len());
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut dealt = vec![0; total];
        for_each_candidate(ids, is_connector, |_, span| {
            let start = &mut starts[shard(span)];
            *start -= span.len();
            match *span {
                // A copy of known length is two moves, not a call.
                [first, last] => dealt[*start..][..2].copy_from_slice(&[first, last]),
                _ => dealt[*start..][..span.len()].copy_from_slice(span),
            }
        });
        Self { ids: dealt, starts }
    }

    fn of_shard(&self, shard: usize) -> &[u32] {
        &self.ids[self.starts[shard]..self.starts[shard + 1]]
    }
}

impl Counts {
    /// `connectors` has a flag for each of the corpus's words. Runs on the current pool.
    pub fn of(corpus: &Corpus, connectors: &[bool], control: &Control) -> Result<Self> {
        let mut shards: Vec<_> = (0..1 << SHARD_BITS).map(|_| Shard::default()).collect();
        let is_connector = |id: u32| connectors[id as usize];
        let deal = |_, ids: &[u32]| Dealt::new(ids, is_connector);
        sweep(corpus, is_connector, control, deal, |_, pieces| {
            shards.par_iter_mut().enumerate().try_for_each(|(number, shard)| {
                control.check()?;
                pieces.iter().try_for_each(|each| shard.add_all(each.of_shard(number), connectors))
            })
        })?;
        Ok(Self { shards, words: connectors.len() as u32 })
    }

    pub fn distinct(&self) -> u64 {
        self.shards.iter().map(|shard| shard.counts.len() as u64).sum()
    }

    /// The candidates to which `score(first, last, count)` gives a value, in no fixed order.
    pub fn scored(
        self,
        score: impl Fn(u32, u32, u64) -> Option<f64> + Sync,
        control: &Control,
    ) -> Result<Vec<(Vec<u32>, f64)>> {
        let of_shard = |shard: Shard| {
            control.check()?;
            let (mut found, mut span) = (Vec::new(), Vec::new());
            for &(pair @ [first, tail], low_bits) in &shard.counts {
                span.clear();
                span.push(first);
                match tail.checked_sub(self.words) {
                    Some(row) => span.extend(super::ids_in(shard.long_tails.get(row))),
                    None => span.push(tail),
                }
                let value = score(first, span[span.len() - 1], shard.count(pair, low_bits));
                found.extend(value.map(|value| (span.clone(), value)));
            }
            Ok(found)
        };
        let found: Result<Vec<_>> = self.shards.into_par_iter().map(of_shard).collect();
        Ok(found?.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_64_bit() {
        let mut shard = Shard::default();
        shard.add([0, 1]).unwrap();
        shard.counts.iter_mut().for_each(|entry| entry.1 = u32::MAX);
        shard.add_all(&[0, 1, 0, 1], &[false; 2]).unwrap();
        let counts = Counts { shards: vec![shard], words: 2 };
        let found = counts.scored(|_, _, count| Some(count as f64), &Control::default()).unwrap();
        assert_eq!(found, [(vec![0, 1], 2f64.powi(32) + 1.0)]);
    }
}
