//! Tells a database's URL from a folder, as both are given as a path.

use std::path::Path;

use crate::error::{Error, Result};

/// The first keyword of a connection string in libpq's other form.
const KEYWORDS: [&str; 6] = ["host=", "hostaddr=", "port=", "dbname=", "user=", "password="];

/// Whether `store` is meant as a database's address, sound or not. Such a one may hold a password, so
/// no message shows it as it is, and it never becomes a folder's name. A leading `./` says "folder".
pub fn is_url(store: &Path) -> bool {
    let text = store.to_string_lossy().to_ascii_lowercase();
    let text = text.trim_start_matches(|mark: char| mark.is_whitespace() || "'\"".contains(mark));
    let has_keywords = || {
        let is_keyword = |word: &&str| KEYWORDS.iter().any(|own| word.starts_with(own));
        text.split_whitespace().take_while(is_keyword).count() > 1 || text.contains(" password=")
    };
    match text.split_once(":/").filter(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/')) {
        Some((scheme, rest)) => {
            scheme.contains("postgres") || rest.starts_with('/') && rest.contains('@')
        }
        None => !text.starts_with(['.', '/']) && has_keywords(),
    }
}

/// Refuses a URL where only a file or a folder will do.
pub(crate) fn refuse_url(path: &Path) -> Result<()> {
    let advice = "a database's URL cannot stand for a file or a folder here; \
                  `memlane copy FROM TO` moves records between stores";
    if is_url(path) { Err(Error::Url(advice.into())) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_is_told_from_a_folder() {
        let is_url = |text: &str| super::is_url(text.as_ref());
        let addresses = [
            "POSTGRES://",
            " postgresql+psycopg://h",
            "jdbc:postgresql://h",
            "mysql://u:p@h",
            "host=h dbname=d",
        ];
        assert!(addresses.into_iter().all(is_url));
        let folders = [
            "postgres",
            "./postgres://h",
            "c:/ada@example.com",
            "user=ada",
            "data/postgres:/x",
            "/a password=b",
        ];
        assert!(!folders.into_iter().any(is_url));
    }
}
