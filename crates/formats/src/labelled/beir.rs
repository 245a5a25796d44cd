//! BEIR's layout (Thakur et al., 2021): a corpus, queries, and graded labels.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use memlane_core::{Metric, Query, Record, limits};

use super::{Collection, Layout, Question};
use crate::error::{Cause, Fault, FormatError, quote};
use crate::json::{Fields, Objects};
use crate::text_file::read_text;

const LAYOUT: Layout = Layout("BEIR");

/// Reads `corpus.jsonl`, and those of `queries.jsonl` that `qrels/test.tsv` labels.
///
/// A document is its title and its text. As in trec_eval, a relevant document that the corpus
/// lacks still counts.
pub fn read_beir(folder: &Path) -> Result<Collection, FormatError> {
    let records = read_items(&folder.join("corpus.jsonl"), "documents", |fields, id, text| {
        let title = fields.take_filled(&["title"])?.map(|title| title.text()).transpose()?;
        let record =
            Record::new(title.map_or_else(|| text.clone(), |title| format!("{title} {text}")));
        let record = record.with_id(id);
        record.validate(Metric::Cosine)?;
        Ok(record)
    })?;
    let mut questions = read_items(&folder.join("queries.jsonl"), "queries", |_, id, text| {
        let query = Query::new(text);
        query.validate(Metric::Cosine)?;
        Ok(Question { id, query, ..Question::default() })
    })?;
    let labels = folder.join("qrels").join("test.tsv");
    label(&read_text(&labels, None)?, &mut questions).map_err(|fault| fault.in_file(&labels))?;
    let labelled: HashSet<_> = questions.iter().flat_map(|q| q.relevant.keys()).collect();
    if !records.iter().any(|record| labelled.contains(&record.id)) {
        let cause = LAYOUT.broken("none of its documents is in corpus.jsonl".into());
        return Err(Fault::from(cause).in_file(&labels));
    }
    Ok(Collection { records, questions })
}

/// `make` gets each object's other fields, its id and its text.
fn read_items<T>(
    path: &Path,
    what: &'static str,
    make: impl Fn(&mut Fields<'_>, String, String) -> Result<T, Cause>,
) -> Result<Vec<T>, FormatError> {
    let mut ids = HashSet::new();
    let mut read = |mut fields: Fields<'_>| {
        let id = LAYOUT.field(&mut fields, "_id")?.label()?;
        if !ids.insert(id.clone()) {
            return Err(LAYOUT.repeated_id(&id));
        }
        let text = LAYOUT.field(&mut fields, "text")?.text()?;
        make(&mut fields, id, text)
    };
    let mut read_all = || {
        let (mut objects, mut items) =
            (Objects::open(path, "line", limits::MAX_RECORD_BYTES)?, Vec::new());
        while let Some((line, fields)) = objects.next()? {
            items.push(read(fields).map_err(|cause| cause.at(line))?);
        }
        if items.is_empty() { Err(Cause::Empty(what).into()) } else { Ok(items) }
    };
    read_all().map_err(|fault: Fault| fault.in_file(path))
}

/// Keeps the questions that have a relevant document.
fn label(text: &str, questions: &mut Vec<Question>) -> Result<(), Fault> {
    let mut grades: HashMap<&str, &mut BTreeMap<String, u32>> =
        questions.iter_mut().map(|question| (&*question.id, &mut question.relevant)).collect();
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let mut lines = lines.peekable();
    let header = lines.peek().and_then(|(line, _)| columns_named(line));
    for (line, number) in lines.skip(header.is_some().into()) {
        let broken = |problem| LAYOUT.broken(problem).at(number);
        let columns = header.unwrap_or([0, 1, 2]);
        let [Some(query), Some(document), Some(grade)] = columns.map(|at| cells(line).nth(at))
        else {
            let line = quote(line);
            return Err(broken(format!(
                "{line} is not a query, a document and a grade between tabs"
            )));
        };
        let whole = grade.parse::<f64>().ok().filter(|grade| grade.fract() == 0.0);
        let grade = whole
            .ok_or_else(|| broken(format!("the grade {} is not a whole number", quote(grade))))?;
        let unknown = || broken(format!("queries.jsonl has no query {}", quote(query)));
        let relevant = grades.get_mut(query).ok_or_else(unknown)?;
        if grade > 0.0 {
            relevant.insert(document.into(), grade as u32);
        }
    }
    questions.retain(|question| !question.relevant.is_empty());
    if questions.is_empty() { Err(Cause::Empty("relevant documents").into()) } else { Ok(()) }
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split('\t').map(|cell| cell.trim().trim_matches('"'))
}

/// Where a header has the query, the document and the grade.
fn columns_named(line: &str) -> Option<[usize; 3]> {
    let place = |name| cells(line).position(|cell| cell.to_ascii_lowercase().starts_with(name));
    Some([place("query")?, place("corpus").or_else(|| place("doc"))?, place("score")?])
}
