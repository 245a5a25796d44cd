//! The pools of connections to the primary and to the standbys.

use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::{Pool, PoolError, QueueMode};

use super::connecting::Connector;
use super::driver::Driver;
use super::session::Session;
use super::settings::Settings;
use crate::error::{Error, Result};

/// However short a store's `max_wait` is, a connection or a statement gets this long.
const LEAST_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Primary,
    Standby,
}

pub(crate) struct Pools {
    pub settings: Arc<Settings>,
    by_role: [Pool<Connector>; 2],
    limit: Duration,
    /// It is dropped last, so that the connections can say goodbye.
    driver: Driver,
}

impl Pools {
    /// Connects to nothing yet.
    pub fn new(url: &str, max_wait: Duration) -> Result<Self> {
        let settings = Arc::new(Settings::of(url)?);
        let pool = |wants_standby| {
            let builder = Pool::builder(Connector { settings: settings.clone(), wants_standby });
            // The connection that was used last has the warmest caches.
            let built = builder.max_size(settings.pool_size).queue_mode(QueueMode::Lifo).build();
            built.map_err(|cause| Error::Database(cause.into()))
        };
        let (by_role, limit) = ([pool(false)?, pool(true)?], max_wait.max(LEAST_LIMIT));
        Ok(Self { settings, by_role, limit, driver: Driver::new()? })
    }

    /// Lends `work` a connection.
    pub fn with<T>(&self, role: Role, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        let pool = &self.by_role[role as usize];
        let connection = match self.driver.run(self.limit, pool.get()) {
            Ok(Ok(connection)) => connection,
            Ok(Err(PoolError::Backend(failure))) => return Err(failure),
            Ok(Err(other)) => return Err(Error::Database(other.to_string().into())),
            Err(Error::Connection(cause)) if pool.status().size >= self.settings.pool_size => {
                return Err(Error::Connection(format!("{cause}, as all of pool_size are in use")));
            }
            Err(failure) => return Err(failure),
        };
        let outcome = work(&Session::new(&self.driver, &self.settings, connection, self.limit));
        if matches!(outcome, Err(Error::Connection(_))) {
            // The idle connections most likely lead to the same lost server.
            _ = pool.retain(|_, _| false);
        }
        outcome
    }
}
