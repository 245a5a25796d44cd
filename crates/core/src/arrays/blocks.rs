//! A file of blocks, then a checksum for each. It is mapped, and a block is verified when first read.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use memmap2::Mmap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const BLOCK: usize = 4096;
const CHECKSUM: usize = size_of::<u64>();
/// Raise it with any change to a saved array, or to how text becomes terms.
const LAYOUT: u64 = 1;

/// Binds the checksums to a file's name, this layout, this release and this byte order. Any other
/// file then counts as damaged.
fn seed_of(name: u64) -> u64 {
    let layout = [&LAYOUT.to_ne_bytes(), env!("CARGO_PKG_VERSION").as_bytes()].concat();
    xxh3_64_with_seed(&layout, name)
}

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
        Self { file, seed: seed_of(name), pending: Vec::new(), checksums: Vec::new() }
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

    /// `unit` divides a block.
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

pub(crate) struct BlockFile {
    pub name: u64,
    seed: u64,
    file: File,
    modified: Option<SystemTime>,
    map: Mmap,
    blocks: usize,
    /// A bit for each block.
    verified: Box<[AtomicU64]>,
    is_damaged: AtomicBool,
}

impl BlockFile {
    pub fn open(file: File, name: u64) -> Option<Self> {
        let modified = file.metadata().ok()?.modified().ok();
        // SAFETY: these files are written once, before anything opens them, and then only unlinked.
        // No type can rule out that another program changes one; `is_intact` notices it.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let blocks = map.len() / (BLOCK + CHECKSUM);
        let verified = (0..blocks.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        let (seed, is_damaged) = (seed_of(name), false.into());
        (map.len() == blocks * (BLOCK + CHECKSUM)).then_some(Self {
            name,
            seed,
            file,
            modified,
            map,
            blocks,
            verified,
            is_damaged,
        })
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.map[..self.blocks * BLOCK]
    }

    /// Whether these bytes are as they were written. If not, the whole file counts as damaged.
    #[inline(always)]
    pub(super) fn verify(&self, bytes: Range<usize>) -> bool {
        (bytes.start / BLOCK..bytes.end.div_ceil(BLOCK)).all(|block| {
            self.verified[block / 64].load(Relaxed) >> (block % 64) & 1 == 1 || self.hash(block)
        })
    }

    #[cold]
    fn hash(&self, block: usize) -> bool {
        let expected = &self.map[self.blocks * BLOCK + block * CHECKSUM..][..CHECKSUM];
        let is_sound = checksum(self.seed, block, &self.map[block * BLOCK..][..BLOCK]) == expected;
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

    /// Also false if the file has changed since it was mapped: reading a cut one would crash.
    pub fn is_intact(&self) -> bool {
        let is_unchanged = self.file.metadata().is_ok_and(|now| {
            now.len() == self.map.len() as u64 && now.modified().ok() == self.modified
        });
        is_unchanged && !self.has_shown_damage()
    }
}
