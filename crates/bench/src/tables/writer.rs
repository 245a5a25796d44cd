//! Saves rows as they are measured.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Result, anyhow, ensure};

use super::{Row, RunInfo, chart_folder};

/// Writes `DIR/NAME.csv` and `DIR/NAME.meta.json`. Earlier results stay until the first row comes.
#[derive(Debug)]
pub struct TableWriter<R> {
    path: PathBuf,
    info: RunInfo,
    csv: Option<csv::Writer<File>>,
    row: PhantomData<fn(&R)>,
}

impl<R: Row> TableWriter<R> {
    /// Checks that the table, its run information and its charts can be written, changing nothing.
    pub fn create(path: &Path, info: &RunInfo) -> Result<Self> {
        let names_folder = path.is_dir() || path.to_string_lossy().ends_with(is_separator);
        ensure!(!names_folder, "{} is a folder; name a file, like NAME.csv", path.display());
        let charts = chart_folder(path)?;
        ensure!(
            charts.is_dir() || !charts.exists(),
            "the charts of {} need the folder {}, but a file has that name",
            path.display(),
            charts.display()
        );

        let _new_folders = NewFolders::for_path(&charts);
        create_parent(path).and_then(|()| probe(path)).map_err(cannot_write(path))?;
        let sidecar = RunInfo::path_beside(path);
        probe(&sidecar).map_err(cannot_write(&sidecar))?;
        let chart = charts.join(format!(".probe-{}", std::process::id()));
        create_parent(&chart).and_then(|()| probe(&chart)).map_err(cannot_write(&charts))?;

        Ok(Self { path: path.into(), info: info.clone(), csv: None, row: PhantomData })
    }

    /// Adds a row and flushes it. An optional measure that is not finite is left empty, and a
    /// required one is an error.
    pub fn append(&mut self, row: &R) -> Result<()> {
        let spelled = row.to_cells().into_iter().zip(R::COLUMNS).map(|(cell, column)| {
            cell.ok_or_else(|| anyhow!("{}: {column} is not a finite number", self.path.display()))
        });
        let cells = spelled.collect::<Result<Vec<_>>>()?;
        let csv = match &mut self.csv {
            Some(csv) => csv,
            None => self.csv.insert(Self::replace_files(&self.path, &self.info)?),
        };
        let written = csv.write_record(cells).map_err(io::Error::from);
        written.and_then(|()| csv.flush()).map_err(cannot_write(&self.path))
    }

    /// The CSV file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn replace_files(path: &Path, info: &RunInfo) -> Result<csv::Writer<File>> {
        let file = create_parent(path).and_then(|()| File::create(path));
        let mut csv = csv::Writer::from_writer(file.map_err(cannot_write(path))?);
        csv.write_record(R::COLUMNS)?;

        // JSON would spell NaN as null, which does not read back as a number.
        let memory_gb = if info.memory_gb.is_finite() { info.memory_gb } else { 0.0 };
        let json = serde_json::to_string_pretty(&RunInfo { memory_gb, ..info.clone() })?;
        let sidecar = RunInfo::path_beside(path);
        fs::write(&sidecar, json + "\n").map_err(cannot_write(&sidecar))?;
        Ok(csv)
    }
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> anyhow::Error {
    move |error| anyhow!("cannot write {}: {error}", path.display())
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Opens `path` for writing and leaves it as it was.
fn probe(path: &Path) -> io::Result<()> {
    match File::create_new(path).map(drop) {
        Ok(()) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            OpenOptions::new().write(true).open(path).map(drop)
        }
        Err(error) => Err(error),
    }
}

/// Folders that a check is about to make, innermost first. They are removed again after it, so
/// that even a run that is killed before its first row leaves nothing behind.
struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    fn for_path(folder: &Path) -> Self {
        let absent = folder.ancestors().take_while(|ancestor| !ancestor.exists());
        Self(absent.map(Path::to_path_buf).collect())
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        for folder in &self.0 {
            // This fails, as it should, if someone else has put a file there meanwhile.
            let _ = fs::remove_dir(folder);
        }
    }
}
