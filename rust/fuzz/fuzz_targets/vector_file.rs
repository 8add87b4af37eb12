//! Any bytes, in blocks of any size, give an error or rows that survive printing and reading.
#![no_main]

use w2vrs_core::control::Control;
use w2vrs_core::vectors::formats::printer::{self, Style};
use w2vrs_core::vectors::formats::{KeyDecoder, Loaded, ReadOptions, Reader};
use w2vrs_core::vectors::rows::Rows;
use w2vrs_core::{Error, Result};

fn read(file: &[u8], binary: Option<bool>, limit: usize, block_bytes: usize) -> Result<Loaded> {
    let decode = Box::new(|key: &[u8]| Ok(String::from_utf8_lossy(key).as_bytes().to_vec()));
    let decoder = KeyDecoder { decode, sees_all: false };
    // A compressed file's size is unknown.
    let size = block_bytes.is_multiple_of(2).then_some(file.len() as u64);
    let mut reader =
        Reader::new(ReadOptions { binary, limit, size, decoder, workers: 1, block_bytes });
    file.chunks(block_bytes).try_for_each(|block| reader.feed(block))?;
    reader.finish()
}

fn assert_same(left: &Loaded, right: &Loaded) {
    assert!(left.keys.iter().eq(right.keys.iter()));
    assert!(left.values.iter().map(|v| v.to_bits()).eq(right.values.iter().map(|v| v.to_bits())));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, block, file @ ..] = input else { return };
    let binary = [None, Some(false), Some(true)][usize::from(choice % 3)];
    let limit = if *choice < 240 { usize::MAX } else { usize::from(choice - 240) };
    let in_blocks = read(file, binary, limit, usize::from(*block) + 1);
    let whole = match read(file, binary, limit, 1 << 20) {
        Ok(whole) => whole,
        Err(error) => return assert!(matches!(error, Error::Format(_)), "{error}"),
    };
    assert!(whole.values.capacity() <= file.len() / 2);
    assert_eq!(whole.values.len(), whole.keys.len() * whole.width);
    if let (Ok(in_blocks), Some(_)) = (in_blocks, binary) {
        assert_same(&whole, &in_blocks);
    }
    let (keys, rows) = (&whole.keys, Rows::new(&whole.values, whole.width).unwrap());
    if printer::check(keys, rows, Style::Text, &Control::default()).is_ok() {
        let mut text = vec![0; printer::most_bytes(keys, whole.width, 0..keys.len())];
        let len = printer::print(keys, rows, 0..keys.len(), Style::Text, &mut text);
        let again = [format!("{} {}\n", keys.len(), whole.width).as_bytes(), &text[..len]].concat();
        assert_same(&whole, &read(&again, None, usize::MAX, 1 << 20).unwrap());
    }
});
