//! Passwords, TLS, poolers, time-outs and connections that break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{fs, thread};

use memlane::{Embedder, Error, Filter, Memory, Record, RememberOptions};

use super::servers::{Server, shared};
use crate::run::{Folder, assert_says, corpus, note, recalled, succeeded};

fn at(url: String) -> Folder {
    Folder { url: Some(url), ..Folder::new() }
}

#[test]
fn a_faulty_url_is_refused_with_its_cause_and_without_its_password() {
    let folder = Folder::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("postgres://ada:kiwi@{closed}/memory");
    for (status, line, cause) in [
        (1, format!("--store {url} add plum"), "cannot reach the database: 127.0.0.1"),
        (1, format!("--store {url}?sslmod=require count"), "does not support sslmod"),
        (1, format!("--store {url}?sslmode=verify count"), "verify-full"),
        (
            1,
            format!("--store {url}?sslmode=verify-full&sslrootcert=none count"),
            "sslrootcert none",
        ),
        (1, format!("--store {url}?schema=a\"b count"), "small letters"),
        (1, format!("--store {} add plum", url.replace("//", "/")), "postgres://"),
        (1, format!("--embedder none import {url}"), "memlane copy"),
        (1, format!("backup {url}"), "memlane copy"),
        (1, format!("spread {url}"), "only a collection on PostgreSQL"),
        (1, format!("--store {} add plum", url.replacen(':', "ql%2Bpsycopg:", 1)), "postgres://"),
        (1, "--store host=127.0.0.1+password=kiwi add plum".into(), "postgres://"),
        (1, format!("--store {url}?password=a&kiwi=b count"), "one of the options"),
        (1, format!("--store {url}?schema= count"), "1 to 30"),
        (2, format!("count {url}"), "postgres://..."),
        (2, format!("count --stor={url}"), "--store"),
    ] {
        let said = folder.fail(status, &line);
        assert!(said.contains(cause) && !said.contains("kiwi"), "{line}: {said}");
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_comes_from_the_url_a_variable_or_a_file_and_is_never_shown() {
    let server = Server::start(&[]);
    server.sql("ALTER ROLE postgres PASSWORD 'ki:wi/'");
    fs::write(server.file("data/pg_hba.conf"), "host all all 127.0.0.1/32 scram-sha-256").unwrap();
    server.restart(&[]);
    let with = |password: &str| at(server.url.replace('@', &format!(":{password}@")));
    with("ki:wi%2F").run("--embedder none add plum");
    let shown = with("ki:wi%2F").run("stats") + &format!("{:?}", with("ki:wi%2F").open());
    assert!(shown.contains(&server.url) && !shown.contains("ki:wi"), "{shown}");
    let with_driver = with("ki:wi%2F").url().replacen("postgres:", "postgresql+psycopg:", 1);
    assert_eq!(at(with_driver).run("count"), "1\n");
    let refusal = with("melon").fail(1, "count");
    assert!(refusal.contains("authentication failed") && !refusal.contains("melon"), "{refusal}");

    let (bare, (host, port)) =
        (at("postgres://".into()), server.address().split_once(':').unwrap());
    bare.write("passwords", &format!("other:*:*:*:melon\n{host}:{port}:*:postgres:ki\\:wi/\n"));
    fs::set_permissions(bare.path("passwords"), fs::Permissions::from_mode(0o600)).unwrap();
    let count = |more: (&str, &str)| {
        let variables = [("PGHOST", host), ("PGPORT", port), ("PGUSER", "postgres"), more];
        bare.command("count").envs(variables).output().unwrap()
    };
    assert_eq!(succeeded(count(("PGPASSWORD", "ki:wi/"))), "1\n");
    assert_eq!(succeeded(count(("PGPASSFILE", "passwords"))), "1\n");
    assert_says(
        &String::from_utf8(count(("HOME", ".")).stderr).unwrap(),
        &["wants a password", "PGPASSWORD"],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_checks_what_sslmode_asks_for() {
    let server = Server::start(&[]);
    let count = |host: &str, options: &str| {
        let url = server.url.replace("127.0.0.1", host);
        let options = options.replace('~', server.file("data").to_str().unwrap());
        Memory::open(format!("{url}?hostaddr=127.0.0.1&{options}"))
            .map(drop)
            .map_err(|own| own.to_string())
    };
    assert_says(&count("db", "sslmode=require").unwrap_err(), &["does not support TLS"]);

    let leaf = "-CA root.crt -CAkey root.key -addext basicConstraints=CA:FALSE";
    for (name, subject, more) in [
        ("root", "root", "-addext subjectAltName=DNS:db".into()),
        ("other", "other", String::new()),
        ("server", "db", format!("{leaf} -addext subjectAltName=DNS:db")),
        ("client", "postgres", leaf.into()),
    ] {
        let line = format!(
            "req -x509 -nodes -newkey ed25519 -subj /CN={subject} -keyout {name}.key -out {name}.crt {more}"
        );
        succeeded(
            Command::new("openssl")
                .args(line.split_whitespace())
                .current_dir(server.file("data"))
                .output()
                .unwrap(),
        );
        let owner = server.file("data").metadata().unwrap().uid();
        chown(server.file(&format!("data/{name}.key")), Some(owner), None).unwrap();
    }
    fs::write(server.file("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
    server.restart(&["ssl = on", "ssl_ca_file = 'root.crt'"]);
    for (host, options, refusal) in [
        ("db", "", None),
        ("db", "sslmode=disable", Some("no encryption")),
        ("db", "sslmode=verify-full&sslrootcert=~/root.crt", None),
        ("wrong", "sslmode=verify-full&sslrootcert=~/root.crt", Some("not valid for name")),
        ("wrong", "sslmode=verify-ca&sslrootcert=~/root.crt", None),
        ("db", "sslmode=verify-ca&sslrootcert=~/other.crt", Some("UnknownIssuer")),
        ("db", "sslmode=require&sslrootcert=~/other.crt", Some("UnknownIssuer")),
        ("db", "sslrootcert=system", Some("UnknownIssuer")),
    ] {
        match (count(host, options), refusal) {
            (Err(said), Some(cause)) => assert_says(&said, &[cause]),
            (outcome, _) => assert!(outcome.is_ok() && refusal.is_none(), "{options}: {outcome:?}"),
        }
    }
    fs::write(server.file("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 cert").unwrap();
    server.restart(&["ssl_cert_file = 'root.crt'", "ssl_key_file = 'root.key'"]);
    let self_signed = "sslmode=verify-full&sslrootcert=~/root.crt";
    assert_says(&count("db", self_signed).unwrap_err(), &["client certificate"]);
    count("db", &format!("{self_signed}&sslcert=~/client.crt&sslkey=~/client.key")).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn all_works_behind_pgbouncer_in_transaction_mode_and_leaves_no_setting_behind() {
    let server = Server::start(&[]);
    let pooler = server.pooler();
    let folder = Folder::on(&pooler.url);
    thread::scope(|scope| {
        for writer in 0..4 {
            let folder = &folder;
            scope.spawn(move || {
                let memory = folder.open();
                memory
                    .remember_all(corpus().records(1_300 * writer..1_300 * (writer + 1)))
                    .unwrap();
                for (query, n) in corpus().queries(10, 1_300).iter().zip(0..) {
                    memory.remember(note(&format!("{writer}-{n}"), "kiwi")).unwrap();
                    assert!(!memory.search(query, &Default::default()).unwrap().hits.is_empty());
                }
                memory.close().unwrap();
            });
        }
    });
    assert_eq!(folder.run("check"), "ok: 5240 records\n");
    assert_eq!(folder.run("export").lines().count(), 5_240);
    folder.run("compact");
    let left = "SELECT (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name ~ 'enable|hnsw|path|timeout')
                     + (SELECT count(*) FROM pg_prepared_statements) + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')";
    for _ in 0..8 {
        let asked =
            super::servers::psql(&pooler.url).env_remove("PGOPTIONS").args(["-c", left]).output();
        assert_eq!(succeeded(asked.unwrap()), "0\n");
    }
}

/// A relay to a server that loses the next commit, or only its answer.
struct Relay {
    url: String,
    loses_commit: Arc<AtomicBool>,
    loses_answer: Arc<AtomicBool>,
    /// Whether it takes no more connections once it has lost something.
    then_closes: Arc<AtomicBool>,
}

impl Relay {
    fn to(url: &str) -> Self {
        let target = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url.replace(&target, &listener.local_addr().unwrap().to_string());
        let flags: [Arc<AtomicBool>; 4] = Default::default();
        let [loses_commit, loses_answer, then_closes, _] = flags.clone();
        thread::spawn(move || {
            for mut client in listener.incoming().flatten().filter(|_| !flags[3].load(SeqCst)) {
                let (mut server, flags) = (TcpStream::connect(&target).unwrap(), flags.clone());
                let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
                thread::spawn(move || std::io::copy(&mut from, &mut to));
                thread::spawn(move || {
                    let ([loses_commit, loses_answer, then_closes, is_closed], mut bytes) =
                        (flags, [0; 1 << 16]);
                    while let Ok(count @ 1..) = client.read(&mut bytes) {
                        let commits = bytes[..count].ends_with(b"COMMIT\0");
                        let is_dropped = commits && loses_commit.swap(false, SeqCst);
                        if is_dropped || commits && loses_answer.swap(false, SeqCst) {
                            is_closed.store(then_closes.load(SeqCst), SeqCst);
                            client.shutdown(Shutdown::Both).unwrap();
                        }
                        _ = server.write_all(&bytes[..if is_dropped { 0 } else { count }]);
                    }
                    server.shutdown(Shutdown::Write)
                });
            }
        });
        Self { url, loses_commit, loses_answer, then_closes }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_that_goes_unanswered_takes_effect_once_or_is_not_acknowledged() {
    let folder = shared();
    let (direct, relay) = (folder.open(), Relay::to(folder.url()));
    let builder = Memory::builder().embedder(Embedder::None);
    let memory = builder.clone().open(&relay.url).unwrap();
    for fault in [&relay.loses_commit, &relay.loses_answer] {
        fault.store(true, SeqCst);
        // Done twice, it would have replaced itself, and then have found nothing to forget.
        assert_eq!(
            memory.remember_with(note("one", "kiwi"), &RememberOptions::new()).unwrap().replaced,
            None
        );
        assert!(!fault.swap(true, SeqCst) && direct.get("one").unwrap().is_some());
        assert!(memory.forget("one").unwrap() && !fault.load(SeqCst));
    }
    let impatient = builder.max_wait(Duration::from_millis(200)).open(&relay.url).unwrap();
    relay.then_closes.store(true, SeqCst);
    relay.loses_answer.store(true, SeqCst);
    assert!(matches!(impatient.remember(Record::new("plum")), Err(Error::Unconfirmed(_))));
    assert!(matches!(impatient.remember(Record::new("melon")), Err(Error::Connection(_))));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_silent_host_is_passed_over_and_a_statement_keeps_to_its_time_out() {
    let (folder, silent) = (shared(), TcpListener::bind("127.0.0.1:0").unwrap());
    let first = folder.url().replace('@', &format!("@{},", silent.local_addr().unwrap()));
    let memory = at(format!("{first}&connect_timeout=3")).open();
    memory.remember(note("one", "kiwi")).unwrap();
    let hasty = at(format!("{}&options=-c%20statement_timeout%3D2000", folder.url())).open();
    folder.sql("CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END';
                CREATE TRIGGER slow AFTER DELETE ON records EXECUTE FUNCTION slow()");
    assert_says(&hasty.forget("one").unwrap_err().to_string(), &["statement timeout"]);
    assert_eq!(recalled(&hasty, "kiwi"), ["one"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_memory_works_inside_a_callers_own_tokio_runtime() {
    let (folder, runtime) =
        (shared(), tokio::runtime::Builder::new_current_thread().build().unwrap());
    runtime.block_on(async {
        let memory = folder.open();
        memory.remember(note("one", "kiwi")).unwrap();
        assert_eq!(memory.count(&Filter::new()).unwrap(), 1);
    });
}
