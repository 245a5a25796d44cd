//! Progress bars on stderr. They draw only when moved, so no thread disturbs a measurement.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that clears itself when it is dropped.
pub fn bar(task: impl Into<String>, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("  {msg} [{bar:30}] {percent}%, {elapsed}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message(task.into());
    bar.tick();
    bar.with_finish(ProgressFinish::AndClear)
}
