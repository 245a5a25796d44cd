//! Draws the charts of a table.
//!
//! `figures` says what each chart shows, `plot` lays a figure out, and `raster` makes the pixels.

mod figures;
mod palette;
mod plot;
mod raster;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use memlane_formats::Encoding;

use crate::files::cannot_write;
use crate::labels;
use crate::tables::{self, RunInfo};

/// Draws the charts of `DIR/NAME.csv` as `DIR/NAME/*.png` and returns their paths.
///
/// Charts of ours that the table no longer gives are removed; other files there are left alone.
pub fn draw(csv: &Path, encoding: Option<Encoding>) -> Result<Vec<PathBuf>> {
    let table = tables::read(csv, encoding)?;
    let folder = tables::chart_folder(csv)?;
    let info = RunInfo::read_beside(csv)?.unwrap_or_default();
    let subtitle = subtitle(&info);
    let path_of = |name| folder.join(format!("{name}.png"));

    // Everything is drawn before anything is written, so that a failure leaves the old charts.
    let mut images = Vec::new();
    for (name, figure) in figures::of(table, &info) {
        let png =
            figure.to_png(&subtitle).map_err(|error| anyhow!("{}: {error}", csv.display()))?;
        images.push((path_of(name), png));
    }

    fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
    for (path, png) in &images {
        fs::write(path, png).map_err(cannot_write(path))?;
    }
    let paths: Vec<PathBuf> = images.into_iter().map(|(path, _)| path).collect();
    let ours = figures::NAMES.map(path_of);
    for stale in ours.iter().filter(|path| !paths.contains(path)) {
        if let Err(error) = fs::remove_file(stale)
            && error.kind() != ErrorKind::NotFound
        {
            bail!("cannot remove the outdated {}: {error}", stale.display());
        }
    }
    Ok(paths)
}

/// A line on the machine and one on the data.
fn subtitle(info: &RunInfo) -> [String; 2] {
    let when = |known: bool, text: String| if known { text } else { String::new() };
    let join = |parts: &[&str]| {
        parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    };
    let hardware = join(&[
        &info.cpu,
        &when(info.cores > 0, labels::counted(info.cores, "usable core")),
        &when(info.memory_gb > 0.0, format!("{} GB", labels::short(info.memory_gb))),
    ]);
    let machine = join(&[
        if hardware.is_empty() { "Hardware not recorded" } else { &hardware },
        &info.os,
        &when(!info.kernel.is_empty(), format!("{} kernel", info.kernel)),
        &when(!info.version.is_empty(), format!("memlane {}", info.version)),
    ]);
    let warning = if info.debug_build { "DEBUG BUILD: times are not representative" } else { "" };
    [machine, join(&[warning, &info.data])]
}
