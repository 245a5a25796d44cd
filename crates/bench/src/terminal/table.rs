//! Columns that line up.

use console::{Alignment, measure_text_width, pad_str, style};

/// A column's title, and its cell in a row. It is aligned left if the title starts with `<`, and
/// right otherwise.
type Column<'a, R> = (&'a str, fn(&R) -> String);

pub fn print_table<R, const N: usize>(rows: &[R], columns: [Column<R>; N]) {
    let titles = columns.map(|(title, _)| title.trim_start_matches('<').to_owned());
    let rows = Vec::from_iter(rows.iter().map(|row| columns.map(|(_, cell)| cell(row))));
    let width = |column: usize| {
        rows.iter().chain([&titles]).map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = (0..N).map(|column| {
            let is_left = columns[column].0.starts_with('<');
            let alignment = if is_left { Alignment::Left } else { Alignment::Right };
            pad_str(&row[column], widths[column], alignment, None)
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    say!("  {}", style(line(&titles)).dim());
    rows.iter().for_each(|row| say!("  {}", line(row)));
}
