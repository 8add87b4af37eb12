//! The spans that may become phrases: two words, and the connectors between them.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::control::Control;
use crate::corpus::{BREAK, Corpus};

/// The ids that a thread takes at a time.
const PIECE_IDS: u64 = 1 << 16;
/// The pieces whose results are held at once.
const ROUND_PIECES: u64 = 32;

/// Calls `visit` with each candidate's start and ids, in order. Neighbours share a word.
#[inline(always)]
pub fn for_each_candidate(
    ids: &[u32],
    is_connector: impl Fn(u32) -> bool,
    mut visit: impl FnMut(usize, &[u32]),
) {
    let mut start = None;
    for (at, &id) in ids.iter().enumerate() {
        if id >= BREAK {
            start = None;
        } else if !is_connector(id)
            && let Some(start) = start.replace(at)
        {
            visit(start, &ids[start..=at]);
        }
    }
}

/// Goes through a corpus a round at a time. `examine` gets each piece's offset and ids, on any
/// thread of the current pool; the ids reach just far enough to end the piece's last candidate.
/// `collect` gets the round's range and its results, in order.
pub fn sweep<T: Send>(
    corpus: &Corpus,
    is_connector: impl Fn(u32) -> bool + Sync,
    control: &Control,
    examine: impl Fn(u64, &[u32]) -> T + Sync,
    mut collect: impl FnMut(Range<u64>, Vec<T>) -> Result<()>,
) -> Result<()> {
    let round_pieces = ROUND_PIECES.max(rayon::current_num_threads().min(128) as u64);
    for round in cut(0..corpus.id_count(), round_pieces * PIECE_IDS) {
        let pieces: Vec<_> = cut(round.clone(), PIECE_IDS).collect();
        let results = pieces.into_par_iter().map_init(Vec::new, |buffer, piece| {
            let start = piece.start;
            Ok(examine(start, read_piece(corpus, piece, &is_connector, buffer)?))
        });
        collect(round.clone(), results.collect::<Result<_>>()?)?;
        control.advance(round.end - round.start)?;
    }
    Ok(())
}

pub fn cut(range: Range<u64>, len: u64) -> impl Iterator<Item = Range<u64>> {
    let end = range.end;
    range.step_by(len as usize).map(move |start| start..end.min(start + len))
}

fn read_piece<'a>(
    corpus: &'a Corpus,
    piece: Range<u64>,
    is_connector: impl Fn(u32) -> bool,
    buffer: &'a mut Vec<u32>,
) -> Result<&'a [u32]> {
    let mut end = piece.end;
    let mut beyond = Vec::new();
    for ahead in cut(piece.end..corpus.id_count(), 256) {
        let ids = corpus.read(ahead.clone(), &mut beyond)?;
        if let Some(at) = ids.iter().position(|&id| id >= BREAK || !is_connector(id)) {
            end = ahead.start + at as u64 + 1;
            break;
        }
        // Only the piece that holds a long run's first word follows the run to its end.
        if ahead.start == piece.end
            && corpus
                .read(piece.clone(), &mut beyond)?
                .iter()
                .all(|&id| id < BREAK && is_connector(id))
        {
            break;
        }
    }
    corpus.read(piece.start..end, buffer)
}
