//! Where a corpus's ids live: in memory while they are few, else in an unnamed temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use crate::Result;

const MAX_IDS_IN_MEMORY: usize = 6 << 20;

#[derive(Default)]
pub struct IdStore {
    memory: Vec<u32>,
    /// Read, not mapped: mapped pages would count as the process's memory.
    file: Option<File>,
    len: u64,
}

impl IdStore {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn extend(&mut self, ids: &[u32]) -> Result<()> {
        if self.file.is_none() && self.memory.len() + ids.len() <= MAX_IDS_IN_MEMORY {
            self.memory.extend_from_slice(ids);
        } else {
            self.spill(ids).map_err(|cause| {
                let folder = tempfile::env::temp_dir();
                let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
                let message = format!(
                    "cannot keep the corpus in {} ({cause}); set {variable} to a folder with room \
                     for 4 bytes a token",
                    folder.display()
                );
                io::Error::new(cause.kind(), message)
            })?;
        }
        self.len += ids.len() as u64;
        Ok(())
    }

    fn spill(&mut self, ids: &[u32]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(bytemuck::cast_slice(&std::mem::take(&mut self.memory)))?;
        file.write_all(bytemuck::cast_slice(ids))
    }

    pub fn read<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<u32>) -> Result<&'a [u32]> {
        let Some(file) = &self.file else {
            return Ok(&self.memory[range.start as usize..range.end as usize]);
        };
        buffer.resize((range.end - range.start) as usize, 0);
        read_at(file, bytemuck::cast_slice_mut(buffer), range.start * size_of::<u32>() as u64)?;
        Ok(buffer)
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => (buffer, offset) = (&mut buffer[read..], offset + read as u64),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_survive_the_move_to_a_file() {
        let mut store = IdStore::default();
        let ids: Vec<u32> = (0..MAX_IDS_IN_MEMORY as u32 + 10).collect();
        ids.chunks(1 << 20).for_each(|chunk| store.extend(chunk).unwrap());
        assert!(store.file.is_some() && store.memory.is_empty());
        assert_eq!(store.read(5..store.len(), &mut Vec::new()).unwrap(), &ids[5..]);
    }

    #[cfg(unix)]
    #[test]
    fn offsets_are_64_bit() {
        let (file, far) = (tempfile::tempfile().unwrap(), (1u64 << 32) + 3);
        std::os::unix::fs::FileExt::write_all_at(&file, &77u32.to_ne_bytes(), far * 4).unwrap();
        let store = IdStore { memory: Vec::new(), file: Some(file), len: far + 1 };
        assert_eq!(store.read(far - 1..far + 1, &mut Vec::new()).unwrap(), [0, 77]);
    }
}
