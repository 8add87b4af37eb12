//! A model's four matrices.

use rand::RngExt;

use super::Model;
use super::settings::Purpose;
use crate::control::Control;
use crate::matrix::Matrix;
use crate::random::generator;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Words,
    Documents,
    ThetaNeg,
    ThetaHs,
}

impl Part {
    pub const ALL: [Self; 4] = [Self::Words, Self::Documents, Self::ThetaNeg, Self::ThetaHs];

    pub fn is_output(self) -> bool {
        matches!(self, Self::ThetaNeg | Self::ThetaHs)
    }
}

/// Something for each [`Part`].
#[derive(Clone, Default)]
pub struct Parts<T>(pub [T; 4]);

impl<T> Parts<T> {
    pub fn try_from_fn(mut make: impl FnMut(Part) -> Result<T>) -> Result<Self> {
        let [a, b, c, d] = Part::ALL;
        Ok(Self([make(a)?, make(b)?, make(c)?, make(d)?]))
    }
}

impl<T> std::ops::Index<Part> for Parts<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, part: Part) -> &T {
        &self.0[part as usize]
    }
}

impl<T> std::ops::IndexMut<Part> for Parts<T> {
    fn index_mut(&mut self, part: Part) -> &mut T {
        &mut self.0[part as usize]
    }
}

/// Every matrix is `vector_size` wide, so a wider θ takes several rows. An unused one has no rows.
pub type Weights = Parts<Matrix>;

impl Weights {
    pub fn zeros(model: &Model) -> Result<Self> {
        Self::try_from_fn(|part| {
            Matrix::zeros(
                model.shares[part].len().saturating_mul(model.slots(part)),
                model.settings.vector_size,
            )
        })
    }

    /// Each part's first rows are `earlier`'s, which have no padding. After those θ is 0, and inputs
    /// are uniform in ±1/`vector_size`, but for documents that will not be trained.
    pub fn start(model: &Model, earlier: &[&[f32]], control: &Control) -> Result<Self> {
        let (mut weights, size) = (Self::zeros(model)?, model.settings.vector_size);
        for part in Part::ALL {
            let (matrix, earlier) =
                (&mut weights[part], earlier.get(part as usize).copied().unwrap_or(&[]));
            if !earlier.len().is_multiple_of(size) || earlier.len() > matrix.rows() * size {
                return Err(Error::Invalid(format!(
                    "the stored {part:?} do not fit the model's shape"
                )));
            }
            let mut earlier = earlier.chunks(size);
            for row in 0..matrix.rows() {
                control.check()?;
                if let Some(values) = earlier.next() {
                    matrix.row_mut(row).copy_from_slice(values);
                } else if part == Part::Words
                    || (part == Part::Documents && model.shares[part][row] > 0.0)
                {
                    let mut random = generator(
                        model.settings.seed,
                        &[Purpose::Start as u64, part as u64, row as u64],
                    );
                    matrix
                        .row_mut(row)
                        .fill_with(|| (2.0 * random.random::<f32>() - 1.0) / size as f32);
                }
            }
        }
        Ok(weights)
    }

    pub fn try_clone(&self) -> Result<Self> {
        Self::try_from_fn(|part| self[part].try_clone())
    }

    /// The matrices without padding, unless they have blown up.
    pub fn into_compact(self, model: &Model) -> Result<Parts<Vec<f32>>> {
        self.0.iter().try_for_each(|matrix| model.settings.check_values(matrix.padded()))?;
        Ok(Parts(self.0.map(Matrix::into_compact)))
    }
}
