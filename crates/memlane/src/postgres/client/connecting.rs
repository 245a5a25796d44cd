//! Makes the pool's connections: to the first host that has the wanted role.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};
use memlane_core::plumbing::generate_id;
use tokio::task::AbortHandle;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::{AsyncMessage, Client};

use super::failures::described;
use super::settings::{Host, Settings};
use crate::error::{Error, Result};

pub(super) struct Connection {
    pub client: Client,
    /// How many warnings the server has sent.
    pub warnings: Arc<AtomicUsize>,
    /// The position in the write-ahead log that a standby is known to have reached.
    pub replayed: AtomicI64,
    /// Stops the task that owns the socket. A sound connection needs none of that, as it says goodbye
    /// once its client is gone.
    pub socket: AbortHandle,
}

pub(super) struct Connector {
    pub settings: Arc<Settings>,
    pub wants_standby: bool,
}

impl Connector {
    async fn connect(&self, host: &Host) -> Result<Connection> {
        let connected = host.config.connect(self.settings.tls.connector.clone()).await;
        let (client, mut socket) = connected.map_err(|failure| {
            let cause = described(&failure);
            let lacks_database = failure.code() == Some(&SqlState::INVALID_CATALOG_NAME);
            match Error::from(failure) {
                passing @ Error::Connection(_) => passing,
                _ if lacks_database => Error::Setup(format!("{cause}; make it with `createdb`")),
                _ if cause.ends_with("password missing") => Error::Setup(
                    "it wants a password; give one in PGPASSWORD, ~/.pgpass or the URL".into(),
                ),
                _ => Error::Setup(cause),
            }
        })?;
        let warnings = Arc::new(AtomicUsize::new(0));
        let counted = warnings.clone();
        let socket = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                if let AsyncMessage::Notice(notice) = message {
                    log::info!("the database says: {}", notice.message());
                    counted.fetch_add(
                        usize::from(notice.parsed_severity() == Some(Severity::Warning)),
                        Relaxed,
                    );
                }
            }
        });
        let (socket, replayed) = (socket.abort_handle(), AtomicI64::new(0));
        let connection = Connection { client, warnings, replayed, socket };
        // A lone host is used whatever it is, so that a standby's own URL can read.
        if self.wants_standby || self.settings.hosts.len() > 1 {
            let row = connection.client.query_typed_one("SELECT pg_is_in_recovery()", &[]).await?;
            if row.try_get::<_, bool>(0)? != self.wants_standby {
                let role = if self.wants_standby { "it is no standby" } else { "it is a standby" };
                return Err(Error::Connection(role.into()));
            }
        }
        Ok(connection)
    }
}

impl Manager for Connector {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        let mut hosts = Vec::from_iter(&self.settings.hosts);
        if self.settings.shuffles_hosts {
            hosts.sort_by_cached_key(|_| generate_id());
        }
        let mut causes = Vec::new();
        for host in hosts {
            let outcome = match self.settings.connect_timeout {
                None => self.connect(host).await,
                Some(limit) => {
                    tokio::time::timeout(limit, self.connect(host)).await.unwrap_or_else(|_| {
                        Err(Error::Connection(format!("no answer within {limit:?}")))
                    })
                }
            };
            let at = |cause| {
                memlane_formats::printable(&format!("{}, port {}: {cause}", host.name, host.port))
            };
            match outcome {
                Err(Error::Connection(cause)) => causes.push(at(cause)),
                // A wrong password is wrong for the other hosts too.
                Err(refusal) => {
                    return Err(Error::Setup(format!(
                        "cannot connect to {}",
                        at(refusal.to_string())
                    )));
                }
                connected => return connected,
            }
        }
        Err(Error::Connection(causes.join("; ")))
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        if connection.client.is_closed() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}
