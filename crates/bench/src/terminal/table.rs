//! Columns that line up.

use console::{Alignment, measure_text_width, pad_str, style};

/// A column is aligned left if its title starts with `<`, and right otherwise.
pub fn print_table<const N: usize>(header: [&str; N], rows: &[[String; N]]) {
    let titles = header.map(|title| title.trim_start_matches('<').to_owned());
    let width = |column: usize| {
        rows.iter().chain([&titles]).map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = (0..N).map(|column| {
            let is_left = header[column].starts_with('<');
            let alignment = if is_left { Alignment::Left } else { Alignment::Right };
            pad_str(&row[column], widths[column], alignment, None)
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    say!("  {}", style(line(&titles)).dim());
    rows.iter().for_each(|row| say!("  {}", line(row)));
}
