//! Output files. The checks are made before any work starts, and leave the disk as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::Result;

pub fn check_writable(path: &Path) -> Result<()> {
    probe(path).map_err(cannot_write(path))
}

pub fn check_folder_writable(folder: &Path) -> Result<()> {
    probe(&folder.join(format!(".probe-{}", std::process::id()))).map_err(cannot_write(folder))
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> anyhow::Error {
    move |error| anyhow::Error::new(error).context(format!("cannot write {}", path.display()))
}

/// A buffered file whose errors name it.
pub struct OutputFile<'a> {
    path: &'a Path,
    file: BufWriter<File>,
}

impl<'a> OutputFile<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        Ok(Self { path, file: BufWriter::new(create_file(path)?) })
    }

    pub fn write(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write(&mut self.file).map_err(cannot_write(self.path))
    }

    pub fn finish(mut self) -> Result<()> {
        self.write(BufWriter::flush)
    }
}

pub fn write_buffered(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.write(write).and_then(|()| file.finish())
}

/// Creates or empties a file, and any folders that lead to it.
pub fn create_file(path: &Path) -> Result<File> {
    create_parent(path).and_then(|()| File::create(path)).map_err(cannot_write(path))
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Opens `path` for writing and leaves it as it was. Any folders that this takes are removed again,
/// so that even a run that is killed before its first row leaves nothing behind.
fn probe(path: &Path) -> io::Result<()> {
    let new_folders =
        Vec::from_iter(path.ancestors().skip(1).take_while(|folder| !folder.exists()));
    let outcome = create_parent(path).and_then(|()| match File::create_new(path).map(drop) {
        Ok(()) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            OpenOptions::new().write(true).open(path).map(drop)
        }
        Err(error) => Err(error),
    });
    for folder in new_folders {
        // This fails, as it should, if someone else has put a file there meanwhile.
        let _ = fs::remove_dir(folder);
    }
    outcome
}

/// Writes each query's hits as a TREC run.
pub fn write_run_file(
    path: &Path,
    hits: &[Vec<memlane_core::Hit>],
    query_id: impl Fn(usize) -> String,
) -> Result<()> {
    write_buffered(path, |file| {
        hits.iter().enumerate().try_for_each(|(index, hits)| {
            let hits = hits.iter().map(|hit| (hit.record.id.as_str(), hit.score));
            memlane_formats::write_run(file, &query_id(index), hits)
        })
    })
}
