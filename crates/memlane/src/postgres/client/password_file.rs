//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::fs;
use std::path::Path;

use crate::error::shown;

/// The file's lines. Like libpq, it does without a file that others may read.
pub(super) fn read(path: &Path) -> String {
    #[cfg(unix)]
    if path.metadata().is_ok_and(|own| std::os::unix::fs::MetadataExt::mode(&own) & 0o077 != 0) {
        log::warn!("{} is not used, as others may read it; `chmod 600` it", shown(path));
        return String::new();
    }
    let warn = |cause: &std::io::Error| log::warn!("cannot read {}: {cause}", shown(path));
    fs::read_to_string(path).inspect_err(warn).unwrap_or_default()
}

fn fields(line: &str) -> Vec<String> {
    let (mut done, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => done.push(std::mem::take(&mut field)),
            '\\' => field.extend(characters.next()),
            other => field.push(other),
        }
    }
    done.push(field);
    done
}

/// The password of the first line whose four fields are `wanted`, or `*`.
pub(super) fn find(lines: &str, wanted: [&str; 4]) -> Option<String> {
    let matches = |own: &Vec<String>| own.iter().zip(wanted).all(|(a, b)| a == "*" || a == b);
    let entries = lines.lines().filter(|line| !line.starts_with('#')).map(fields);
    entries.filter(matches).find_map(|own| own.into_iter().nth(wanted.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_matching_line_counts_and_escapes_are_read() {
        let lines =
            "#*:*:*:*:no\r\n\r\ndb:1:*:ada:one\r\n\\:\\:1:*:*:*:t\\:w\\\\o\n*:*:*:bob:three";
        let find = |host, user| super::find(lines, [host, "1", "memory", user]);
        assert_eq!(find("db", "ada").unwrap(), "one");
        assert_eq!(find("::1", "bob").unwrap(), r"t:w\o");
        assert_eq!(find("db", "eve"), None);
    }
}
