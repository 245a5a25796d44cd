//! What all of a store's collections share in one client. That is no index, so clients come and go freely.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::client::{Pools, Server, Sight};
use super::graph_builder::Builder;
use super::graphs;
use super::schema;
use super::writing::Write;
use crate::error::Result;
use crate::locking::guard;
use crate::patience::Patience;
use crate::space::Space;

/// The spaces of at most this many collections are remembered.
const MOST_REMEMBERED: usize = 10_000;
/// A write to more collections than this takes no advisory lock for each.
const MOST_LOCKED: usize = 16;

/// What a write has made of one collection.
pub(super) struct Changed<T> {
    pub outcome: T,
    pub is_graph_due: bool,
}

pub(super) struct Store {
    pub server: Arc<Server>,
    pub builder: Builder,
    /// Each collection's space as a search last saw it, which saves the next one a round trip.
    spaces: Mutex<HashMap<String, Space>>,
}

impl Drop for Store {
    fn drop(&mut self) {
        // A failure has been logged, and loses no record.
        _ = self.builder.finish(self.server.patience.0);
    }
}

impl Store {
    pub fn open(url: &str, create: bool, patience: Patience) -> Result<Self> {
        let pools = Pools::new(url, patience.0)?;
        let search_path = schema::open(&pools, create)?;
        let server = Arc::new(Server::new(pools, search_path, patience));
        Ok(Self { server, builder: Builder::default(), spaces: Mutex::default() })
    }

    /// Changes the collections with these `names` in one transaction; `work` gets each one's index.
    pub fn change<T>(
        &self,
        names: &[&str],
        mut work: impl FnMut(usize, &mut Write) -> Result<T>,
    ) -> Result<Vec<Changed<T>>> {
        let (wants_sweep, gives_way) = (Cell::new(false), names.len() <= MOST_LOCKED);
        self.server.write(Sight::OneMoment, |session| {
            let change = |(index, name): (usize, &&str)| {
                let mut write = Write::begin(&self.server, session, name, gives_way, &wants_sweep)?;
                let outcome = work(index, &mut write)?;
                write.store()?;
                Ok(Changed { outcome, is_graph_due: graphs::is_due(session, &write.head)? })
            };
            names.iter().enumerate().map(change).collect()
        })
    }

    pub fn remembered_space(&self, name: &str) -> Option<Space> {
        guard(&self.spaces).get(name).cloned()
    }

    pub fn remember_space(&self, name: &str, space: &Space) {
        let mut spaces = guard(&self.spaces);
        if spaces.len() >= MOST_REMEMBERED {
            spaces.clear();
        }
        // Any write may give the collection its first vector, and a dense search would not ask again.
        match space.awaits_vectors() {
            true => spaces.remove(name),
            false => spaces.insert(name.into(), space.clone()),
        };
    }
}
