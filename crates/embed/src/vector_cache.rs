//! Vectors on disk: one small file for each text, named by the text's hash.
//!
//! A file holds, for each chunk, its start and end (u64) and its vector (f32), then a checksum
//! (u64), all little-endian. A file that is torn, damaged or still being written fails the checksum
//! and counts as a miss, so no lock, rename or fsync is needed, and the next write mends it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use crate::embedder::Chunk;
use crate::error::EmbedError;
use crate::paths::{create_private_dir, create_private_file};

const LAYOUT_VERSION: u32 = 1;

pub(crate) struct VectorCache {
    folder: PathBuf,
    dim: usize,
    /// Seeds the checksums, so that an entry is valid for one model only.
    space: u64,
}

impl VectorCache {
    pub(crate) fn new(cache_dir: &Path, key: &str, dim: usize) -> Self {
        let space = xxh3_64(format!("{LAYOUT_VERSION} {dim} {key}").as_bytes());
        Self { folder: cache_dir.join("vectors").join(format!("{space:016x}")), dim, space }
    }

    pub(crate) fn create_folder(&self) -> Result<(), EmbedError> {
        create_private_dir(&self.folder).map_err(EmbedError::cache(&self.folder))
    }

    pub(crate) fn get(&self, text: &str) -> Option<Vec<Chunk>> {
        let entry = self.entry(text);
        let bytes = fs::read(&entry.path).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        if *checksum != entry.checksum(body) {
            return None;
        }
        let chunk_bytes = 2 * size_of::<u64>() + self.dim * size_of::<f32>();
        let chunks = body.chunks(chunk_bytes).map(decode_chunk).collect::<Option<Vec<_>>>()?;
        fits(&chunks, text, self.dim).then_some(chunks)
    }

    pub(crate) fn put(&self, text: &str, chunks: &[Chunk]) -> Result<(), EmbedError> {
        let entry = self.entry(text);
        let mut bytes = Vec::new();
        for Chunk { range, vector } in chunks {
            bytes.extend((range.start as u64).to_le_bytes());
            bytes.extend((range.end as u64).to_le_bytes());
            bytes.extend(vector.iter().flat_map(|x| x.to_le_bytes()));
        }
        bytes.extend(entry.checksum(&bytes));
        create_private_dir(entry.path.parent().unwrap_or(&self.folder))
            .and_then(|()| create_private_file(&entry.path)?.write_all(&bytes))
            .map_err(EmbedError::cache(&entry.path))
    }

    fn entry(&self, text: &str) -> Entry {
        let hash = xxh3_128(text.as_bytes());
        let name = format!("{hash:032x}");
        // 256 subfolders keep each one small enough to list.
        Entry {
            path: self.folder.join(&name[..2]).join(&name[2..]),
            seed: self.space ^ hash as u64,
        }
    }
}

struct Entry {
    path: PathBuf,
    seed: u64,
}

impl Entry {
    fn checksum(&self, body: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(body, self.seed).to_le_bytes()
    }
}

fn decode_chunk(bytes: &[u8]) -> Option<Chunk> {
    let (start, bytes) = bytes.split_first_chunk()?;
    let (end, bytes) = bytes.split_first_chunk()?;
    let offset = |bytes: &[u8; 8]| usize::try_from(u64::from_le_bytes(*bytes)).ok();
    let vector = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    Some(Chunk { range: offset(start)?..offset(end)?, vector })
}

/// Whether `chunks` can stand for `text`: callers slice the text by them, and score their vectors.
pub(crate) fn fits(chunks: &[Chunk], text: &str, dim: usize) -> bool {
    let is_sound = |Chunk { range, vector }: &Chunk| {
        text.get(range.clone()).is_some()
            && vector.len() == dim
            && vector.iter().all(|x| x.is_finite())
            && vector.iter().any(|&x| x != 0.0)
    };
    !chunks.is_empty() && chunks.iter().all(is_sound)
}
