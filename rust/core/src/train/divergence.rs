//! Telling when a rate has blown the vectors up.

use super::Settings;
use crate::control::MeanLoss;
use crate::{Error, Result};

/// An untrained model's loss is ln 2. Far above that, the vectors have blown up.
const LARGEST_SOUND_LOSS: f64 = 10.0;
const LARGEST_SOUND_VALUE: f32 = 1e5;

impl Settings {
    pub fn check_loss(&self, loss: MeanLoss) -> Result<MeanLoss> {
        if loss.mean().is_none_or(|mean| mean < LARGEST_SOUND_LOSS) {
            Ok(loss)
        } else {
            Err(self.diverged())
        }
    }

    pub(super) fn check_values(&self, values: &[f32]) -> Result<()> {
        let is_sound =
            values.iter().fold(true, |all, value| all & (value.abs() < LARGEST_SOUND_VALUE));
        if is_sound { Ok(()) } else { Err(self.diverged()) }
    }

    pub(super) fn diverged(&self) -> Error {
        Error::Invalid(format!("training diverged at alpha={:?}; lower alpha", self.alpha as f32))
    }
}
