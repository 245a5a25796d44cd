//! Writes that keep the chains of superseded records whole.
//!
//! A record supersedes at most one, and is superseded by at most one, so a history is a line. The
//! newer record names the older in `supersedes`, and the older has the newer's time in `superseded_ms`.

use std::borrow::Cow;
use std::ops::Deref;

use memlane_core::Record;
use memlane_formats::owner_values;

use crate::backend::{ImportStep, Imported};
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::interruption;
use crate::life::is_same_record;
use crate::remember_options::RememberOptions;
use crate::reports::Remembered;
use crate::space::Space;

/// What storing a record has done.
#[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub(crate) enum Stored {
    Added,
    Replaced(Record),
    Unchanged,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// A call, which means every write, and names only records that exist.
    Caller,
    /// A file, which may come again, and in which the superseded record may come later or never.
    File,
}

type Entry<W> = <<W as Deref>::Target as Entries>::Entry;

/// A collection that is being changed, in any back end. It reads as it is so far.
pub(crate) trait Chains: Deref<Target: Entries> {
    /// The collection's model and dimensions.
    fn space(&self) -> &Space;

    /// Sets those, which makes the collection if it does not exist.
    fn set_space(&mut self, space: Space) -> Result<()>;

    /// Stores `record` at the end, in the stead of the entry that has its id.
    fn append(&mut self, record: &Record, old: Option<&Entry<Self>>) -> Result<()>;

    /// Stores `record` where its earlier version `old` stands.
    fn overwrite(&mut self, old: &Entry<Self>, record: &Record) -> Result<()>;

    /// Deletes one entry, whatever it is linked to.
    fn delete_entry(&mut self, entry: &Entry<Self>) -> Result<()>;

    /// One record's part of [`Backend::write`](crate::backend::Backend::write).
    fn remember(
        &mut self,
        model: &str,
        record: &Record,
        options: &RememberOptions,
    ) -> Result<Remembered> {
        if options.unique
            && let Some(id) = self.twin_of(record)?
        {
            return Ok(Remembered { id, was_known: true, replaced: None });
        }
        let replaced = match self.put(model, record, Source::Caller, options.in_place)? {
            Stored::Replaced(old) => Some(old),
            Stored::Added | Stored::Unchanged => None,
        };
        Ok(Remembered { id: record.id.clone(), was_known: false, replaced })
    }

    /// Takes one step of an import, and counts it.
    fn import(&mut self, model: &str, step: &ImportStep, imported: &mut Imported) -> Result<()> {
        let stored = match step {
            ImportStep::Put(record) => self.put(model, record, Source::File, false)?,
            ImportStep::PutInPlace(record) => self.put(model, record, Source::File, true)?,
            ImportStep::Move(id) => {
                return self.entry(id)?.map_or(Ok(()), |entry| self.append(&entry, Some(&entry)));
            }
        };
        imported.added += usize::from(matches!(stored, Stored::Added));
        imported.replaced += usize::from(matches!(stored, Stored::Replaced(_)));
        Ok(())
    }

    /// Stores a record at the end or `in_place`, in the stead of any with its id, whose links it takes over.
    /// Another process may have changed the collection's space since `model` embedded the record.
    fn put(
        &mut self,
        model: &str,
        record: &Record,
        source: Source,
        in_place: bool,
    ) -> Result<Stored> {
        interruption::check()?;
        self.set_space(self.space().with(model, record)?)?;
        let (old, mut successor) = (self.entry(&record.id)?, self.successor(&record.id)?);
        if source != Source::File && old.is_none() && successor.take().is_some() {
            // A file once named this id, which says nothing about a new record that happens to have it.
            self.relink_successor(&record.id, None)?;
        }
        let (old_record, mut record) = (old.as_deref(), Cow::Borrowed(record));
        match (old_record.and_then(|old| old.supersedes.as_ref()), &record.supersedes) {
            (Some(kept), None) => record.to_mut().supersedes = Some(kept.clone()),
            (Some(kept), Some(other)) if kept != other => {
                return Err(refusal(other, format!("{:?} supersedes {kept:?} already", record.id)));
            }
            (None, Some(earlier)) => self.check_link(&record, earlier, source)?,
            _ => {}
        }
        if let Some(successor) = successor {
            let known = old_record.and_then(|old| old.superseded_ms).or(record.superseded_ms);
            record.to_mut().superseded_ms =
                successor.timestamp_ms.or(known).or(Some(self.now_ms()));
        }
        if source == Source::File && old_record.is_some_and(|old| is_same_record(old, &record)) {
            // An earlier write to several shards may have reached only this record's.
            return self.mark_superseded_by(&record).map(|()| Stored::Unchanged);
        }
        match &old {
            Some(old) if in_place => self.overwrite(old, &record)?,
            _ => self.append(&record, old.as_ref())?,
        }
        self.mark_superseded_by(&record)?;
        Ok(old.map_or(Stored::Added, |old| Stored::Replaced(old.into())))
    }

    /// Changes the record `before` into `after` where it stands, unless it has changed meanwhile.
    fn update(&mut self, model: &str, before: &Record, after: &Record) -> Result<bool> {
        let Some(old) = self.entry(&before.id)?.filter(|old| **old == *before) else {
            return Ok(false);
        };
        self.set_space(self.space().with(model, after)?)?;
        self.overwrite(&old, after)?;
        self.mark_superseded_by(after).map(|()| true)
    }

    /// Deletes a record and all that it superseded, and counts them.
    fn forget(&mut self, id: &str) -> Result<usize> {
        let (mut next, mut count) = (self.entry(id)?, 0);
        if next.is_some() {
            self.relink_successor(id, None)?;
        }
        while let Some(entry) = next {
            self.delete_entry(&entry)?;
            count += 1;
            next = self.predecessor(&entry)?;
        }
        Ok(count)
    }

    /// Deletes a record that has expired. What it superseded stays, and stays superseded.
    fn expire(&mut self, id: &str) -> Result<()> {
        let Some(entry) = self.entry(id)? else { return Ok(()) };
        self.delete_entry(&entry)?;
        self.relink_successor(id, entry.into().supersedes)
    }

    fn predecessor(&self, entry: &Entry<Self>) -> Result<Option<Entry<Self>>> {
        entry.supersedes.as_ref().map_or(Ok(None), |id| self.entry(id))
    }

    fn relink_successor(&mut self, id: &str, supersedes: Option<String>) -> Result<()> {
        let Some(successor) = self.successor(id)? else { return Ok(()) };
        let mut record = Record::clone(&successor);
        record.supersedes = supersedes;
        self.overwrite(&successor, &record)
    }

    fn mark_superseded_by(&mut self, newer: &Record) -> Result<()> {
        let Some(older) = newer.supersedes.as_ref().map_or(Ok(None), |id| self.entry(id))? else {
            return Ok(());
        };
        let mut record = Record::clone(&older);
        record.superseded_ms = newer.timestamp_ms.or(record.superseded_ms).or(Some(self.now_ms()));
        if record == *older { Ok(()) } else { self.overwrite(&older, &record) }
    }

    /// Checks that `record` may come to supersede the record `earlier`.
    fn check_link(&self, record: &Record, earlier: &str, source: Source) -> Result<()> {
        let older = self.entry(earlier)?;
        if older.is_none() && source != Source::File {
            return Err(Error::NoRecord(earlier.into()));
        }
        if record.id == earlier {
            return Err(refusal(earlier, "that is the new record's own id".into()));
        }
        if let Some(other) = self.successor(earlier)? {
            let reason =
                format!("{:?} has superseded it; supersede the latest of its history", other.id);
            return Err(refusal(earlier, reason));
        }
        // Forgetting the new record would erase the old one. An export's link was checked when it was made.
        if let Some(older) = older.filter(|older| older.superseded_ms.is_none()) {
            let (theirs, ours) = (owner_values(&older.metadata), owner_values(&record.metadata));
            let differs = |key: &&String| {
                ours.get(*key).is_some_and(|own| own.to_string() != theirs[*key].to_string())
            };
            if let Some(key) = theirs.keys().find(differs) {
                return Err(refusal(
                    earlier,
                    format!("it is another owner's, as its {key:?} differs"),
                ));
            }
        }
        // Both ends are followed in step, so that joining two histories costs only as much as the shorter.
        let (mut before, mut after) = (earlier.to_owned(), record.id.clone());
        while let Some(older) = self.link_of(&before)?.flatten()
            && let Some(newer) = self.successor(&after)?
        {
            if older == record.id {
                return Err(refusal(
                    earlier,
                    format!("it comes after {:?} in their history", record.id),
                ));
            }
            (before, after) = (older, newer.id.clone());
        }
        Ok(())
    }
}

fn refusal(id: &str, reason: String) -> Error {
    Error::CannotSupersede { id: id.into(), reason }
}
