//! A connection while one call has it. Nothing that it sets outlasts its transaction, so a pooler
//! may hand the server's end to anyone afterwards.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use deadpool::managed::Object;
use futures_util::future::try_join;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::FromSqlOwned;
use tokio_postgres::{Client, Row};

use super::connecting::{Connection, Connector};
use super::driver::Driver;
use super::settings::Settings;
use super::values::Values;
use crate::error::{Error, Result};
use crate::interruption::interruptible;

/// How long the server gets to take note that a call has been given up.
const FAREWELL: Duration = Duration::from_secs(2);

pub(crate) struct Session<'a> {
    driver: &'a Driver,
    settings: &'a Settings,
    /// `None` only while the session is dropped.
    connection: Option<Object<Connector>>,
    /// Statements that go out with the next one, which saves a round trip.
    deferred: RefCell<String>,
    /// The longest that one statement may take.
    limit: Cell<Duration>,
    is_in_transaction: Cell<bool>,
    /// Whether the transaction changes other servers too. A commit that fails may then have reached some.
    pub spans_servers: Cell<bool>,
    /// Whether the connection has failed, or an answer is still to come on it.
    is_spoilt: Cell<bool>,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        interruptible(
            || false,
            || {
                if self.is_spoilt.get() {
                    let (token, tls) =
                        (self.client().cancel_token(), self.settings.tls.connector.clone());
                    // If that fails, the server stops when it finds the connection closed.
                    _ = self.driver.run(FAREWELL, token.cancel_query(tls));
                } else if self.is_in_transaction.get() {
                    self.deferred.take();
                    self.limit.set(FAREWELL);
                    self.is_spoilt.set(self.script("ROLLBACK").is_err());
                }
            },
        );
        if let Some(spoilt) = self.connection.take_if(|_| self.is_spoilt.get()) {
            Object::take(spoilt).socket.abort();
            self.driver.let_sockets_close();
        }
    }
}

impl<'a> Session<'a> {
    pub(super) fn new(
        driver: &'a Driver,
        settings: &'a Settings,
        connection: Object<Connector>,
        limit: Duration,
    ) -> Self {
        Self {
            driver,
            settings,
            connection: Some(connection),
            deferred: RefCell::default(),
            limit: limit.into(),
            is_in_transaction: false.into(),
            spans_servers: false.into(),
            is_spoilt: false.into(),
        }
    }

    pub(super) fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("it has its connection until it is dropped")
    }

    fn client(&self) -> &Client {
        &self.connection().client
    }

    /// Keeps the connection from being used again.
    pub(super) fn spoil(&self) {
        self.is_spoilt.set(true);
    }

    /// Lets statements take any time, for work that grows with a whole collection.
    pub fn lift_time_limit(&self) {
        self.limit.set(Duration::MAX);
    }

    /// Sends what was deferred, and `work` right behind it.
    fn send<T: Send>(
        &self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>> + Send,
    ) -> Result<T> {
        let (deferred, client) = (self.deferred.take(), self.client());
        let first = async {
            if deferred.is_empty() { Ok(()) } else { client.batch_execute(&deferred).await }
        };
        // Left unanswered, or answered by a lost connection, nothing more can be sent.
        let answer = self
            .driver
            .run(self.limit.get(), try_join(first, work))
            .inspect_err(|_| self.spoil())?;
        let outcome = answer.map(|((), outcome)| outcome).map_err(Error::from);
        outcome.inspect_err(|failure| {
            if matches!(failure, Error::Connection(_)) {
                self.spoil();
            }
        })
    }

    /// Has `sql`, which has no parameters, run before the next statement. That one reports its failure.
    pub fn defer(&self, sql: &str) {
        self.deferred.borrow_mut().extend([sql, ";"]);
    }

    /// Runs statements that have no parameters.
    pub fn script(&self, sql: &str) -> Result<()> {
        self.send(self.client().batch_execute(sql))
    }

    pub fn rows(&self, sql: &str, values: &Values) -> Result<Vec<Row>> {
        self.send(self.client().query_typed(sql, &values.typed()))
    }

    /// The first column of each row.
    pub fn column<T: FromSqlOwned>(&self, sql: &str, values: &Values) -> Result<Vec<T>> {
        self.rows(sql, values)?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// The only row.
    pub fn row(&self, sql: &str, values: &Values) -> Result<Row> {
        self.send(self.client().query_typed_one(sql, &values.typed()))
    }

    /// The first column of the only row.
    pub fn value<T: FromSqlOwned>(&self, sql: &str, values: &Values) -> Result<T> {
        Ok(self.row(sql, values)?.try_get(0)?)
    }

    /// Runs a statement, and counts the rows that it has changed.
    pub fn run(&self, sql: &str, values: &Values) -> Result<u64> {
        self.send(self.client().execute_typed(sql, &values.typed()))
    }

    /// Adds `rows`, which have all the table's columns. Bytes pass for any type's binary form.
    pub fn copy(&self, table: &str, rows: &[Values]) -> Result<()> {
        let Some(first) = rows.first() else { return Ok(()) };
        let (client, types) =
            (self.client(), Vec::from_iter(first.typed().into_iter().map(|own| own.1)));
        self.send(async {
            let sink = client.copy_in(&format!("COPY {table} FROM STDIN (FORMAT binary)")).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
            for row in rows {
                writer
                    .as_mut()
                    .write(&Vec::from_iter(row.typed().into_iter().map(|own| own.0)))
                    .await?;
            }
            writer.finish().await.map(drop)
        })
    }

    /// Starts a transaction with these `modes`, along with the next statement.
    pub fn begin(&self, modes: &str) {
        self.defer(&format!("BEGIN {modes}"));
        self.is_in_transaction.set(true);
    }

    /// Ends the transaction. After [`Error::Connection`], it may or may not have taken effect.
    pub fn commit(&self) -> Result<()> {
        // A COMMIT behind a failed statement would roll back, and still succeed.
        let (sql, warnings) = (self.deferred.take() + "COMMIT", &self.connection().warnings);
        let before = warnings.load(Relaxed);
        interruptible(|| false, || self.script(&sql))?;
        self.is_in_transaction.set(false);
        // Only a warning tells that the wait for a synchronous standby was cancelled.
        match warnings.load(Relaxed) == before {
            true => Ok(()),
            false => Err(Error::Connection(
                "the commit came with a warning; see the server's log".into(),
            )),
        }
    }
}
