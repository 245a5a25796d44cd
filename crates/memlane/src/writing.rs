//! Remembering and forgetting.

use std::time::SystemTime;

use memlane_core::plumbing::generate_id;
use memlane_core::{Filter, Metric, Record};

use crate::database::Write;
use crate::{Error, Memory, Result};

/// Files read a blank label as none, so such a record could not be exported.
fn check_labels(record: &Record) -> Result<()> {
    let labels = [
        ("id", Some(&record.id)),
        ("tool", record.tool.as_ref()),
        ("session", record.session_id.as_ref()),
        ("agent", record.agent_id.as_ref()),
    ];
    let blank = labels.iter().find(|(_, label)| label.is_some_and(|label| label.trim().is_empty()));
    blank.map_or(Ok(()), |(name, _)| Err(Error::Blank(name)))
}

impl Memory {
    /// Stores a record, in the place of any with its id, and returns the id. A record without a
    /// time gets the present one.
    pub fn remember(&self, record: Record) -> Result<String> {
        let mut ids = self.remember_all([record]).map_err(|error| match error {
            Error::Invalid(memlane_core::Error::InBatch { cause, .. }) => Error::Invalid(*cause),
            other => other,
        })?;
        Ok(ids.pop().unwrap_or_default())
    }

    /// Stores all of `records` at one moment, or none.
    pub fn remember_all(&self, records: impl IntoIterator<Item = Record>) -> Result<Vec<String>> {
        let now_ms =
            SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64);
        let mut records = Vec::from_iter(records);
        for (index, record) in records.iter_mut().enumerate() {
            if record.id.is_empty() {
                record.id = generate_id();
            }
            record.timestamp_ms.get_or_insert(now_ms);
            check_labels(record)?;
            let in_batch = |cause| memlane_core::Error::InBatch { index, cause: Box::new(cause) };
            record.validate(Metric::Cosine).map_err(in_batch)?;
        }
        if !records.is_empty() {
            let put_all =
                |write: &mut Write, all: &[Record]| all.iter().try_for_each(|one| write.put(one));
            let ((), seq) = self.store(&mut records, None, put_all)?;
            self.index.note_write(seq);
        }
        Ok(records.into_iter().map(|record| record.id).collect())
    }

    /// Embeds valid records, and hands them to `put` in a transaction. `label` is the model that
    /// their file names.
    pub(crate) fn store<T>(
        &self,
        records: &mut [Record],
        label: Option<&str>,
        put: impl FnOnce(&mut Write, &[Record]) -> Result<T>,
    ) -> Result<(T, i64)> {
        let space = self.database.head()?.space;
        let supplied = records.iter().find_map(|record| record.embeddings.first());
        let model = self.vectors.model_for_writing(&space, supplied.is_some(), label)?;
        if let (Some(vector), None) = (supplied, space.dimensions) {
            self.vectors.check_first(&model, vector)?;
        }
        // Before the transaction, so that a slow model holds up no other writer.
        if !self.vectors.is_off() {
            self.vectors.fill(&model, records)?;
        }
        self.database.write(|write| {
            // Another process may have changed the space meanwhile.
            write.set_space(write.head.space.with(&model, records)?)?;
            put(write, records)
        })
    }

    /// Forgets the record with this id, and says whether there was one. Its text stays in the
    /// store's files until [`Self::compact`].
    pub fn forget(&self, id: &str) -> Result<bool> {
        Ok(self.forget_all([id])? > 0)
    }

    /// Forgets these records at one moment, and says how many there were.
    pub fn forget_all(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<usize> {
        self.delete(|_| Ok(ids))
    }

    /// Forgets every record that passes `filter`, and says how many there were. Every record
    /// passes an empty filter.
    pub fn forget_matching(&self, filter: &Filter) -> Result<usize> {
        self.delete(|write| Ok(write.matching(filter)?.into_iter().map(|record| record.id)))
    }

    fn delete<I: IntoIterator<Item: AsRef<str>>>(
        &self,
        ids: impl FnOnce(&Write) -> Result<I>,
    ) -> Result<usize> {
        let (count, seq) = self.database.write(|write| {
            ids(write)?.into_iter().map(|id| write.delete(id.as_ref()).map(usize::from)).sum()
        })?;
        self.index.note_write(seq);
        Ok(count)
    }
}
