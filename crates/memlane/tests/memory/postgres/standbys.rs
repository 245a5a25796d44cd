//! Searches on a hot standby.

use super::servers::{Server, eventually};
use crate::run::{Folder, note, recalled};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_standby_answers_only_while_it_is_fresh_enough_and_has_ones_own_writes() {
    let primary = Server::start(&["log_statement = all"]);
    let standby = primary.standby();
    let folder = Folder::on(&primary.before(&standby));
    let with = |staleness| {
        let url = format!(
            "{}&target_session_attrs=prefer-standby&max_staleness={staleness}",
            folder.url()
        );
        Folder { url: Some(url), ..Folder::new() }.open()
    };
    let (writer, lax, strict) = (folder.open(), with(3_600), with(0));
    let searches = |server: &Server| server.log().matches("FROM postings WHERE").count();
    writer.remember(note("one", "kiwi")).unwrap();
    eventually("the standby answers", || {
        recalled(&lax, "kiwi") == ["one"] && searches(&standby) > 0
    });

    standby.sql("SELECT pg_wal_replay_pause()");
    eventually("it pauses", || standby.sql("SELECT pg_get_wal_replay_pause_state()") == "paused");
    writer.remember(note("two", "plum")).unwrap();
    let before = searches(&primary);
    assert!(
        recalled(&lax, "plum").is_empty()
            && recalled(&lax, "kiwi") == ["one"]
            && searches(&primary) == before
    );
    assert_eq!(recalled(&strict, "plum"), ["two"]);
    lax.remember(note("three", "melon")).unwrap();
    assert_eq!(recalled(&lax, "melon"), ["three"]);

    standby.sql("SELECT pg_wal_replay_resume()");
    let before = searches(&standby);
    eventually("it answers again", || {
        recalled(&lax, "melon") == ["three"] && searches(&standby) > before
    });
    let alone = folder.url().replace(&format!("{},", primary.address()), "")
        + "&target_session_attrs=standby";
    assert_eq!(recalled(&Folder { url: Some(alone), ..Folder::new() }.open(), "plum"), ["two"]);
    standby.order("kill", &[]);
    assert_eq!(recalled(&lax, "plum"), ["two"]);
}
