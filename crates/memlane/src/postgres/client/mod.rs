//! A good client of PostgreSQL. Of our tables it knows only `receipts`.

mod connecting;
mod driver;
mod failures;
mod keywords;
mod password_file;
mod pools;
mod session;
mod settings;
mod standbys;
mod tls;
mod transactions;
mod url;
mod values;

pub(super) use pools::{Pools, Role};
pub(super) use session::Session;
pub(super) use settings::Settings;
pub(super) use transactions::{Server, Sight};
pub(super) use values::{Values, values};
