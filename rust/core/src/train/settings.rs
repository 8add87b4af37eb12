//! What to train, and how.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    Mean,
    Sum,
    /// The document's vector, then a slot for each place in the window.
    Concatenate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Architecture {
    /// CBOW; PV-DM where sentences have tags.
    Combined(Combine),
    SkipGram,
    /// DBOW, with skip-gram beside it if `words`.
    Dbow {
        words: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub architecture: Architecture,
    pub vector_size: usize,
    pub negative: usize,
    pub ns_exponent: f64,
    pub share_negatives: bool,
    /// The reach to the left and to the right.
    pub window: [u32; 2],
    pub shrink_windows: bool,
    /// `None` suits it to the size of the text.
    pub sample: Option<f64>,
    pub alpha: f64,
    pub min_alpha: f64,
    pub epochs: u64,
    pub seed: u64,
}

/// What a stream of random numbers is for, so that no two uses share one.
#[derive(Clone, Copy)]
pub enum Purpose {
    Start,
    Shuffle,
    Subsample,
    Positions,
    Infer,
}

impl Settings {
    pub fn has_word_vectors(&self) -> bool {
        self.architecture != Architecture::Dbow { words: false }
    }

    /// How many vectors wide x and θ are.
    pub fn slots(&self) -> usize {
        match self.architecture {
            Architecture::Combined(Combine::Concatenate) => {
                1 + self.window[0] as usize + self.window[1] as usize
            }
            _ => 1,
        }
    }

    pub fn shrinks_windows(&self) -> bool {
        self.shrink_windows && self.slots() == 1
    }
}
