//! Makes text safe and short enough for a terminal.

use console::measure_text_width;
use memlane_formats::printable;

use super::WIDTH;

/// [`printable`], with runs of white space squeezed, and cut to `width` columns.
pub fn clip(text: &str, width: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    // A record may be megabytes long, and marks take no column.
    let start: String = words.take(4 * width + 2).collect();
    let line = printable(start.trim_end());
    match measure_text_width(&line) <= width {
        true => line,
        false => console::truncate_str(&line, width, "…").into_owned(),
    }
}

pub(super) fn wrap(text: &str, first_indent: &str, indent: &str) -> String {
    let mut lines = vec![first_indent.to_owned()];
    for (index, word) in printable(text).split(' ').enumerate() {
        match lines.last_mut() {
            Some(line) if index == 0 => line.push_str(word),
            Some(line) if measure_text_width(line) + measure_text_width(word) < WIDTH => {
                line.extend([" ", word]);
            }
            _ => lines.push([indent, word].concat()),
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipped_text_is_one_inert_line_of_the_given_width() {
        assert_eq!(clip("a\r\n\tb \x1b[2J\u{202e}", 40), "a b \\u{1b}[2J\\u{202e}");
        assert_eq!(clip("数据库备份", 7), "数据库…");
        assert_eq!(clip("exactly", 7), "exactly");
    }
}
