//! Moving rows against their gradients.
//!
//! The rule is Adam without momentum, with one second moment a row. A row that a batch does not
//! touch would stay where it is, so it is skipped, and its moment fades when it is next touched.

use fearless_simd::{Level, dispatch};

use super::kernels::sum_of_squares;

/// The moment fades by e in this many steps, as at Adam's β₂ = 0.999.
const MEMORY: f32 = 1000.0;
/// Adam's ε, squared, for gradients that are summed over a batch.
const LEAST_MOMENT: f32 = 1e-12;

/// The bits of a row's mean squared gradient, and the step that last touched it.
pub type Moment = [u32; 2];

pub trait Rule: Sync {
    fn apply(&self, row: &mut [f32], moment: &mut Moment, gradient: &[f32]);
}

pub struct RmsProp {
    level: Level,
    step: u32,
    rate: f32,
}

impl RmsProp {
    /// Steps count from 1.
    pub fn new(level: Level, step: u64, rate: f32) -> Self {
        // The moments start at 0, so at first they are too small by this factor.
        let filled = -(-(step as f32) / MEMORY).exp_m1();
        Self { level, step: step as u32, rate: rate * filled.sqrt() }
    }

    /// Counts a mean squared gradient into `moment`, and gives the row's rate.
    #[inline(always)]
    fn row_rate(&self, moment: &mut Moment, mean_square: f32) -> f32 {
        let kept = match self.step.wrapping_sub(moment[1]) {
            1 => 1.0 - 1.0 / MEMORY,
            gap => (-(gap as f32 / MEMORY).min(30.0)).exp(),
        };
        let mean = (f32::from_bits(moment[0]) * kept + mean_square / MEMORY).max(LEAST_MOMENT);
        *moment = [mean.to_bits(), self.step];
        self.rate / mean.sqrt()
    }
}

impl Rule for RmsProp {
    #[inline]
    fn apply(&self, row: &mut [f32], moment: &mut Moment, gradient: &[f32]) {
        if let ([weight], [slope]) = (&mut *row, gradient) {
            *weight -= self.row_rate(moment, slope * slope) * slope;
            return;
        }
        dispatch!(self.level, simd => {
            let rate = self.row_rate(moment, sum_of_squares(simd, gradient) / row.len() as f32);
            row.iter_mut().zip(gradient).for_each(|(weight, slope)| *weight -= rate * slope);
        });
    }
}

/// A range of an array's rows with their moments, which one worker may change.
pub struct Rows<'a> {
    first: usize,
    width: usize,
    values: &'a mut [f32],
    moments: &'a mut [Moment],
}

impl<'a> Rows<'a> {
    /// The rows from each of the rising `starts` up to the next.
    pub fn split(
        mut values: &'a mut [f32],
        mut moments: &'a mut [Moment],
        starts: &[usize],
    ) -> Vec<Self> {
        let width = values.len() / moments.len();
        let cut = |&first: &usize| Self {
            first,
            width,
            values: values.split_off_mut(first * width..).expect("the starts rise"),
            moments: moments.split_off_mut(first..).expect("the starts rise"),
        };
        let mut parts: Vec<Self> = starts.iter().rev().map(cut).collect();
        parts.reverse();
        parts
    }

    /// `count` rows from the array's row `first`.
    pub fn get(&self, first: usize, count: usize) -> &[f32] {
        &self.values[(first - self.first) * self.width..][..count * self.width]
    }

    /// Moves each of the array's `rows` by its row of `gradients`.
    pub fn update(
        &mut self,
        rule: &impl Rule,
        rows: impl IntoIterator<Item = usize>,
        gradients: &[f32],
    ) {
        for (row, gradient) in rows.into_iter().zip(gradients.chunks_exact(self.width)) {
            let own = row - self.first;
            let values = &mut self.values[own * self.width..][..self.width];
            rule.apply(values, &mut self.moments[own], gradient);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_step_has_the_rate_as_its_size() {
        let mut row = [0.0, 0.0];
        RmsProp::new(Level::new(), 1, 0.1).apply(&mut row, &mut [0, 0], &[50.0, -50.0]);
        assert!((row[0] + 0.1).abs() < 1e-4 && (row[1] - 0.1).abs() < 1e-4);
    }

    #[test]
    fn skipping_a_row_equals_giving_it_no_gradient() {
        let (mut lazy, mut eager) = (([1.0; 3], [0, 0]), ([1.0; 3], [0, 0]));
        for step in 1..=1500 {
            let rule = RmsProp::new(Level::new(), step, 0.01);
            let is_touched = [3, 4, 700, 1500].contains(&step);
            let gradient = if is_touched { [0.5, -2.0, 1.0] } else { [0.0; 3] };
            rule.apply(&mut eager.0, &mut eager.1, &gradient);
            if is_touched {
                rule.apply(&mut lazy.0, &mut lazy.1, &gradient);
            }
        }
        assert!(lazy.0.iter().zip(eager.0).all(|(a, b)| (a - b).abs() < 1e-3 && *a != 1.0));
    }
}
