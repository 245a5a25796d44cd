//! A store as files: one for each segment, and a manifest that lists them with their deletes.
//!
//! This is plumbing for the `memlane` crate, which owns the folder and decides when to merge.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::merge_policy::{MAX_WASTE, Shape, next_merge};
use super::{MemoryStore, Snapshot, State, random_bits};
use crate::Kernel;
use crate::arrays::{BlockFile, BlockWriter, Loader, Saved};
use crate::parallel::BuildThreads;
use crate::segment::{BuildContext, Segment, SegmentView};

/// What the owner of a manifest keeps in it.
pub type Note = [i64; 3];

/// A segment's name is random.
const MANIFEST_NAME: u64 = 0;

#[doc(hidden)]
impl MemoryStore {
    /// Writes the manifest, and each segment that has no file yet to one from `create`. Returns
    /// the names of all the segments' files. Staged records are left out.
    pub fn save(
        &self,
        (manifest, note): (File, Note),
        create: impl Fn(u64) -> io::Result<File>,
    ) -> io::Result<Vec<u64>> {
        let state = self.writer.current.load_full();
        let name_of = |view: &SegmentView| match &view.segment.file {
            Some(file) => Ok(file.name),
            None => {
                let name = random_bits()[0];
                let mut out = BlockWriter::new(create(name)?, name);
                view.segment.save(&mut out)?;
                out.finish().map(|()| name)
            }
        };
        let names = state.segments.iter().map(name_of).collect::<io::Result<Vec<_>>>()?;
        let mut out = BlockWriter::new(manifest, MANIFEST_NAME);
        note.save(&mut out)?;
        state.dimensions.save(&mut out)?;
        names.save(&mut out)?;
        state.segments.iter().try_for_each(|view| view.save_deletes(&mut out))?;
        out.finish().map(|()| names)
    }

    pub fn note_in(manifest: File) -> Option<Note> {
        Note::load(&mut Loader::open(manifest, MANIFEST_NAME, Kernel::selected().ok()?)?)
    }

    /// Replaces the contents by a manifest's, unless a file is missing or damaged. Segments that
    /// the store has mapped already are kept.
    pub fn load(&self, manifest: File, open: impl Fn(u64) -> Option<File>) -> Option<Note> {
        let (known, kernel) = (self.writer.current.load_full(), self.config.kernel);
        let segment = |name: u64| {
            let is_it = |file: &Arc<BlockFile>| file.name == name && file.is_intact();
            match known.segments.iter().find(|view| view.segment.file.as_ref().is_some_and(is_it)) {
                Some(view) => Some(view.segment.clone()),
                None => Arc::load(&mut Loader::open(open(name)?, name, kernel)?),
            }
        };
        let from = &mut Loader::open(manifest, MANIFEST_NAME, kernel)?;
        let (note, dimensions) = (Note::load(from)?, Saved::load(from)?);
        let views = Vec::<u64>::load(from)?.into_iter();
        let views = views.map(|name| SegmentView::load_deletes(segment(name)?, from));
        let segments = views.collect::<Option<_>>()?;
        self.change(|state| {
            *state = State { segments, ..State::new(self.config.clone(), dimensions) }
        });
        Some(note)
    }

    pub fn delete_all(&self, ids: &[String]) {
        self.change(|state| ids.iter().for_each(|id| _ = state.delete(id)));
    }

    pub fn is_merge_due(&self) -> bool {
        due_merge(&self.writer.current.load()).is_some()
    }

    /// Runs the next merge, if one is due, on the current rayon pool. False if a part is damaged.
    pub fn merge_once(&self, progress: &(dyn Fn(f64) + Sync)) -> bool {
        let state = self.writer.current.load_full();
        let Some(parts) = due_merge(&state) else { return true };
        if !files_of(parts).all(BlockFile::verify_all) {
            return false;
        }
        let context = BuildContext { config: &self.config, threads: BuildThreads::Pool, progress };
        let merged = Segment::merge(parts, parts[0].waste() <= MAX_WASTE, &context);
        self.change(|state| state.replace(parts, merged));
        true
    }
}

#[doc(hidden)]
impl Snapshot {
    /// Whether its files are safe to read. Ask before each use.
    pub fn is_intact(&self) -> bool {
        files_of(&self.0.segments).all(BlockFile::is_intact)
    }

    /// Whether something read from its files so far was wrong. Ask after each use.
    pub fn has_shown_damage(&self) -> bool {
        files_of(&self.0.segments).any(BlockFile::has_shown_damage)
    }

    pub fn verify_all(&self) -> bool {
        files_of(&self.0.segments).all(BlockFile::verify_all)
    }
}

fn files_of(views: &[SegmentView]) -> impl Iterator<Item = &BlockFile> {
    views.iter().filter_map(|view| view.segment.file.as_deref())
}

fn due_merge(state: &State) -> Option<&[SegmentView]> {
    let shape = |view: &SegmentView| Shape::of(view, false);
    let parts = next_merge(&Vec::from_iter(state.segments.iter().map(shape))).or_else(|| {
        let lacking =
            state.segments.iter().position(|view| view.segment.lacks_graph(&state.config))?;
        Some(lacking..lacking + 1)
    })?;
    Some(&state.segments[parts])
}
