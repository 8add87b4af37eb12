//! The one error type, and allocation that fails with it.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting or an input that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// A malformed file.
    #[error("{0}")]
    Format(String),
    #[error("{0}")]
    Memory(String),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// `rows × width` zeros, or an error where `vec!` would abort the process.
pub fn try_zeros<T: bytemuck::Zeroable>(rows: usize, width: usize) -> Result<Vec<T>> {
    rows.checked_mul(width).and_then(|len| bytemuck::try_zeroed_vec(len).ok()).ok_or_else(|| {
        let gigabytes = rows as f64 * width as f64 * size_of::<T>() as f64 / 1e9;
        Error::Memory(format!(
            "no memory for a {rows} x {width} array ({gigabytes:.1} GB); use fewer rows or a smaller size"
        ))
    })
}
