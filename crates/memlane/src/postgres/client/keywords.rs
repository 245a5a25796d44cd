//! libpq's keywords, which are taken one by one, so that none is passed over in silence.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::str::FromStr;

use super::url::fault;
use crate::error::Result;

/// The keywords that have not been read yet.
pub(super) struct Keywords(pub BTreeMap<String, String>);

impl Keywords {
    pub fn take(&mut self, keyword: &str) -> Option<String> {
        self.0.remove(keyword)
    }

    /// One of `allowed`, of which the first is the default.
    pub fn choice(&mut self, keyword: &str, allowed: &[&'static str]) -> Result<&'static str> {
        let Some(given) = self.take(keyword) else { return Ok(allowed[0]) };
        let found = allowed.iter().copied().find(|own| *own == given);
        found.ok_or_else(|| fault(format_args!("{keyword} must be one of: {}", allowed.join(", "))))
    }

    pub fn number<T: FromStr>(&mut self, keyword: &str, default: T, what: &str) -> Result<T> {
        let parsed = self.take(keyword).map_or(Ok(default), |text| text.parse());
        parsed.map_err(|_| fault(format_args!("{keyword} must be {what}")))
    }

    /// The named file, or else the one at `default` in the home folder, if that exists.
    pub fn file(&mut self, keyword: &str, default: &str) -> Option<PathBuf> {
        let at_home = || env::home_dir().map(|home| home.join(default)).filter(|own| own.exists());
        self.take(keyword).map(PathBuf::from).or_else(at_home)
    }
}
