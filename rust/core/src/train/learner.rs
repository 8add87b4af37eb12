//! Says, for each position of a passage, which rows are a step's inputs.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::inputs::{Combined, Selection};
use super::outputs::Outputs;
use super::passage::Passage;
use super::shared::View;
use super::step::BLOCK_INPUTS;
use super::{Architecture, Combine, Model, Part, Parts, Tags};
use crate::Result;
use crate::control::{Control, MeanLoss};
use crate::random::{below, mix};

/// A word's rows are asked for this many positions before their use.
const POSITIONS_AHEAD: usize = 4;
const LAST_SEEN_SLOTS: usize = 4096;

/// How to train a passage.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// The rate at the passage's first own position, and its change at each later one.
    pub rate: f32,
    pub slope: f32,
    /// Seeds the windows and the negatives.
    pub key: u64,
}

impl Pace {
    pub fn new(passage: &Passage, rates: Range<f64>, key: u64) -> Self {
        let slope = (rates.end - rates.start) / passage.own.len().max(1) as f64;
        Self { rate: rates.start as f32, slope: slope as f32, key }
    }

    #[inline(always)]
    pub fn rate_at(&self, passage: &Passage, position: usize) -> f32 {
        self.rate + self.slope * (position - passage.own.start) as f32
    }
}

/// One worker's state.
pub struct Learner<'a> {
    model: &'a Model,
    /// The passage's words, and the sentence's tags.
    words: Selection<'a>,
    documents: Selection<'a>,
    words_are_still: bool,
    /// For each position, a place from which no word repeats up to there.
    distinct_from: Vec<u32>,
    combined: Combined,
    outputs: Outputs<'a>,
    group: usize,
    /// The loss is measured where a position's random bits have none of these.
    loss_mask: u32,
}

/// A position, and the places that its window covers.
#[derive(Clone, Copy)]
struct Window {
    start: usize,
    centre: usize,
    end: usize,
    word: u32,
}

impl<'a> Learner<'a> {
    /// It measures the loss at one in `loss_period` positions, a power of two.
    pub fn new(model: &'a Model, views: &'a Parts<View<'a>>, loss_period: u32) -> Result<Self> {
        Ok(Self {
            model,
            words: Selection::new(&views[Part::Words]),
            documents: Selection::new(&views[Part::Documents]),
            words_are_still: views[Part::Words].is_still(),
            distinct_from: Vec::new(),
            combined: Combined::new(views[Part::ThetaNeg].width())?,
            outputs: Outputs::new(model, views),
            group: model.words_a_draw(),
            loss_mask: loss_period - 1,
        })
    }

    pub fn take_loss(&mut self) -> MeanLoss {
        std::mem::take(&mut self.outputs.loss)
    }

    /// Call this for each passage, before [`Self::train`].
    pub fn start(&mut self, passage: &Passage, pace: Pace) {
        self.outputs.start(!pace.key);
        if self.model.settings.has_word_vectors() {
            self.words.select(&passage.words);
        }
        if self.has_skip_gram() {
            // Words that share a slot pass for repeats, which only costs a closer look.
            let (mut after_last_seen, mut from) = ([0; LAST_SEEN_SLOTS], 0);
            self.distinct_from.clear();
            self.distinct_from.extend(passage.words.iter().zip(1..).map(|(&word, after)| {
                from = from.max(std::mem::replace(
                    &mut after_last_seen[word as usize % LAST_SEEN_SLOTS],
                    after,
                ));
                from
            }));
        }
    }

    /// With the word vectors held still, skip-gram would change nothing.
    fn has_skip_gram(&self) -> bool {
        let architecture = self.model.settings.architecture;
        matches!(architecture, Architecture::SkipGram | Architecture::Dbow { words: true })
            && !self.words_are_still
    }

    pub fn train(
        &mut self,
        level: Level,
        passage: &Passage,
        positions: Range<usize>,
        tags: &Tags,
        pace: Pace,
        control: &Control,
    ) -> Result<()> {
        dispatch!(level, simd => self.train_with(simd, passage, positions, tags, pace, control))
    }

    #[inline(always)]
    fn train_with<S: Simd>(
        &mut self,
        simd: S,
        passage: &Passage,
        positions: Range<usize>,
        tags: &Tags,
        pace: Pace,
        control: &Control,
    ) -> Result<()> {
        let (settings, words) = (&self.model.settings, &passage.words[..]);
        let (shrinks, has_skip_gram, [most_left, most_right]) =
            (settings.shrinks_windows(), self.has_skip_gram(), settings.window);
        let first = passage.sentences.partition_point(|sentence| sentence.end <= positions.start);
        for sentence in passage.sentences[first..].iter().take_while(|s| s.start < positions.end) {
            let tag_count = tags.of(sentence.item).len();
            self.documents.select(tags.of(sentence.item));
            let own = sentence.start.max(positions.start)..sentence.end.min(positions.end);
            let mut next_group = own.start;
            for at in own.clone() {
                control.check()?;
                self.words.prefetch(at + most_right as usize + POSITIONS_AHEAD);
                self.outputs
                    .prefetch(words.get(at + POSITIONS_AHEAD + self.group..).unwrap_or(&[]));
                let bits = mix(pace.key, at as u64);
                self.outputs.rate = pace.rate_at(passage, at);
                self.outputs.is_measuring = (bits >> 32) as u32 & self.loss_mask == 0;
                let reach = |most: u32| {
                    (if shrinks { most.min(1 + below(bits as u32, most)) } else { most }) as usize
                };
                let window = Window {
                    start: at.saturating_sub(reach(most_left)).max(sentence.start),
                    centre: at,
                    end: (at + reach(most_right) + 1).min(sentence.end),
                    word: words[at],
                };
                match settings.architecture {
                    Architecture::Combined(Combine::Concatenate) => {
                        self.concatenate(simd, window, tag_count)
                    }
                    Architecture::Combined(how) => self.add_up(simd, window, tag_count, how),
                    Architecture::Dbow { .. } if at == next_group => {
                        next_group = (at + self.group).min(own.end);
                        self.each_tag(simd, &words[at..next_group], tag_count);
                    }
                    _ => {}
                }
                if has_skip_gram {
                    self.skip_gram(simd, window);
                }
            }
        }
        Ok(())
    }

    /// Each context word's vector is an input.
    #[inline(always)]
    fn skip_gram<S: Simd>(&mut self, simd: S, Window { start, centre, end, word }: Window) {
        let sharers =
            if self.model.settings.negative > 0 { self.model.sharers() } else { BLOCK_INPUTS };
        let is_distinct = self.distinct_from[end - 1] as usize <= start;
        // With the centre moved to the window's start, the context is the rest.
        self.words.swap(start, centre);
        let mut done = start + 1;
        while done < end {
            self.outputs.draw(&[word]);
            let shared_until = end.min(done + sharers);
            while done < shared_until {
                // A row twice in a block would make the same correction twice, and bursts diverge.
                let until = if is_distinct {
                    shared_until
                } else {
                    done + self.words.distinct_len(done..shared_until)
                };
                self.outputs.predict(simd, self.words.inputs(done..until), &[word]);
                done = until;
            }
        }
        self.words.swap(start, centre);
    }

    /// Each tag's vector is an input, for a few of the document's words.
    #[inline(always)]
    fn each_tag<S: Simd>(&mut self, simd: S, words: &[u32], tag_count: usize) {
        let (sharers, mut done) = (self.model.sharers(), 0);
        while done < tag_count {
            self.outputs.draw(words);
            self.outputs.predict(
                simd,
                self.documents.inputs(done..tag_count.min(done + sharers)),
                words,
            );
            done += sharers;
        }
    }

    /// The mean or the sum of the context's vectors and the tags' is one input.
    #[inline(always)]
    fn add_up<S: Simd>(
        &mut self,
        simd: S,
        Window { start, centre, end, word }: Window,
        tag_count: usize,
        how: Combine,
    ) {
        let count = end - start - 1 + tag_count;
        if count == 0 {
            return;
        }
        self.outputs.draw(&[word]);
        self.words.swap(start, centre);
        let (documents, context) =
            (self.documents.inputs(0..tag_count), self.words.inputs(start + 1..end));
        let scale = if how == Combine::Mean { 1.0 / count as f32 } else { 1.0 };
        self.combined.gather(simd, 0, [documents, context], scale);
        self.outputs.predict(simd, self.combined.as_input(), &[word]);
        self.combined.scatter(
            simd,
            0,
            [documents, if self.words_are_still { self.words.inputs(0..0) } else { context }],
        );
        self.words.swap(start, centre);
    }

    /// The sum of the tags' vectors, and then each place of the window, fill the slots of one input.
    #[inline(always)]
    fn concatenate<S: Simd>(
        &mut self,
        simd: S,
        Window { start, centre, end, word }: Window,
        tag_count: usize,
    ) {
        let (left, slots) = (self.model.settings.window[0] as usize, self.model.settings.slots());
        let filling = |slot: usize| {
            let place = (centre + slot).checked_sub(left + usize::from(slot <= left));
            let places = place
                .filter(|place| slot > 0 && (start..end).contains(place))
                .map_or(0..0, |at| at..at + 1);
            [
                self.documents.inputs(0..if slot == 0 { tag_count } else { 0 }),
                self.words.inputs(places),
            ]
        };
        self.outputs.draw(&[word]);
        for slot in 0..slots {
            self.combined.gather(simd, slot, filling(slot), 1.0);
        }
        self.outputs.predict(simd, self.combined.as_input(), &[word]);
        for slot in 0..if self.words_are_still { 1 } else { slots } {
            self.combined.scatter(simd, slot, filling(slot));
        }
    }
}
