//! The lock-free trainer: workers take blocks from a counter, and change the same weights.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::curvature::trust;
use super::learner::{Learner, Pace};
use super::passage::{Passage, Subsampler};
use super::schedule::{
    Assignment, WARM_UP_TOKENS, assign, rates, shuffled_blocks, span_of, workers_fed,
};
use super::settings::Purpose;
use super::shared::{HotRows, SharedMatrix, View};
use super::{Model, Part, Parts, Source, Weights};
use crate::Result;
use crate::control::{Control, MeanLoss, with_pool};
use crate::corpus::BLOCK_LEN;
use crate::random::derive;

const HOT_ROWS: usize = 256;
const POSITIONS_BETWEEN_MERGES: usize = 1024;
/// The loss is measured at about this many positions an epoch, or at all of them.
const LOSS_POSITIONS: f64 = 20_000.0;

/// One epoch's work.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub model: &'a Model,
    pub source: &'a Source,
    /// Which word vectors are held still. Empty if none is.
    pub frozen: &'a [bool],
    /// From 0.
    pub epoch: u64,
    pub workers: usize,
    /// The workers take turns on one thread. They see each other's changes as late as on that
    /// many real cores, which lets a small machine test what a large one would learn.
    pub interleaved: bool,
    pub control: &'a Control,
}

impl Job<'_> {
    pub fn train_epoch(&self, weights: &mut Weights) -> Result<MeanLoss> {
        let (settings, corpus) = (&self.model.settings, &self.source.corpus);
        let rates = rates(settings, &span_of(self.epoch));
        let blocks = assign(corpus, &shuffled_blocks(corpus, settings.seed, self.epoch), rates);
        let workers = self.workers.min(workers_fed(settings, corpus.id_count()));
        let warm_up =
            WARM_UP_TOKENS.saturating_sub(self.epoch.saturating_mul(corpus.id_count())) / BLOCK_LEN;
        let (first, rest) = blocks.split_at(blocks.len().min(warm_up as usize));
        let mut loss = self.train_blocks(weights, first, 1)?;
        loss += self.train_blocks(weights, rest, workers)?;
        settings.check_loss(loss)
    }

    pub(super) fn train_blocks(
        &self,
        weights: &mut Weights,
        blocks: &[Assignment],
        workers: usize,
    ) -> Result<MeanLoss> {
        let (model, workers) = (self.model, workers.min(blocks.len()));
        let hot = (workers > 1).then(|| Parts(Part::ALL.map(|part| model.hot_rows(part))));
        let shared = SharedMatrix::all_moving(model, weights);
        let taken = AtomicUsize::new(0);
        let loss_period = 1 << ((model.positions / LOSS_POSITIONS) as u32).clamp(1, 1024).ilog2();
        let frozen = |part| if part == Part::Words { self.frozen } else { &[] };
        let view = |part| View::new(shared[part], hot.as_ref().map(|hot| &hot[part]), frozen(part));
        // Runs so many of the workers in turn, on one thread.
        let work = |count: usize| {
            let views = (0..count).map(|_| Parts::try_from_fn(view)).collect::<Result<Vec<_>>>()?;
            let new_worker = |views| {
                Ok(Worker {
                    job: self,
                    blocks,
                    taken: &taken,
                    crew: workers as f32,
                    views,
                    learner: Learner::new(model, views, loss_period)?,
                    passage: Passage::default(),
                    buffer: Vec::new(),
                    pace: Pace::default(),
                    position: 0,
                    loss: MeanLoss::default(),
                })
            };
            let mut crew = views.iter().map(new_worker).collect::<Result<Vec<_>>>()?;
            while crew
                .iter_mut()
                .try_fold(false, |more, worker| worker.advance().map(|own| more | own))?
            {
            }
            Ok(crew.iter().map(|worker| worker.loss).sum())
        };
        if workers <= 1 || self.interleaved {
            return work(workers);
        }
        with_pool(workers, || (0..workers).into_par_iter().with_max_len(1).map(|_| work(1)).sum())
    }
}

impl Model {
    fn hot_rows(&self, part: Part) -> HotRows {
        let negatives = if part == Part::ThetaNeg { self.settings.negative as f64 } else { 0.0 };
        let steps = |(row, share): (usize, &f64)| {
            (share + negatives * self.noise.get(row).unwrap_or(&0.0)) * self.steps_a_position(part)
        };
        let steps: Vec<f64> = self.shares[part].iter().enumerate().map(steps).collect();
        // One worker at a time trains a document, so there is nothing to fight over or to damp.
        HotRows::busiest(&steps, if part == Part::Documents { 0 } else { HOT_ROWS })
    }
}

struct Worker<'a> {
    job: &'a Job<'a>,
    blocks: &'a [Assignment],
    taken: &'a AtomicUsize,
    /// How many workers there are.
    crew: f32,
    views: &'a Parts<View<'a>>,
    learner: Learner<'a>,
    passage: Passage,
    buffer: Vec<u32>,
    pace: Pace,
    position: usize,
    loss: MeanLoss,
}

impl Worker<'_> {
    /// Trains some positions, and merges its hot rows. False once no block is left.
    fn advance(&mut self) -> Result<bool> {
        if self.position == self.passage.own.end && !self.take_block()? {
            return Ok(false);
        }
        let Self { job, learner, passage, pace, crew, .. } = self;
        let left = passage.own.end - self.position;
        let count = left.div_ceil(left.div_ceil(POSITIONS_BETWEEN_MERGES).max(1));
        let positions = self.position..self.position + count;
        self.position = positions.end;
        // Over so short a stretch, a curvature of 1 in all directions is near enough.
        let pull = pace.rate_at(passage, positions.start) * count as f32 * *crew;
        let weight = |steps: f32| trust(pull * steps, *crew);
        learner.train(Level::new(), passage, positions, &job.source.tags, *pace, job.control)?;
        for view in &self.views.0 {
            dispatch!(Level::new(), simd => view.merge(simd, weight));
        }
        let loss = learner.take_loss();
        self.loss += loss;
        if !loss.sum.is_finite() {
            return Err(job.model.settings.diverged());
        }
        if self.position == passage.own.end {
            job.control.report_loss(loss);
        }
        Ok(true)
    }

    fn take_block(&mut self) -> Result<bool> {
        let Job { model, source, epoch, control, .. } = *self.job;
        let Some(Assignment { block, rates }) = self.blocks.get(self.taken.fetch_add(1, Relaxed))
        else {
            return Ok(false);
        };
        let settings = &model.settings;
        let key = derive(settings.seed, &[Purpose::Subsample as u64, epoch]);
        let subsampler = Subsampler { rows: &source.rows, keep_bounds: &model.keep_bounds, key };
        self.passage.read_block(source, *block, subsampler, settings.window, &mut self.buffer)?;
        let key = derive(settings.seed, &[Purpose::Positions as u64, epoch, *block as u64]);
        self.pace = Pace::new(&self.passage, rates.clone(), key);
        self.position = self.passage.own.start;
        self.learner.start(&self.passage, self.pace);
        control.advance(source.corpus.block_range(*block).count() as u64)?;
        Ok(true)
    }
}
