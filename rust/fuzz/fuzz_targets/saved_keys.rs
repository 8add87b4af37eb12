//! The keys of a damaged .w2v file give an error, or keys that are each found in their own row.
#![no_main]

use w2vrs_core::keys::Keys;

libfuzzer_sys::fuzz_target!(|input: (Vec<u8>, &[u8])| {
    let ends = input.0.iter().map(|&end| if end == u8::MAX { u64::MAX } else { end.into() });
    if let Ok(keys) = Keys::from_parts(input.1, &ends.collect::<Vec<_>>()) {
        assert!(keys.iter().zip(0..).all(|(key, row)| keys.find(key) == Some(row)));
    }
});
