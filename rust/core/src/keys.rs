//! Distinct keys, numbered in the order in which they were added.
//!
//! A key is bytes: a string's UTF-8, or [`INTEGER_MARK`] and an integer's decimal digits.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Error, Result};

/// No UTF-8 holds this byte, so `7` and `"7"` stay apart.
pub const INTEGER_MARK: u8 = 0xff;

/// Ids are 32-bit, and the highest few mark the ends of sentences.
pub const MAX_KEYS: usize = u32::MAX as usize - 15;

/// Writes the key of an integer into `buffer`.
pub fn integer_key(value: impl itoa::Integer, buffer: &mut Vec<u8>) -> &[u8] {
    buffer.clear();
    buffer.push(INTEGER_MARK);
    buffer.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    buffer
}

/// The digits of an integer key; `None` for a string.
pub fn integer_digits(key: &[u8]) -> Option<&[u8]> {
    key.strip_prefix(&[INTEGER_MARK])
}

/// Holds a key's first bytes, so that most look-ups touch nothing else.
#[derive(Clone, Copy)]
struct Entry {
    head: u64,
    len: u32,
    id: u32,
}

const HEAD: usize = size_of::<u64>();

impl Entry {
    #[inline(always)]
    fn hash<'a>(&self, hasher: &RandomState, key: impl FnOnce() -> &'a [u8]) -> u64 {
        if self.len as usize <= HEAD { hasher.hash_one(self.head) } else { hasher.hash_one(key()) }
    }
}

#[derive(Clone, Default)]
pub struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    table: HashTable<Entry>,
    hasher: RandomState,
}

impl Keys {
    pub fn with_capacity(keys: usize) -> Self {
        Self { table: HashTable::with_capacity(keys), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        &self.bytes[span(&self.ends, id)]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len() as u32).map(|id| self.get(id))
    }

    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<u32> {
        self.find_within(key, 0..key.len())
    }

    /// `find(&text[range])`, but faster: the bytes after the key let its head be one load.
    #[inline(always)]
    pub fn find_within(&self, text: &[u8], range: Range<usize>) -> Option<u32> {
        let head = head(&text[range.start..], range.len());
        let key = &text[range];
        let hash = Entry { head, len: key.len() as u32, id: 0 }.hash(&self.hasher, || key);
        let has_head = |entry: &Entry| entry.head == head && entry.len == key.len() as u32;
        // Apart, the short keys' test is small enough to be inlined.
        let entry = if key.len() <= HEAD {
            self.table.find(hash, has_head)
        } else {
            self.table.find(hash, |entry| has_head(entry) && self.get(entry.id) == key)
        };
        entry.map(|entry| entry.id)
    }

    /// The key's id, which is `len()` from before the call if the key is new.
    #[inline]
    pub fn intern(&mut self, key: &[u8]) -> Result<u32> {
        self.find(key).map_or_else(|| self.append(key), Ok)
    }

    fn append(&mut self, key: &[u8]) -> Result<u32> {
        if self.len() == MAX_KEYS {
            return Err(Error::Invalid(format!("more than {MAX_KEYS} distinct keys")));
        }
        let Self { bytes, ends, table, hasher } = self;
        let entry =
            Entry { head: head(key, key.len()), len: key.len() as u32, id: ends.len() as u32 };
        bytes.extend_from_slice(key);
        ends.push(bytes.len());
        let rehash = |entry: &Entry| entry.hash(hasher, || &bytes[span(ends, entry.id)]);
        table.insert_unique(rehash(&entry), entry, rehash);
        Ok(entry.id)
    }

    /// All keys end to end, and where each one ends: their form in a saved file.
    pub fn to_parts(&self) -> (&[u8], Vec<u64>) {
        (&self.bytes, self.ends.iter().map(|&end| end as u64).collect())
    }

    /// The reverse of [`Self::to_parts`], for parts that may be damaged.
    pub fn from_parts(bytes: &[u8], ends: &[u64]) -> Result<Self> {
        let mut keys = Self::with_capacity(ends.len());
        let mut start = 0;
        for (row, &end) in ends.iter().enumerate() {
            let damaged = || Error::Format(format!("the key of row {row} is damaged"));
            let key = bytes.get(start..end as usize).filter(|key| is_well_formed(key));
            if keys.intern(key.ok_or_else(damaged)?)? as usize != row {
                return Err(damaged());
            }
            start = end as usize;
        }
        Ok(keys)
    }
}

/// Python's strings may hold lone surrogates, which are encoded like any other character.
fn is_well_formed(mut key: &[u8]) -> bool {
    if let Some(number) = integer_digits(key) {
        let digits = number.strip_prefix(b"-").unwrap_or(number);
        return number == b"0"
            || (matches!(digits, [b'1'..=b'9', ..]) && digits.iter().all(u8::is_ascii_digit));
    }
    while let Err(fault) = str::from_utf8(key) {
        let [0xed, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..] = &key[fault.valid_up_to()..] else {
            return false;
        };
        key = rest;
    }
    true
}

#[inline(always)]
fn span(ends: &[usize], id: u32) -> Range<usize> {
    let id = id as usize;
    id.checked_sub(1).map_or(0, |previous| ends[previous])..ends[id]
}

/// The first `len` bytes of `text`, eight at most, as a number.
#[inline(always)]
fn head(text: &[u8], len: usize) -> u64 {
    match text.first_chunk() {
        Some(&bytes) if len > 0 => {
            u64::from_le_bytes(bytes) & (!0 >> (8 * HEAD.saturating_sub(len)))
        }
        _ => text[..len].iter().rev().fold(0, |head, &byte| head << 8 | u64::from(byte)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_share_a_head_stay_apart() {
        let all: [&[u8]; 6] = [b"", b"\0", b"a", b"a\0", b"abcdefgh1", b"abcdefgh2"];
        let mut keys = Keys::default();
        for _ in 0..2 {
            assert_eq!(all.map(|key| keys.intern(key).unwrap()), [0, 1, 2, 3, 4, 5]);
        }
        assert_eq!(keys.find_within(b"xa and more text", 1..2), Some(2));
        assert_eq!(keys.find(b"abcdefgh"), None);
    }

    #[test]
    fn parts_round_trip_and_damage_is_refused() {
        let mut keys = Keys::default();
        for key in [&b"7"[..], integer_key(-7, &mut Vec::new()), b"\xed\xb2\x80"] {
            keys.intern(key).unwrap();
        }
        let (bytes, ends) = keys.to_parts();
        assert!(Keys::from_parts(bytes, &ends).unwrap().iter().eq(keys.iter()));
        for (bytes, ends) in
            [(&b"aa"[..], [1, 2]), (b"ab", [1, 3]), (b"a\xc3", [1, 2]), (b"a\xffx", [1, 3])]
        {
            assert!(Keys::from_parts(bytes, &ends).is_err());
        }
    }
}
