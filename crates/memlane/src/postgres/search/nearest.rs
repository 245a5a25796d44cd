//! The nearest vectors, by pgvector's HNSW index or by comparing each. Both report the exact cosine.

use std::collections::HashSet;

use super::scored::{Among, Scored};
use crate::error::Result;
use crate::postgres::client::values;
use crate::postgres::graphs::indexed_form;
use crate::postgres::reading::Moment;
use crate::postgres::rows::{Chunk, VECTOR_COLUMNS, decode_vector};

/// As in the embedded store.
const DEFAULT_EF: usize = 100;
/// pgvector's limit. A longer walk goes on in rounds of this size.
const MOST_EF: usize = 1_000;
/// pgvector gives an iterative scan up not far beyond this.
pub(super) const LONGEST_WALK: usize = 10_000;

/// The nearest `count` records, nearest first.
pub(super) fn by_scan(
    moment: &Moment,
    vector: &[f32],
    among: Among<'_>,
    count: usize,
) -> Result<Vec<Scored>> {
    let (head, mut values) = (&moment.head, values![vector.to_vec()]);
    let also = among.map(|places| format!("AND place = ANY ({})", values.bind(places.to_vec())));
    // Every distance is below 3. Not knowing that, a coordinator lets its shards compare the vectors.
    let sql = format!(
        "SELECT place, (1 - min(embedding <=> $1::vector))::float4 FROM {} WHERE space = {} {}
         GROUP BY {} HAVING min(embedding <=> $1::vector) < 3 ORDER BY 2 DESC, place LIMIT {count}",
        head.table("vectors"),
        head.space_number,
        also.unwrap_or_default(),
        head.by_record()
    );
    moment.session.rows(&sql, &values)?.iter().map(Scored::decode).collect()
}

/// The records of about the nearest `count` vectors, nearest first. The walk has read those vectors,
/// so `keep` can have each that is its record's only one, and need not ask again.
pub(super) fn by_graph(
    moment: &Moment,
    vector: &[f32],
    ef: Option<usize>,
    count: usize,
    keep: Option<&dyn Fn(Chunk)>,
) -> Result<Vec<Scored>> {
    let Moment { session, head, .. } = moment;
    let ef = ef.unwrap_or(DEFAULT_EF).max(count).min(MOST_EF);
    // A planner that takes the collection for a small one would rather sort it.
    session.defer(&format!(
        "SET LOCAL hnsw.ef_search = {ef}; SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL enable_sort = off"
    ));
    let columns = if keep.is_some() { VECTOR_COLUMNS } else { "place" };
    let sql = format!(
        "SELECT {columns}, chunks, (1 - (embedding <=> $1::vector))::float4 FROM {} WHERE space = {}
         ORDER BY {} <#> {} LIMIT {count}",
        head.table("vectors"),
        head.space_number,
        indexed_form("embedding", vector.len()),
        indexed_form("$1::vector", vector.len())
    );
    let rows = session.rows(&sql, &values![vector.to_vec()])?;
    session.defer("SET LOCAL enable_sort = on");
    for (row, keep) in rows.iter().filter_map(|row| Some((row, keep?))) {
        if row.try_get::<_, i32>("chunks")? == 1 {
            keep(decode_vector(row)?);
        }
    }
    let (mut found, mut seen) =
        (rows.iter().map(Scored::decode).collect::<Result<Vec<_>>>()?, HashSet::new());
    found.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.place.cmp(&b.place)));
    found.retain(|own| seen.insert(own.place));
    Ok(found)
}
