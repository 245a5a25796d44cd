//! Embeds and writes what a batch has planned.

use std::collections::BTreeMap;

use memlane_core::Record;

use super::tally::Tally;
use crate::backend::{Backend, ImportGroup, ImportStep};
use crate::error::{Error, Result};
use crate::space::Space;
use crate::vectors::Vectors;

/// The model of the records among `steps`, once it is sure that their vectors suit the collection.
pub(super) fn model_of(
    vectors: &Vectors,
    steps: &[ImportStep],
    label: Option<&str>,
    space: &Space,
) -> Result<String> {
    let mut records = steps.iter().filter_map(|step| match step {
        ImportStep::Put(record) | ImportStep::PutInPlace(record) => Some(record),
        ImportStep::Move(_) => None,
    });
    let model = vectors.model_of(records.clone(), label, space)?;
    if let Some(record) = records.find(|record| !record.embeddings.is_empty()) {
        space.with(&model, record)?;
    }
    Ok(model)
}

/// Embeds the texts of all collections that share a model together.
pub(super) fn embed(vectors: &Vectors, groups: &mut [ImportGroup]) -> Result<()> {
    let mut by_model = BTreeMap::<&str, Vec<&mut Record>>::new();
    for ImportGroup { model, steps, .. } in groups {
        by_model.entry(model).or_default().extend(steps.iter_mut().filter_map(|step| match step {
            ImportStep::Put(record) | ImportStep::PutInPlace(record) => Some(record),
            ImportStep::Move(_) => None,
        }));
    }
    by_model.into_iter().try_for_each(|(model, records)| vectors.fill(model, records))
}

/// Writes `groups` in one transaction. If the store refuses a link, each half is tried by itself,
/// down to the faulty lines. `lines` has the line of each step.
pub(super) fn write(
    backend: &dyn Backend,
    mut groups: Vec<ImportGroup>,
    lines: &[usize],
    tally: &mut Tally<'_>,
) -> Result<()> {
    match (backend.import(&groups), lines) {
        (Ok(imported), _) => {
            tally.report.added += imported.added;
            tally.report.replaced += imported.replaced;
            tally.report.unchanged += lines.len() - imported.added - imported.replaced;
        }
        (Err(refusal @ Error::CannotSupersede { .. }), &[line]) => tally.faulty_line(line, refusal),
        (Err(Error::CannotSupersede { .. }), [_, _, ..]) => {
            let (early, late) = lines.split_at(lines.len() / 2);
            let rest = split_off(&mut groups, early.len());
            write(backend, groups, early, tally)?;
            write(backend, rest, late, tally)?;
        }
        (Err(other), _) => return Err(other),
    }
    Ok(())
}

/// Takes all from `groups` but their first `kept` steps.
fn split_off(groups: &mut Vec<ImportGroup>, mut kept: usize) -> Vec<ImportGroup> {
    let mut rest = Vec::new();
    groups.retain_mut(|ImportGroup { collection, model, steps }| {
        let later = steps.split_off(kept.min(steps.len()));
        kept -= steps.len();
        if !later.is_empty() {
            rest.push(ImportGroup {
                collection: collection.clone(),
                model: model.clone(),
                steps: later,
            });
        }
        !steps.is_empty()
    });
    rest
}
