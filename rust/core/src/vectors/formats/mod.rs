//! The files of word2vec, GloVe and fastText: a key and its numbers a row, as text or binary.

mod binary;
mod decimal;
mod dialect;
mod loaded;
pub mod printer;
mod reader;
mod text;

pub use loaded::{KeyDecoder, Loaded};
pub use reader::{ReadOptions, Reader};

/// Bytes of a file or a key, short and safe to print.
fn shown(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(60)]);
    format!("{text:?}{}", if bytes.len() > 60 { "..." } else { "" })
}
