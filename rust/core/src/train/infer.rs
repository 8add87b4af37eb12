//! Vectors for new documents: training, with everything but the document held still.

use fearless_simd::Level;
use xxhash_rust::xxh3::xxh3_64;

use super::learner::{Learner, Pace};
use super::passage::{Passage, Subsampler};
use super::schedule::{rates, span_of};
use super::settings::Purpose;
use super::shared::{SharedMatrix, View};
use super::{Model, Part, Parts, Settings, Source, Tags, Weights};
use crate::Result;
use crate::control::Control;
use crate::corpus::{BREAK, Batch};
use crate::matrix::Matrix;
use crate::random::derive;
use crate::vocabulary::NO_ROW;

/// A vector for each of the source's items, end to end. `schedule` gives the rates, the epochs and
/// the seed. A vector starts from zero, and its draws derive from the document's own words.
pub fn infer(
    model: &Model,
    weights: &Weights,
    source: &Source,
    schedule: &Settings,
    workers: usize,
    control: &Control,
) -> Result<Vec<f32>> {
    let size = model.settings.vector_size;
    source.corpus.map_batches(size, workers, control, |batch, vectors| {
        let mut documents = Matrix::zeros(vectors.len() / size, size)?;
        infer_batch(model, weights, source, schedule, &batch, &mut documents, control)?;
        vectors.copy_from_slice(&documents.into_compact());
        schedule.check_values(vectors)
    })
}

fn infer_batch(
    model: &Model,
    weights: &Weights,
    source: &Source,
    schedule: &Settings,
    batch: &Batch,
    documents: &mut Matrix,
    control: &Control,
) -> Result<()> {
    let mut tags = Tags::default();
    for row in 0..documents.rows() {
        tags.add(row as u32);
        tags.end_document();
    }
    let documents = SharedMatrix::moving(documents, 1);
    let views = Parts::try_from_fn(|part| {
        let still = SharedMatrix::still(&weights[part], model.slots(part));
        View::new(if part == Part::Documents { documents } else { still }, None, &[])
    })?;
    let mut learner = Learner::new(model, &views, 1 << 31)?;
    let (mut passage, mut known) = (Passage::default(), Vec::new());
    let row_of = |id: u32| source.rows.get(id as usize).map_or(BREAK, |&row| row);
    for (item, ids) in (0..).zip(batch.items()) {
        known.clear();
        known.extend(ids.iter().filter(|&&id| row_of(id) != NO_ROW));
        let content =
            xxh3_64(bytemuck::cast_slice(&known.iter().map(|&id| row_of(id)).collect::<Vec<_>>()));
        for epoch in 0..schedule.epochs {
            control.check()?;
            let key = |purpose: Purpose| {
                derive(schedule.seed, &[Purpose::Infer as u64, purpose as u64, content, epoch])
            };
            let subsampler = Subsampler {
                rows: &source.rows,
                keep_bounds: &model.keep_bounds,
                key: key(Purpose::Subsample),
            };
            passage.fill([&[], &known, &[]], 0, item, subsampler);
            // Or a short document of frequent words could stay at zero.
            if passage.words.is_empty() {
                let keep_all = Subsampler { keep_bounds: &[u32::MAX], ..subsampler };
                passage.fill([&[], &known, &[]], 0, item, keep_all);
            }
            let rates = rates(schedule, &span_of(epoch));
            let pace = Pace::new(&passage, rates, key(Purpose::Positions));
            learner.start(&passage, pace);
            learner.train(Level::new(), &passage, passage.own.clone(), &tags, pace, control)?;
        }
    }
    Ok(())
}
