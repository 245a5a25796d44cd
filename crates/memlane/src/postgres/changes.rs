//! A write's changes. They gather in the client, and are stored a page at a time.

use memlane_core::Record;

use super::client::values;
use super::head::Head;
use super::keys::{key_of, place_of};
use super::rows::{Entry, encode, encode_vectors};
use super::writing::Write;
use crate::chains::Chains;
use crate::error::Result;
use crate::space::Space;

impl Write<'_> {
    /// Sends the changes so far to the server.
    pub fn store(&mut self) -> Result<()> {
        let (removed, added) =
            (std::mem::take(&mut self.pending.removed), std::mem::take(&mut self.pending.added));
        let forgotten = Vec::from_iter(std::mem::take(&mut self.pending.forgotten).into_values());
        let (session, Head { collection, space_number: space, .. }) =
            (self.session, self.head.clone());
        let (records, vectors) = (self.head.table("records"), self.head.table("vectors"));
        // A vector that stays where it is costs the graph nothing.
        let keeps_vectors = |place: &i64| {
            let both = removed.get(place).zip(added.get(place));
            both.is_some_and(|(old, new)| {
                (&old.embeddings, &old.chunks) == (&new.embeddings, &new.chunks)
            })
        };
        if !removed.is_empty() {
            let places = Vec::from_iter(removed.keys().copied());
            session.run(
                &format!("DELETE FROM {records} WHERE place = ANY ($1)"),
                &values![places.clone()],
            )?;
            let sql = format!("DELETE FROM {vectors} WHERE space = {space} AND place = ANY ($1)");
            session.run(
                &sql,
                &values![Vec::from_iter(places.into_iter().filter(|own| !keeps_vectors(own)))],
            )?;
        }
        session.copy(
            &records,
            &Vec::from_iter(added.values().map(|entry| encode(collection, entry))),
        )?;
        let with_new_vectors = added.values().filter(|entry| !keeps_vectors(&entry.place));
        let rows = with_new_vectors.flat_map(|entry| encode_vectors(space, entry.place, entry));
        session.copy(&vectors, &Vec::from_iter(rows))?;
        if !forgotten.is_empty() {
            let sql = "INSERT INTO forgotten SELECT * FROM unnest($1, $2, $3)
                       ON CONFLICT (id_key) DO UPDATE SET turn_ms = excluded.turn_ms, place = excluded.place";
            let keys = Vec::from_iter(forgotten.iter().map(|entry| key_of(collection, &entry.id)));
            let (turns, places): (Vec<_>, Vec<_>) =
                forgotten.iter().map(|own| (own.turn_ms, own.place)).unzip();
            session.run(sql, &values![keys, turns, places])?;
        }
        self.pending.latest_turns.clear();
        Ok(())
    }

    fn remove(&mut self, entry: &Entry) {
        if self.pending.added.remove(&entry.place).is_none() {
            self.pending.removed.insert(entry.place, entry.clone());
        }
        let known = self.moment.known.get_mut();
        known.entries.insert(entry.id.clone(), None);
        known.successors.extend(entry.supersedes.clone().map(|older| (older, None)));
    }

    /// The time of the latest turn in the session of an undated record, or else the least.
    fn latest_turn(&mut self, record: &Record) -> Result<i64> {
        let Some(name) = &record.session_id else { return Ok(i64::MIN) };
        if !self.pending.latest_turns.contains_key(name) {
            let sql = format!(
                "SELECT turn_ms FROM {} WHERE session_key = $1 AND place <> ALL ($2) ORDER BY turn_ms DESC LIMIT 1",
                self.head.table("records")
            );
            let in_session = |entry: &&Entry| entry.session_id.as_ref() == Some(name);
            let gone = Vec::from_iter(
                self.pending.removed.values().filter(in_session).map(|entry| entry.place),
            );
            let stored: Vec<i64> =
                self.session.column(&sql, &values![key_of(self.head.collection, name), gone])?;
            let turns = stored
                .into_iter()
                .chain(self.pending.added.values().filter(in_session).map(|own| own.turn_ms));
            self.pending.latest_turns.insert(name.clone(), turns.max().unwrap_or(i64::MIN));
        }
        Ok(self.pending.latest_turns[name])
    }

    fn add(&mut self, record: &Record, place: i64, turn_ms: Option<i64>) -> Result<()> {
        let turn_ms =
            record.timestamp_ms.or(turn_ms).map_or_else(|| self.latest_turn(record), Ok)?;
        if let Some(latest) =
            record.session_id.as_ref().and_then(|own| self.pending.latest_turns.get_mut(own))
        {
            *latest = turn_ms.max(*latest);
        }
        let (entry, known) =
            (Entry { place, turn_ms, record: record.clone().into() }, self.moment.known.get_mut());
        known.entries.insert(record.id.clone(), Some(entry.clone()));
        known
            .successors
            .extend(record.supersedes.clone().map(|older| (older, Some(record.id.clone()))));
        self.pending.added.insert(place, entry);
        Ok(())
    }
}

impl Chains for Write<'_> {
    fn space(&self) -> &Space {
        &self.head.space
    }

    fn set_space(&mut self, space: Space) -> Result<()> {
        if let (None, Some(model)) = (&self.head.space.model, &space.model) {
            self.create()?;
            self.moment.head.space_number = self.add_space(model)?;
            let Head { collection, space_number, .. } = self.head;
            self.session.defer(&format!(
                "UPDATE collections SET space = {space_number} WHERE number = {collection}"
            ));
        }
        if let (None, Some(dimensions)) = (self.head.space.dimensions, space.dimensions) {
            let number = self.head.space_number;
            self.session.defer(&format!(
                "UPDATE spaces SET dimensions = {dimensions} WHERE number = {number}"
            ));
        }
        self.moment.head.space = space;
        Ok(())
    }

    fn append(&mut self, record: &Record, old: Option<&Entry>) -> Result<()> {
        old.into_iter().for_each(|old| self.remove(old));
        if self.pending.numbers.is_empty() {
            let sql = format!(
                "SELECT nextval('places') FROM generate_series(1, {})",
                self.pending.numbers_wanted.max(1)
            );
            self.pending.numbers = self.session.column(&sql, &values![])?.into();
        }
        let number = self.pending.numbers.pop_front().expect("at least one number was asked for");
        self.add(record, place_of(number, &record.id), None)
    }

    fn overwrite(&mut self, old: &Entry, record: &Record) -> Result<()> {
        self.remove(old);
        self.add(record, old.place, (record.session_id == old.session_id).then_some(old.turn_ms))
    }

    fn delete_entry(&mut self, entry: &Entry) -> Result<()> {
        self.remove(entry);
        self.pending.forgotten.insert(entry.id.clone(), entry.clone());
        Ok(())
    }
}
