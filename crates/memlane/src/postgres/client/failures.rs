//! Sorts the driver's errors by what can be done about them.

use std::error::Error as _;

use memlane_formats::printable;

use crate::error::Error;

/// The cause in one line. The server's details are left out, as they may quote a user's text.
pub(super) fn described(failure: &tokio_postgres::Error) -> String {
    printable(&match (failure.as_db_error(), failure.source()) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{failure}: {cause}"),
        (None, None) => failure.to_string(),
    })
}

/// [`Error::Busy`] and [`Error::Connection`] are worth another try.
impl From<tokio_postgres::Error> for Error {
    fn from(failure: tokio_postgres::Error) -> Self {
        let cause = described(&failure);
        let is_lost =
            failure.is_closed() || failure.source().is_some_and(|own| own.is::<std::io::Error>());
        match failure.code().map(|state| state.code()) {
            // Another writer came first: no serial order, a deadlock, the same new key, or a held lock.
            Some("40001" | "40P01" | "23505" | "55P03") => Self::Busy,
            // The server is stopping, starting or full; has ended an idle session; or is now a standby.
            Some("57P01" | "57P02" | "57P03" | "53300" | "57P05" | "25P03" | "25006") => {
                Self::Connection(cause)
            }
            Some(code) if code.starts_with("08") => Self::Connection(cause),
            None if is_lost => Self::Connection(cause),
            Some("42501") => Self::Setup(format!(
                "{cause}; have the store's owner run `GRANT ITS_ROLE TO YOUR_ROLE`, or the grants in docs/postgres.md"
            )),
            Some("42P01" | "3F000") => {
                Self::Setup(format!("{cause}; the store's tables were removed while it was in use"))
            }
            Some("42704") if cause.starts_with("user mapping") => Self::Setup(format!(
                "{cause}; a collection is spread, so have an administrator run `CREATE USER MAPPING` for this role and each of its servers"
            )),
            Some("53100") => Self::DiskFull,
            Some("XX001" | "XX002") => Self::Damaged(cause),
            _ => Self::Database(cause.into()),
        }
    }
}
