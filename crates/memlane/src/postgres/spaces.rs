//! Removes the vectors of spaces that are no longer in use. Such a space has its collection's number
//! with a minus sign, so that no `reembed` takes it up again.

use super::client::{Server, Session, Sight, values};
use super::graphs;
use super::head::Head;
use crate::error::Result;

/// Deletes the spaces that `which` picks with their vectors, and returns their numbers.
pub(super) fn delete(session: &Session, head: &Head, which: &str) -> Result<Vec<i32>> {
    session.lift_time_limit();
    let spaces: Vec<i32> = session
        .column(&format!("DELETE FROM spaces WHERE {which} RETURNING number"), &values![])?;
    let graphs =
        (0..head.shards).map(|shard| (format!("{}_{shard}", head.table("graphs")), "space"));
    let tables = [
        (head.table("vectors"), "space"),
        (head.table("totals"), "owner"),
        ("reembedded".into(), "space"),
    ];
    for (table, column) in tables.into_iter().chain(graphs).filter(|_| !spaces.is_empty()) {
        session.run(
            &format!("DELETE FROM {table} WHERE {column} = ANY ($1)"),
            &values![spaces.clone()],
        )?;
    }
    Ok(spaces)
}

/// Removes a collection's retired spaces, while its writers go on.
pub(super) fn remove_retired(server: &Server, name: &str) -> Result<()> {
    let spaces = server.write(Sight::OneMoment, |session| {
        let head = Head::read(server, session, name)?;
        delete(session, &head, &format!("collection = -{}", head.collection))
    })?;
    graphs::remove(server, &spaces)
}
