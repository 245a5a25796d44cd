//! Runs the asynchronous driver on its callers' threads, so that a store starts none of its own.

use std::panic::resume_unwind;
use std::pin::pin;
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};

use crate::error::{Error, Result};
use crate::interruption;

/// How often a wait asks whether it should end.
const TICK: Duration = Duration::from_millis(50);

/// `None` only while it is dropped.
pub(super) struct Driver(Option<Runtime>);

impl Drop for Driver {
    fn drop(&mut self) {
        self.let_sockets_close();
        // A plain drop panics in a caller's own asynchronous code.
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Driver {
    pub fn new() -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        Ok(Self(Some(runtime.map_err(|cause| Error::Database(cause.into()))?)))
    }

    fn block_on<T: Send>(&self, work: impl Future<Output = T> + Send) -> T {
        let run =
            || self.0.as_ref().expect("it has its runtime until it is dropped").block_on(work);
        match Handle::try_current() {
            // Tokio refuses to block a thread that runs the caller's own asynchronous code.
            Ok(_) => thread::scope(|scope| scope.spawn(run).join())
                .unwrap_or_else(|own| resume_unwind(own)),
            Err(_) => run(),
        }
    }

    /// Runs `work` until it ends, has taken longer than `limit`, or is interrupted.
    pub fn run<T: Send>(&self, limit: Duration, work: impl Future<Output = T> + Send) -> Result<T> {
        let (started, mut work) = (Instant::now(), pin!(work));
        loop {
            if let Ok(outcome) =
                self.block_on(async { tokio::time::timeout(TICK, &mut work).await })
            {
                return Ok(outcome);
            }
            interruption::check()?;
            if started.elapsed() > limit {
                return Err(Error::Connection(format!("no answer within {limit:?}")));
            }
        }
    }

    /// A dropped connection's socket stays open until the runtime has had a turn.
    pub fn let_sockets_close(&self) {
        self.block_on(tokio::task::yield_now());
    }
}
