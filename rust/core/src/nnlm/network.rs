//! The network's sizes and weights.

use rayon::prelude::*;

use super::words::Words;
use crate::control::Control;
use crate::error::try_zeros;
use crate::random::{derive, mix};
use crate::{Error, Result};

/// Passes over all the weights go in parts of this length, between which they can stop.
const PART_LEN: usize = 1 << 16;
const FIRST_VECTOR_BOUND: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Shape {
    /// The words that a prediction looks back on.
    pub context_len: usize,
    pub vector_size: usize,
    pub hidden_size: usize,
    pub direct: bool,
}

impl Shape {
    /// The length of x.
    pub fn input_size(self) -> usize {
        self.context_len * self.vector_size
    }

    /// The length of an example's units: z, then x.
    pub fn unit_count(self) -> usize {
        self.hidden_size + self.input_size()
    }

    /// How many of those units the output layer reads.
    pub fn feature_count(self) -> usize {
        if self.direct { self.unit_count() } else { self.hidden_size }
    }

    /// Each array's rows and columns.
    pub fn sizes(self, words: usize) -> Weights<(usize, usize)> {
        Weights {
            vectors: (words, self.vector_size),
            hidden: (self.hidden_size, self.input_size()),
            hidden_bias: (self.hidden_size, 1),
            output: (words, self.feature_count()),
            output_bias: (words, 1),
        }
    }
}

/// Something for each of the network's row-major arrays.
#[derive(Clone, Copy)]
pub struct Weights<T> {
    pub vectors: T,
    pub hidden: T,
    pub hidden_bias: T,
    pub output: T,
    pub output_bias: T,
}

impl<T> From<[T; 5]> for Weights<T> {
    fn from([vectors, hidden, hidden_bias, output, output_bias]: [T; 5]) -> Self {
        Self { vectors, hidden, hidden_bias, output, output_bias }
    }
}

impl<T> Weights<T> {
    pub fn into_array(self) -> [T; 5] {
        [self.vectors, self.hidden, self.hidden_bias, self.output, self.output_bias]
    }

    pub fn each(&self) -> [&T; 5] {
        [&self.vectors, &self.hidden, &self.hidden_bias, &self.output, &self.output_bias]
    }

    pub fn try_map<'a, U, E>(
        &'a self,
        convert: impl FnMut(&'a T) -> std::result::Result<U, E>,
    ) -> std::result::Result<Weights<U>, E> {
        let [a, b, c, d, e] = self.each().map(convert);
        Ok([a?, b?, c?, d?, e?].into())
    }
}

impl Weights<Vec<f32>> {
    /// A network that predicts each word by its frequency alone.
    pub(super) fn start(
        shape: Shape,
        counts: &[u64],
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let sizes = shape.sizes(counts.len());
        let mut weights = sizes.try_map(|&(rows, width)| try_zeros::<f32>(rows, width))?;
        let hidden_bound = (shape.input_size() as f32).sqrt().recip();
        fill_uniform(&mut weights.vectors, FIRST_VECTOR_BOUND, derive(seed, &[0]), control)?;
        fill_uniform(&mut weights.hidden, hidden_bound, derive(seed, &[1]), control)?;
        let total = counts.iter().sum::<u64>() as f64;
        for (bias, &count) in weights.output_bias.iter_mut().zip(counts) {
            *bias = (count.max(1) as f64 / total).ln() as f32;
        }
        Ok(weights)
    }

    pub(super) fn view(&self) -> Weights<&[f32]> {
        self.each().map(Vec::as_slice).into()
    }

    /// Scales all but the biases.
    pub(super) fn shrink(&mut self, factor: f32, control: &Control) -> Result<()> {
        [&mut self.vectors, &mut self.hidden, &mut self.output].into_iter().try_for_each(|array| {
            array.par_chunks_mut(PART_LEN).try_for_each(|part| {
                part.iter_mut().for_each(|weight| *weight *= factor);
                control.check()
            })
        })
    }

    /// False for NaN too.
    pub(super) fn are_within(&self, bound: f32) -> bool {
        let within = |part: &[f32]| part.iter().fold(true, |all, w| all & (w.abs() <= bound));
        self.each().iter().all(|array| array.par_chunks(PART_LEN).all(within))
    }

    pub(super) fn copy(&self, control: &Control) -> Result<Self> {
        self.try_map(|array| {
            let mut copy = try_zeros(array.len(), 1)?;
            for (to, from) in copy.chunks_mut(PART_LEN).zip(array.chunks(PART_LEN)) {
                control.check()?;
                to.copy_from_slice(from);
            }
            Ok(copy)
        })
    }
}

pub(super) fn fill_uniform(
    values: &mut [f32],
    bound: f32,
    key: u64,
    control: &Control,
) -> Result<()> {
    for (first, part) in (0..).step_by(PART_LEN).zip(values.chunks_mut(PART_LEN)) {
        control.check()?;
        for (index, value) in (first..).zip(part) {
            *value = mix(key, index) as i32 as f32 * (bound / i32::MAX as f32);
        }
    }
    Ok(())
}

/// A trained model, on arrays that someone else owns.
#[derive(Clone, Copy)]
pub struct Network<'a> {
    pub(super) words: &'a Words,
    pub(super) shape: Shape,
    pub(super) weights: Weights<&'a [f32]>,
}

impl<'a> Network<'a> {
    pub fn new(words: &'a Words, shape: Shape, weights: Weights<&'a [f32]>) -> Result<Self> {
        let sizes = shape.sizes(words.keys.len()).into_array();
        for ((rows, width), array) in sizes.into_iter().zip(weights.each()) {
            if array.is_empty() || rows.checked_mul(width) != Some(array.len()) {
                return Err(Error::Format(format!(
                    "a {rows} x {width} array of the language model has {} values; train it again",
                    array.len()
                )));
            }
        }
        Ok(Self { words, shape, weights })
    }
}
