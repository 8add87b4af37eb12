//! One query: a pass over the matrix that takes each row's dot product and length together.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::best::Best;
use super::rows::{Rows, unit};
use super::threads::{ranges, spread, threads_for};
use crate::control::Control;
use crate::simd::{inverse_length, prefetch};
use crate::{Error, Result};

const ROWS_A_TASK: usize = 1024;
/// Rows that are read side by side, from separate stretches of memory.
const STREAMS: usize = 4;
const PREFETCH_AHEAD: usize = 256;
/// Keeps 3CosMul's divisor above zero (Levy and Goldberg 2014), with gensim's value.
const COSMUL_EPSILON: f32 = 1e-6;

pub enum Query {
    /// The cosine with this unit vector.
    Cosine(Vec<f32>),
    /// 3CosMul over unit vectors and their exponents. Those with a negative one divide.
    CosMul(Vec<(Vec<f32>, f32)>),
}

impl Query {
    /// `terms` are the keys' rows and `given` the user's own vectors, each with its weight.
    pub fn new(
        matrix: Rows,
        terms: &[(u32, f32)],
        given: &[(&[f32], f32)],
        is_cosmul: bool,
    ) -> Result<Self> {
        let (rows, weights): (Vec<_>, Vec<_>) = terms.iter().copied().unzip();
        let rows = matrix.only(&rows)?;
        let units = weights.iter().enumerate().map(|(i, &w)| (unit(rows.get(i)).collect(), w));
        let mut parts: Vec<(Vec<f32>, f32)> = units.collect();
        for &(vector, weight) in given {
            matrix.check_width(vector.len())?;
            parts.push((if is_cosmul { unit(vector).collect() } else { vector.into() }, weight));
        }
        if !parts.iter().flat_map(|(vector, w)| vector.iter().chain([w])).all(|v| v.is_finite()) {
            return Err(Error::Invalid("the query holds nan or inf; give finite vectors".into()));
        }
        if is_cosmul {
            return Ok(Self::CosMul(parts));
        }
        let mut sum = vec![0.0; matrix.width()];
        for (vector, weight) in &parts {
            sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += weight * value);
        }
        Ok(Self::Cosine(unit(&sum).collect()))
    }

    fn score(&self, rows: Rows, places: Range<usize>, scores: &mut [f32]) {
        let terms = match self {
            Self::Cosine(vector) => return cosines(Level::new(), rows, places, vector, scores),
            Self::CosMul(terms) => terms,
        };
        let (mut divisors, mut term) = (vec![1.0; scores.len()], vec![0.0; scores.len()]);
        scores.fill(1.0);
        for (vector, exponent) in terms {
            cosines(Level::new(), rows, places.clone(), vector, &mut term);
            let products = if *exponent < 0.0 { &mut divisors[..] } else { &mut *scores };
            for (product, cosine) in products.iter_mut().zip(&term) {
                let shifted = ((1.0 + cosine) / 2.0).abs();
                *product *=
                    if exponent.abs() == 1.0 { shifted } else { shifted.powf(exponent.abs()) };
            }
        }
        scores.iter_mut().zip(divisors).for_each(|(score, by)| *score /= by + COSMUL_EPSILON);
    }

    /// The score of each of `rows`.
    pub fn all_scores(&self, rows: Rows, control: &Control) -> Result<Vec<f32>> {
        let mut scores = vec![0.0; rows.len()];
        let tasks = ranges(rows.len(), ROWS_A_TASK).zip(scores.chunks_mut(ROWS_A_TASK));
        let work = |(): &mut (), (places, scores): (_, &mut [f32])| {
            self.score(rows, places, scores);
            control.check()
        };
        spread(threads_for(rows.byte_count()), tasks, || (), work)?;
        Ok(scores)
    }

    /// The `count` best of `rows` that are not among the sorted `excluded`.
    pub fn best(
        &self,
        rows: Rows,
        count: usize,
        excluded: &[u32],
        control: &Control,
    ) -> Result<Best> {
        let work = |best: &mut Best, places: Range<usize>| {
            let scores = &mut [0.0; ROWS_A_TASK][..places.len()];
            self.score(rows, places.clone(), scores);
            for (place, &mut score) in places.zip(scores) {
                if score > best.bar() && excluded.binary_search(&rows.row(place)).is_err() {
                    best.offer(rows.row(place), score);
                }
            }
            control.check()
        };
        let tasks = ranges(rows.len(), ROWS_A_TASK);
        let found = spread(threads_for(rows.byte_count()), tasks, || Best::new(count), work)?;
        Ok(Best::merge(found.into_iter().map(|best| vec![best])).remove(0))
    }
}

fn cosines(level: Level, rows: Rows, places: Range<usize>, query: &[f32], scores: &mut [f32]) {
    dispatch!(level, simd => cosines_in_lanes(simd, rows, places, query, scores));
}

#[inline(always)]
fn cosines_in_lanes<S: Simd>(
    simd: S,
    rows: Rows,
    places: Range<usize>,
    query: &[f32],
    scores: &mut [f32],
) {
    let (width, lanes) = (rows.width(), S::f32s::LEN);
    let query = &query[..width];
    let Some(last) = width.checked_sub(lanes) else {
        places.zip(scores).for_each(|(place, score)| *score = careful(rows.get(place), query));
        return;
    };
    // The last load overlaps the one before it, and `fresh` blanks the lanes that it repeats.
    let repeated = width.next_multiple_of(lanes) - width;
    let fresh = S::f32s::from_fn(simd, |lane| f32::from(lane >= repeated));
    let (zero, stretch) = (S::f32s::splat(simd, 0.0), scores.len().div_ceil(STREAMS));
    let mut row_squares = [0.0; ROWS_A_TASK];
    for step in 0..stretch {
        let (mut slots, mut vectors) = ([0; STREAMS], [query; STREAMS]);
        for stream in 0..STREAMS {
            slots[stream] = (stream * stretch + step).min(scores.len() - 1);
            vectors[stream] = rows.get(places.start + slots[stream]);
        }
        let (mut dots, mut squares) = ([zero; STREAMS], [zero; STREAMS]);
        let mut start = 0;
        while start < last {
            let along = S::f32s::from_slice(simd, &query[start..start + lanes]);
            for stream in 0..STREAMS {
                prefetch::<false>(vectors[stream].as_ptr().wrapping_add(start + PREFETCH_AHEAD));
                let values = S::f32s::from_slice(simd, &vectors[stream][start..start + lanes]);
                dots[stream] = values.mul_add(along, dots[stream]);
                squares[stream] = values.mul_add(values, squares[stream]);
            }
            start += lanes;
        }
        let along = S::f32s::from_slice(simd, &query[last..]);
        for stream in 0..STREAMS {
            prefetch::<false>(vectors[stream].as_ptr().wrapping_add(last + PREFETCH_AHEAD));
            let values = S::f32s::from_slice(simd, &vectors[stream][last..]) * fresh;
            let dot = values.mul_add(along, dots[stream]).reduce_sum();
            let square = values.mul_add(values, squares[stream]).reduce_sum();
            (scores[slots[stream]], row_squares[slots[stream]]) = (dot, square);
        }
    }
    scores.iter_mut().zip(&row_squares).for_each(|(score, square)| *score /= square.sqrt());
    for ((place, score), square) in places.zip(scores).zip(&row_squares) {
        if !(1e-30..f32::INFINITY).contains(square) {
            *score = careful(rows.get(place), query);
        }
    }
}

/// For rows that are narrow or zero, or whose squares leave the range of a float.
#[inline(never)]
fn careful(vector: &[f32], query: &[f32]) -> f32 {
    let scale = inverse_length(vector);
    vector.iter().zip(query).fold(0.0, |sum, (value, along)| sum + value * scale * along)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn every_level_and_width_gives_the_plain_cosine() {
        for (level, width) in levels().into_iter().flat_map(|l| (1..50).map(move |w| (l, w))) {
            let values: Vec<f32> = (0..7 * width).map(|i| (i as f32 + 1.0).sin()).collect();
            let rows = Rows::new(&values, width).unwrap();
            let (query, mut scores) = (unit(rows.get(0)).collect::<Vec<_>>(), [0.0; 6]);
            cosines(level, rows, 1..7, &query, &mut scores);
            for (place, score) in (1..7).zip(scores) {
                assert!((score - careful(rows.get(place), &query)).abs() < 1e-5, "{level:?}");
            }
        }
    }
}
