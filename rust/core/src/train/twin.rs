//! A slow, readable twin of the learner, written from the formulas, and the tests against it.

use std::sync::Arc;

use super::learner::{Learner, Pace};
use super::passage::{Passage, Subsampler};
use super::shared::{SharedMatrix, View};
use super::step::{BLOCK_INPUTS, BLOCK_OUTPUTS};
use super::{Architecture, Combine, Model, Part, Parts, Settings, Tags, Weights};
use crate::control::Control;
use crate::corpus::END;
use crate::huffman::Tree;
use crate::random::{below, mix};
use crate::sampling::BATCH;
use crate::simd::levels;

type Vector = Vec<f64>;
/// An output's row, and its label.
type Output = (usize, f64);

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(to: &mut [f64], scale: f64, vector: &[f64]) {
    to.iter_mut().zip(vector).for_each(|(to, value)| *to += scale * value);
}

fn sigma(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

/// The sum of −log σ(±x·θ) over a block's pairs.
fn block_loss(xs: &[Vector], thetas: &[Vector], outputs: &[Output]) -> f64 {
    let loss = |x, &(row, label): &Output| -sigma((2.0 * label - 1.0) * dot(x, &thetas[row])).ln();
    xs.iter().flat_map(|x| outputs.iter().map(move |output| loss(x, output))).sum()
}

/// One block: moves the outputs, and gives each x's gradient.
fn block_step(xs: &[Vector], thetas: &mut [Vector], outputs: &[Output], rate: f64) -> Vec<Vector> {
    let before = thetas.to_vec();
    let mut gradients = vec![vec![0.0; xs[0].len()]; xs.len()];
    for (x, gradient) in xs.iter().zip(&mut gradients) {
        for &(row, label) in outputs {
            let z = dot(x, &before[row]);
            let clipped = if z.abs() > 6.0 { f64::from(z > 0.0) } else { sigma(z) };
            let g = rate * (label - clipped);
            add(&mut thetas[row], g, x);
            add(gradient, g, &before[row]);
        }
    }
    gradients
}

struct Twin<'a> {
    model: &'a Model,
    rows: Parts<Vec<Vector>>,
    key: u64,
    draws: u64,
    rate: f64,
    loss: f64,
}

impl Twin<'_> {
    /// The blocks of outputs for some words that share one draw, each with its weight.
    fn outputs(&mut self, words: &[u32]) -> Vec<(Part, Vec<Output>, f64)> {
        let mut lists = Vec::new();
        if let Some(tree) = &self.model.tree {
            for &word in words {
                let path = tree
                    .path(word)
                    .iter()
                    .map(|node| (node.row() as usize, f64::from(node.label())));
                lists.push((Part::ThetaHs, path.collect(), 1.0));
            }
        }
        let draws = self.draws..self.draws + self.model.settings.negative as u64;
        self.draws = draws.end;
        let drawn = draws.clone().map(|draw| {
            let batch = self.model.negatives.draw_batch(mix(!self.key, draw / BATCH as u64));
            batch[draw as usize % BATCH]
        });
        let negatives: Vec<Output> =
            drawn.filter(|w| !words.contains(w)).map(|w| (w as usize, 0.0)).collect();
        let positives: Vec<Output> = words.iter().map(|&word| (word as usize, 1.0)).collect();
        match words.len() {
            _ if draws.is_empty() => {}
            1 => lists.push((Part::ThetaNeg, [positives, negatives].concat(), 1.0)),
            sharers => lists.extend([
                (Part::ThetaNeg, positives, 1.0),
                (Part::ThetaNeg, negatives, sharers as f64),
            ]),
        }
        let blocks = lists.iter().flat_map(|(part, list, weight)| {
            list.chunks(BLOCK_OUTPUTS).map(|block| (*part, block.to_vec(), *weight))
        });
        blocks.collect()
    }

    fn step(
        &mut self,
        xs: &[Vector],
        (part, outputs, weight): &(Part, Vec<Output>, f64),
    ) -> Vec<Vector> {
        self.loss += weight * block_loss(xs, &self.rows[*part], outputs);
        block_step(xs, &mut self.rows[*part], outputs, self.rate * weight)
    }

    /// Each of `inputs` is an x.
    fn each(&mut self, part: Part, inputs: &[u32], words: &[u32], sharers: usize) {
        for sharing in inputs.chunks(sharers) {
            let mut blocks: Vec<Vec<usize>> = vec![Vec::new()];
            for &row in sharing {
                if blocks.last().unwrap().contains(&(row as usize)) {
                    blocks.push(Vec::new());
                }
                blocks.last_mut().unwrap().push(row as usize);
            }
            let all_outputs = self.outputs(words);
            for (rows, outputs) in
                blocks.iter().flat_map(|rows| all_outputs.iter().map(move |o| (rows, o)))
            {
                let xs: Vec<Vector> =
                    rows.iter().map(|&row| self.rows[part][row].clone()).collect();
                for (&row, gradient) in rows.iter().zip(self.step(&xs, outputs)) {
                    add(&mut self.rows[part][row], 1.0, &gradient);
                }
            }
        }
    }

    /// `inputs`, each a part, a row and a slot, make one x.
    fn combined(&mut self, inputs: &[(Part, u32, usize)], how: Combine, word: u32) {
        let size = self.model.settings.vector_size;
        let mut x = vec![0.0; size * self.model.settings.slots()];
        let mut total = x.clone();
        let scale = if how == Combine::Mean { 1.0 / inputs.len() as f64 } else { 1.0 };
        for &(part, row, slot) in inputs {
            add(&mut x[slot * size..], scale, &self.rows[part][row as usize]);
        }
        for outputs in self.outputs(&[word]) {
            add(&mut total, 1.0, &self.step(&[x.clone()], &outputs)[0]);
        }
        for &(part, row, slot) in inputs {
            add(&mut self.rows[part][row as usize], 1.0, &total[slot * size..]);
        }
    }

    fn sentence(&mut self, words: &[u32], offset: usize, tags: &[u32], pace: Pace) {
        let settings = self.model.settings.clone();
        let (sharers, group) = (self.model.sharers(), self.model.words_a_draw());
        for (at, &word) in words.iter().enumerate() {
            self.rate = f64::from(pace.rate) + f64::from(pace.slope) * (offset + at) as f64;
            let drawn =
                |most: u32| most.min(1 + below(mix(self.key, (offset + at) as u64) as u32, most));
            let [left, right] = if settings.shrinks_windows() {
                settings.window.map(drawn)
            } else {
                settings.window
            };
            let is_near =
                |&i: &usize| i != at && at <= i + left as usize && i <= at + right as usize;
            let near: Vec<usize> = (0..words.len()).filter(is_near).collect();
            if let Architecture::Combined(how) = settings.architecture {
                let slot = |i: usize| {
                    if how == Combine::Concatenate {
                        i + left as usize + usize::from(i < at) - at
                    } else {
                        0
                    }
                };
                let documents = tags.iter().map(|&tag| (Part::Documents, tag, 0));
                let inputs: Vec<_> = documents
                    .chain(near.iter().map(|&i| (Part::Words, words[i], slot(i))))
                    .collect();
                if !inputs.is_empty() {
                    self.combined(&inputs, how, word);
                }
                continue;
            }
            if at % group == 0 {
                self.each(Part::Documents, tags, &words[at..words.len().min(at + group)], sharers);
            }
            if settings.has_word_vectors() {
                // The window's first word stands in the centre's place.
                let mut context: Vec<u32> = near.iter().map(|&i| words[i]).collect();
                let before = near.partition_point(|&i| i < at);
                context[..before].rotate_left(before.min(1));
                let sharers = if settings.negative > 0 { sharers } else { BLOCK_INPUTS };
                self.each(Part::Words, &context, &[word], sharers);
            }
        }
    }
}

pub fn settings() -> Settings {
    Settings {
        architecture: Architecture::SkipGram,
        vector_size: 7,
        negative: 5,
        ns_exponent: 0.75,
        share_negatives: true,
        window: [4, 3],
        shrink_windows: true,
        sample: Some(0.0),
        alpha: 0.05,
        min_alpha: 0.01,
        epochs: 1,
        seed: 1,
    }
}

/// Uniform in ±1.
fn noise(key: u64, index: usize) -> f64 {
    (mix(key, index as u64) >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

fn as_vectors(model: &Model, weights: &Weights) -> Parts<Vec<Vector>> {
    Parts(Part::ALL.map(|part| {
        let values: Vec<f64> = (0..weights[part].rows())
            .flat_map(|row| weights[part].row(row))
            .map(|&v| v.into())
            .collect();
        values.chunks(model.settings.vector_size * model.slots(part)).map(<[f64]>::to_vec).collect()
    }))
}

fn assert_twins_agree(settings: Settings, hs: bool, has_tags: bool) {
    const WORDS: usize = 40;
    let counts: Vec<u64> = (1..=WORDS as u64).map(|rank| 4000 / (rank * rank)).collect();
    let tree = hs.then(|| Arc::new(Tree::huffman(&counts)));
    let tag_counts = if has_tags { &[1, 1, 1][..] } else { &[] };
    let mut model = Model::new(settings.clone(), tree, &counts, &counts, tag_counts, 1).unwrap();
    if settings.share_negatives {
        model.most_sharers = BLOCK_INPUTS;
    }
    // Few distinct words, so that they repeat within windows.
    let word = |at: u64| (mix(5, at) % 6 * (mix(6, at) % 8)) as u32;
    let sentences: [Vec<u32>; 3] =
        [(0..23).map(word).collect(), vec![39], (30..39).map(word).collect()];
    let mut tags = Tags::default();
    for rows in [&[2][..], &[0], &[1, 0]].into_iter().filter(|_| has_tags) {
        rows.iter().for_each(|&row| tags.add(row));
        tags.end_document();
    }
    let mut start = Weights::zeros(&model).unwrap();
    // Large enough for some dot products to pass the clip.
    let spread = 2.2 / ((settings.vector_size * settings.slots()) as f64).powf(0.25);
    for part in Part::ALL {
        for row in 0..start[part].rows() {
            let key = mix(part as u64, row as u64);
            (0..)
                .zip(start[part].row_mut(row))
                .for_each(|(at, value)| *value = (spread * noise(key, at)) as f32);
        }
    }
    let (mut passage, rows) = (Passage::default(), Vec::from_iter(0..WORDS as u32));
    let subsampler = Subsampler { rows: &rows, keep_bounds: &model.keep_bounds, key: 0 };
    passage.fill([&[], &sentences.join(&END), &[]], 0, 0, subsampler);
    let pace = Pace::new(&passage, 0.002..0.001, 11);

    let before = as_vectors(&model, &start);
    let mut twin =
        Twin { model: &model, rows: before.clone(), key: pace.key, draws: 0, rate: 0.0, loss: 0.0 };
    for (words, sentence) in sentences.iter().zip(&passage.sentences) {
        twin.sentence(words, sentence.start, tags.of(sentence.item), pace);
    }
    assert_ne!(twin.rows.0, before.0);

    for level in levels() {
        let mut weights = start.try_clone().unwrap();
        let shared = SharedMatrix::all_moving(&model, &mut weights);
        let views = Parts::try_from_fn(|part| View::new(shared[part], None, &[])).unwrap();
        let mut learner = Learner::new(&model, &views, 1).unwrap();
        learner.start(&passage, pace);
        learner
            .train(level, &passage, passage.own.clone(), &tags, pace, &Control::default())
            .unwrap();
        let loss = learner.take_loss().sum;
        let case = format!("{level:?}, hs {hs}, {settings:?}");
        assert!((loss / twin.loss - 1.0).abs() < 1e-4, "loss {loss} for {}: {case}", twin.loss);
        let ours = as_vectors(&model, &weights).0.concat().concat();
        let worst = ours
            .iter()
            .zip(twin.rows.0.concat().concat())
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f64::max);
        assert!(
            worst < 1e-5 && ours.iter().all(|value| value.is_finite()),
            "off by {worst}: {case}"
        );
    }
}

#[test]
fn every_level_agrees_in_the_four_modes() {
    for architecture in [Architecture::SkipGram, Architecture::Combined(Combine::Mean)] {
        for vector_size in [1, 7, 100, 301] {
            for (hs, negative) in [(true, 0), (true, 3), (false, 1), (false, 5), (false, 25)] {
                assert_twins_agree(
                    Settings { architecture, vector_size, negative, ..settings() },
                    hs,
                    false,
                );
            }
        }
        for negative in 1..=25 {
            assert_twins_agree(Settings { architecture, negative, ..settings() }, false, false);
        }
    }
}

#[test]
fn every_level_agrees_on_odd_windows_and_fresh_negatives() {
    for architecture in [Architecture::SkipGram, Architecture::Combined(Combine::Sum)] {
        for (window, shrink_windows) in [([0, 2], true), ([1, 0], false), ([1 << 31; 2], false)] {
            for share_negatives in [true, false] {
                let settings = Settings {
                    architecture,
                    window,
                    shrink_windows,
                    share_negatives,
                    ..settings()
                };
                assert_twins_agree(settings.clone(), false, false);
                assert_twins_agree(Settings { negative: 0, ..settings }, true, false);
            }
        }
    }
}

#[test]
fn every_level_agrees_on_paragraph_vectors() {
    let combined = [Combine::Mean, Combine::Sum, Combine::Concatenate].map(Architecture::Combined);
    for architecture in
        combined.into_iter().chain([true, false].map(|words| Architecture::Dbow { words }))
    {
        for (vector_size, share_negatives) in [(7, true), (100, true), (17, false)] {
            for (hs, negative) in [(true, 0), (false, 5), (true, 9)] {
                let settings =
                    Settings { architecture, vector_size, negative, share_negatives, ..settings() };
                assert_twins_agree(settings, hs, true);
            }
        }
    }
}

#[test]
fn the_step_follows_the_loss_s_gradient() {
    let vectors = |key, rows| -> Vec<Vector> {
        (0..rows).map(|row| (0..5).map(|at| noise(key, row * 5 + at)).collect()).collect()
    };
    let (xs, thetas) = (vectors(1, 3), vectors(2, 4));
    let outputs = [(0, 1.0), (2, 0.0), (3, 0.0), (2, 0.0)];
    let mut moved = thetas.clone();
    let gradients = block_step(&xs, &mut moved, &outputs, 1.0);
    let slope = |of_x: bool, row: usize, at: usize| {
        let [up, down] = [1e-6, -1e-6].map(|nudge| {
            let (mut xs, mut thetas) = (xs.clone(), thetas.clone());
            (if of_x { &mut xs } else { &mut thetas })[row][at] += nudge;
            block_loss(&xs, &thetas, &outputs)
        });
        (up - down) / 2e-6
    };
    for at in 0..5 {
        (0..3).for_each(|row| assert!((gradients[row][at] + slope(true, row, at)).abs() < 1e-7));
        (0..4).for_each(|row| {
            assert!((moved[row][at] - thetas[row][at] + slope(false, row, at)).abs() < 1e-7)
        });
    }
}
