use super::*;
use crate::control::with_pool;
use crate::nnlm::candidates::{Sampler, Sampling};
use crate::nnlm::network::fill_uniform;
use crate::nnlm::output::TILE;

/// Plain gradient descent at this rate.
struct Descent(f32);

impl Rule for Descent {
    fn apply(&self, row: &mut [f32], _: &mut Moment, gradient: &[f32]) {
        row.iter_mut().zip(gradient).for_each(|(weight, slope)| *weight -= self.0 * slope);
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    words: usize,
    direct: bool,
    is_sampled: bool,
    dropout: f32,
    workers: usize,
}

impl Case {
    fn shape(self) -> Shape {
        Shape { context_len: 2, vector_size: 3, hidden_size: 4, direct: self.direct }
    }

    fn random_weights(self) -> [Vec<f32>; 5] {
        self.shape().sizes(self.words).into_array().map(|(rows, width)| {
            let mut array = vec![0.0; rows * width];
            fill_uniform(&mut array, 0.8, mix(rows as u64, width as u64), &Control::default())
                .unwrap();
            array
        })
    }

    /// The loss at `weights`, and the weights less their gradient.
    fn step(self, weights: &[Vec<f32>; 5]) -> (f64, [Vec<f32>; 5]) {
        let last = self.words as u32 - 1;
        let contexts = vec![0, 0, 0, 3, 3, last, 1, 2, last, 3];
        let batch = Batch { contexts, targets: vec![3, last, 1, 3, last / 2] };
        let counts: Vec<u64> = (1..=self.words as u64).map(|rank| 900 / rank).collect();
        let sampling = Sampling { draws: 4, exponent: 0.75 };
        let sampler = self.is_sampled.then(|| Sampler::new(&counts, sampling, 5));
        let (candidates, weights) = (Candidates::new(self.words, sampler), weights.clone().into());
        let mut learner =
            Learner::new(Level::new(), self.shape(), weights, candidates, 8, self.workers).unwrap();
        let loss = learner.step(&batch, self.dropout, 5, &Descent(1.0), &Control::default());
        (loss.unwrap(), learner.weights.into_array())
    }

    fn check_gradients(self) {
        const NUDGE: f32 = 0.01;
        let mut weights = self.random_weights();
        let (_, stepped) = self.step(&weights);
        for (array, stepped) in stepped.iter().enumerate() {
            let mut steepest = 0f64;
            for (index, &after) in stepped.iter().enumerate() {
                let before = weights[array][index];
                let [above, below] = [NUDGE, -NUDGE].map(|nudge| {
                    weights[array][index] = before + nudge;
                    self.step(&weights).0
                });
                weights[array][index] = before;
                let slope = (above - below) / f64::from(2.0 * NUDGE);
                let error = (slope - f64::from(before - after)).abs();
                assert!(error < 1e-3, "{self:?}, array {array}, weight {index}: off by {error}");
                steepest = steepest.max(slope.abs());
            }
            assert!(steepest > 0.05, "{self:?}: array {array} has no gradient to check");
        }
    }
}

#[test]
fn finite_differences_confirm_every_gradient() {
    let job = || {
        for bits in 0..16 {
            let [direct, is_sampled, drops, splits] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
            let (dropout, workers) = (if drops { 0.3 } else { 0.0 }, if splits { 3 } else { 1 });
            Case { words: 19, direct, is_sampled, dropout, workers }.check_gradients();
        }
        let words = TILE + 9;
        Case { words, direct: false, is_sampled: false, dropout: 0.0, workers: 1 }
            .check_gradients();
        Ok(())
    };
    with_pool(1, job).unwrap();
}

#[test]
fn any_number_of_workers_takes_the_same_step() {
    for is_sampled in [false, true] {
        let alone = Case { words: 3 * TILE, direct: true, is_sampled, dropout: 0.3, workers: 1 };
        let weights = alone.random_weights();
        let (loss, expected) = alone.step(&weights);
        for workers in [2, 7, 64] {
            let shared = Case { workers, ..alone };
            let (shared_loss, stepped) = with_pool(2, || Ok(shared.step(&weights))).unwrap();
            assert!((loss - shared_loss).abs() < 1e-4);
            let mut pairs = stepped.iter().flatten().zip(expected.iter().flatten());
            assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-4));
        }
    }
}
