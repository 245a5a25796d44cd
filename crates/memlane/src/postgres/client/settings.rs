//! What a URL and the `PG*` variables ask for, checked before any connection is made.

use std::env;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::failures::described;
use super::keywords::Keywords;
use super::password_file;
use super::tls::Tls;
use super::url::{Url, fault};
use crate::error::Result;

/// Each of libpq's variables, after `PG`, and the keyword that it stands in for.
#[rustfmt::skip]
const VARIABLES: [(&str, &str); 26] = [
    ("HOST", "host"), ("HOSTADDR", "hostaddr"), ("PORT", "port"), ("DATABASE", "dbname"),
    ("USER", "user"), ("PASSWORD", "password"), ("PASSFILE", "passfile"), ("OPTIONS", "options"),
    ("APPNAME", "application_name"), ("CONNECT_TIMEOUT", "connect_timeout"), ("SERVICE", "service"),
    ("SSLMODE", "sslmode"), ("SSLROOTCERT", "sslrootcert"), ("SSLCRL", "sslcrl"),
    ("SSLCERT", "sslcert"), ("SSLKEY", "sslkey"), ("SSLNEGOTIATION", "sslnegotiation"),
    ("SSLMINPROTOCOLVERSION", "ssl_min_protocol_version"), ("CHANNELBINDING", "channel_binding"),
    ("GSSENCMODE", "gssencmode"), ("REQUIREAUTH", "require_auth"), ("REQUIREPEER", "requirepeer"),
    ("TARGETSESSIONATTRS", "target_session_attrs"), ("LOADBALANCEHOSTS", "load_balance_hosts"),
    ("REQUIRESSL", "requiressl"), ("SSLCRLDIR", "sslcrldir"),
];
/// The keywords that the driver reads itself, with our defaults. These notice a lost host within a
/// minute, where the system's would take hours.
const FOR_THE_DRIVER: [(&str, &str); 9] = [
    ("application_name", "memlane"),
    ("options", ""),
    ("channel_binding", ""),
    ("sslnegotiation", ""),
    ("keepalives", ""),
    ("keepalives_idle", "30"),
    ("keepalives_interval", "10"),
    ("keepalives_count", "3"),
    ("tcp_user_timeout", ""),
];
/// Where builds of libpq look for a socket if no host is named.
const SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";
/// Leaves room for what the name of a shard's schema adds, within PostgreSQL's 63 bytes.
const MAX_SCHEMA_BYTES: usize = 30;

/// One server that a URL names.
pub(crate) struct Host {
    pub name: String,
    pub port: u16,
    pub(super) config: Config,
}

pub(crate) struct Settings {
    /// The URL without its password.
    pub shown: String,
    pub hosts: Vec<Host>,
    pub user: String,
    pub database: String,
    /// A name that is safe to put into SQL between double quotes.
    pub schema: String,
    pub tls: Tls,
    pub(super) connect_timeout: Option<Duration>,
    pub(super) pool_size: usize,
    pub(super) shuffles_hosts: bool,
    /// How far a standby may lag and still answer; `None` if searches go to the primary.
    pub(super) max_staleness: Option<Duration>,
}

impl Keywords {
    fn driver_config(&mut self) -> Result<Config> {
        let fallback_name = self.take("fallback_application_name");
        let pairs = FOR_THE_DRIVER.iter().filter_map(|&(keyword, default)| {
            let fallback = fallback_name.clone().filter(|_| keyword == "application_name");
            let value = self.take(keyword).or(fallback).unwrap_or(default.into());
            let keyword = keyword.replace("keepalives_count", "keepalives_retries");
            let quoted = value.replace('\\', r"\\").replace('\'', r"\'");
            (!value.is_empty()).then(|| format!("{keyword}='{quoted}' "))
        });
        String::from_iter(pairs).parse().map_err(|cause| fault(described(&cause)))
    }

    /// Each host's name, port and any address.
    fn hosts(&mut self) -> Result<Vec<(String, u16, Option<String>)>> {
        let split = |list: String| Vec::from_iter(list.split(',').map(String::from));
        let addresses = self.take("hostaddr");
        let names = split(self.take("host").or(addresses.clone()).unwrap_or(SOCKET_FOLDERS.into()));
        let (ports, addresses) =
            (split(self.take("port").unwrap_or_default()), addresses.map(split));
        if ![1, names.len()].contains(&ports.len())
            || addresses.as_ref().is_some_and(|own| own.len() != names.len())
        {
            return Err(fault("the lists of hosts, ports and addresses differ in length"));
        }
        let host = |(index, name): (usize, String)| {
            let port = ports.get(index).unwrap_or(&ports[0]);
            let port = if port.is_empty() { Ok(5432) } else { port.parse() };
            let port = port.map_err(|_| fault("a port is not a number up to 65535"))?;
            Ok((name, port, addresses.as_ref().map(|own| own[index].clone())))
        };
        names.into_iter().enumerate().map(host).collect()
    }
}

fn check_schema(name: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    match (1..=MAX_SCHEMA_BYTES).contains(&name.len())
        && name.bytes().all(is_plain)
        && !name.starts_with("pg_")
    {
        true => Ok(()),
        false => Err(fault(format_args!(
            "schema must be 1 to {MAX_SCHEMA_BYTES} small letters, digits and _, and not start with pg_"
        ))),
    }
}

impl Settings {
    pub fn of(url: &str) -> Result<Self> {
        let Url { keywords, without_password: shown, has_secret_option } = Url::parse(url)?;
        let mut given = Keywords(keywords);
        for (variable, keyword) in VARIABLES {
            if let Some(value) = env::var(format!("PG{variable}")).ok().filter(|v| !v.is_empty()) {
                given.0.entry(keyword.into()).or_insert(value);
            }
        }
        let user = given.take("user").or_else(|| whoami::username().ok());
        let user = user.ok_or_else(|| fault("it names no user"))?;
        let database = given.take("dbname").unwrap_or(user.clone());
        let (password, passfile) = (given.take("password"), given.file("passfile", ".pgpass"));
        let passwords =
            passfile.filter(|_| password.is_none()).map(|own| password_file::read(&own));
        let (tls, mut common) = (Tls::of(&mut given)?, given.driver_config()?);
        common.user(&user).dbname(&database);

        let mut hosts = Vec::new();
        for (name, port, address) in given.hosts()? {
            let (mut config, is_socket) = (common.clone(), name.starts_with('/'));
            config.host(&name).port(port);
            config.ssl_mode(if is_socket { SslMode::Disable } else { tls.negotiation() });
            if let Some(address) = address {
                config.hostaddr(address.parse().map_err(|_| fault("hostaddr is no IP address"))?);
            }
            let fields =
                [if is_socket { "localhost" } else { &name }, &port.to_string(), &database, &user];
            let filed = || password_file::find(passwords.as_deref()?, fields);
            if let Some(password) = password.clone().or_else(filed) {
                config.password(password);
            }
            hosts.push(Host { name, port, config });
        }

        let schema = given.take("schema").unwrap_or("memlane".into());
        check_schema(&schema)?;
        let timeout = given.number("connect_timeout", 10, "a whole number of seconds")?;
        let pool_size = given.number("pool_size", 16, "a whole number")?;
        // Building a graph takes two connections, and must leave one for the calls.
        if !(3..=1_024).contains(&pool_size) {
            return Err(fault("pool_size must be from 3 to 1024"));
        }
        let targets = ["any", "read-write", "primary", "prefer-standby", "standby", "read-only"];
        let uses_standbys = targets[3..].contains(&given.choice("target_session_attrs", &targets)?);
        if !uses_standbys && given.0.contains_key("max_staleness") {
            return Err(fault("max_staleness needs target_session_attrs=prefer-standby"));
        }
        let staleness =
            Duration::try_from_secs_f64(given.number("max_staleness", 1.0, "seconds")?);
        let staleness = staleness.map_err(|_| fault("max_staleness must be 0 or more seconds"))?;
        let shuffles_hosts =
            given.choice("load_balance_hosts", &["disable", "random"])? == "random";
        given.choice("gssencmode", &["disable", "prefer"])?;
        // Users' texts travel as bytes, which no encoding touches.
        given.take("client_encoding");
        if let Some(keyword) = given.0.keys().next() {
            let keyword = if has_secret_option { "one of the options" } else { keyword };
            return Err(fault(format_args!(
                "memlane does not support {keyword}, be it an option or its PG variable; docs/postgres.md lists those that it does"
            )));
        }
        Ok(Self {
            shown,
            hosts,
            user,
            database,
            schema,
            tls,
            connect_timeout: (timeout > 0).then(|| Duration::from_secs(timeout)),
            pool_size,
            shuffles_hosts,
            max_staleness: uses_standbys.then_some(staleness),
        })
    }
}
