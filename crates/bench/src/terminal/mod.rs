//! Everything that people read on the screen. Colour and bars appear only on a terminal.

/// `println!`, except that a closed pipe does not stop a run whose files are still to be written.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stdout(), $($text)*);
    }};
}

pub mod progress;
mod table;
mod text;

use std::io::Write;

use console::style;
pub use memlane_formats::printable;
pub use table::print_table;
pub use text::clip;

/// The columns that the output is laid out for.
pub const WIDTH: usize = 100;

pub fn heading(title: &str) {
    say!("\n{}", style(format!("== {title}")).bold().cyan());
}

/// Indented, and wrapped at spaces.
pub fn paragraph(text: &str) {
    indented(2, text);
}

pub fn indented(columns: usize, text: &str) {
    let indent = " ".repeat(columns);
    say!("{}", text::wrap(text, &indent, &indent));
}

pub fn bullet(text: &str) {
    say!("{}", text::wrap(text, "  - ", "    "));
}

pub fn warn(text: &str) {
    let label = style("warning:").yellow().bold().for_stderr();
    let _ = writeln!(std::io::stderr(), "{label} {}", printable(text));
}

pub fn error(text: &str) {
    let label = style("error:").red().bold().for_stderr();
    let _ = writeln!(std::io::stderr(), "{label} {}", printable(text));
}
