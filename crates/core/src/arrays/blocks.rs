//! A file of blocks, then a checksum for each. It is mapped, and a block is verified when first
//! read.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use memmap2::Mmap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::layout::{Layout, LoadError};

const BLOCK: usize = 4096;
const CHECKSUM: usize = size_of::<u64>();

fn checksum(seed: u64, number: usize, block: &[u8]) -> [u8; CHECKSUM] {
    // A seeded hash of a long input is slower, so the seed comes in afterwards.
    let hash = xxh3_64(block).to_le_bytes();
    xxh3_64_with_seed(&hash, seed.wrapping_add(number as u64)).to_le_bytes()
}

pub(crate) struct BlockWriter {
    file: File,
    seed: u64,
    pending: Vec<u8>,
    checksums: Vec<[u8; CHECKSUM]>,
}

impl BlockWriter {
    const BUFFER: usize = 512 * BLOCK;

    pub fn new(file: File, name: u64) -> Self {
        let seed = Layout::CURRENT.seed(name);
        Self { file, seed, pending: Vec::new(), checksums: Vec::new() }
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(Self::BUFFER - self.pending.len()));
            self.pending.extend_from_slice(now);
            if self.pending.len() == Self::BUFFER {
                self.write_pending()?;
            }
            bytes = later;
        }
        Ok(())
    }

    /// Writes zeros up to a multiple of `unit` bytes. `unit` must divide a block.
    pub fn pad_to(&mut self, unit: usize) {
        self.pending.resize(self.pending.len().next_multiple_of(unit), 0);
    }

    fn write_pending(&mut self) -> io::Result<()> {
        for block in self.pending.chunks(BLOCK) {
            self.checksums.push(checksum(self.seed, self.checksums.len(), block));
        }
        self.file.write_all(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.pad_to(BLOCK);
        self.write_pending()?;
        self.file.write_all(self.checksums.as_flattened())?;
        self.file.sync_data()
    }
}

/// A mapped file of blocks.
pub(crate) struct BlockFile {
    pub name: u64,
    seed: u64,
    file: File,
    modified: Option<SystemTime>,
    map: Mmap,
    blocks: usize,
    /// A bit for each block, set once it has matched its checksum.
    verified: Box<[AtomicU64]>,
    is_damaged: AtomicBool,
}

impl BlockFile {
    /// Maps a file and verifies its first block, whose checksum also tells its layout.
    pub fn open(file: File, name: u64) -> Result<Self, LoadError> {
        let modified = file.metadata()?.modified().ok();
        // SAFETY: these files are written once, before anything opens them, and then only unlinked.
        // No type can rule out that another program changes one; `is_intact` notices it.
        let map = unsafe { Mmap::map(&file) }?;
        let blocks = map.len() / (BLOCK + CHECKSUM);
        if blocks == 0 || map.len() != blocks * (BLOCK + CHECKSUM) {
            return Err(LoadError::Damaged);
        }
        let verified = (0..blocks.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        let (seed, is_damaged) = (Layout::CURRENT.seed(name), false.into());
        let opened = Self { name, seed, file, modified, map, blocks, verified, is_damaged };
        if opened.verify(0..BLOCK) {
            Ok(opened)
        } else if Layout::recognised().any(|other| opened.matches_checksum(0, other.seed(name))) {
            Err(LoadError::Incompatible)
        } else {
            Err(LoadError::Damaged)
        }
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.map[..self.blocks * BLOCK]
    }

    /// Whether these bytes are as they were written. If not, the whole file counts as damaged.
    #[inline(always)]
    pub(super) fn verify(&self, bytes: Range<usize>) -> bool {
        (bytes.start / BLOCK..bytes.end.div_ceil(BLOCK)).all(|block| {
            self.verified[block / 64].load(Relaxed) >> (block % 64) & 1 == 1
                || self.verify_block(block)
        })
    }

    fn matches_checksum(&self, block: usize, seed: u64) -> bool {
        let expected = &self.map[self.blocks * BLOCK + block * CHECKSUM..][..CHECKSUM];
        checksum(seed, block, &self.map[block * BLOCK..][..BLOCK]) == expected
    }

    #[cold]
    fn verify_block(&self, block: usize) -> bool {
        let is_sound = self.matches_checksum(block, self.seed);
        match is_sound {
            true => _ = self.verified[block / 64].fetch_or(1 << (block % 64), Relaxed),
            false => self.is_damaged.store(true, Relaxed),
        }
        is_sound
    }

    pub fn verify_all(&self) -> bool {
        self.is_intact() && self.verify(0..self.body().len())
    }

    pub fn has_shown_damage(&self) -> bool {
        self.is_damaged.load(Relaxed)
    }

    /// Whether the file has shown no damage, and has not changed since it was mapped: reading a cut
    /// one would crash.
    pub fn is_intact(&self) -> bool {
        let is_unchanged = self.file.metadata().is_ok_and(|now| {
            now.len() == self.map.len() as u64 && now.modified().ok() == self.modified
        });
        is_unchanged && !self.has_shown_damage()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reopened(layout: Layout, name: u64) -> Result<BlockFile, LoadError> {
        let file = tempfile::tempfile().unwrap();
        let mut out = BlockWriter::new(file.try_clone().unwrap(), 7);
        out.seed = layout.seed(7);
        out.write(b"anything").and_then(|()| out.finish()).unwrap();
        BlockFile::open(file, name)
    }

    #[test]
    fn a_sound_file_of_another_layout_is_not_called_damaged() {
        let Layout { arrays, analyser } = Layout::CURRENT;
        for other in
            [Layout { arrays: arrays + 1, analyser }, Layout { arrays, analyser: analyser + 1 }]
        {
            assert!(matches!(reopened(other, 7), Err(LoadError::Incompatible)));
        }
        assert!(reopened(Layout::CURRENT, 7).unwrap().verify_all());
        assert!(matches!(reopened(Layout::CURRENT, 8), Err(LoadError::Damaged)));
    }

    #[test]
    fn the_first_layout_keeps_the_seed_of_release_0_1_0() {
        let released = xxh3_64_with_seed(&[&1u64.to_ne_bytes()[..], b"0.1.0"].concat(), 7);
        assert_eq!(Layout { arrays: 1, analyser: 1 }.seed(7), released);
    }
}
