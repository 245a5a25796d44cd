//! What every request shares: certificates, proxies, time-outs and the wording of errors.

use std::io::ErrorKind;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

pub(crate) fn agent_config(
    url: &str,
    patience: Duration,
    follows_redirects: bool,
) -> ConfigBuilder<AgentScope> {
    // The system's roots, or those of SSL_CERT_FILE and SSL_CERT_DIR, so that company proxies work.
    // Reading them takes longer than a search, so a plain local server is spared that.
    let is_plain_local = !follows_redirects && url.starts_with("http://") && is_loopback(url);
    let roots =
        if is_plain_local { Vec::new() } else { rustls_native_certs::load_native_certs().certs };
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    #[allow(
        deprecated,
        reason = "the provider with post-quantum key exchange needs more build tools"
    )]
    let crypto = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(crypto))
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .max_redirects(if follows_redirects { 10 } else { 0 })
        .proxy(Proxy::try_from_env().filter(|_| !is_loopback(url)))
        .user_agent(concat!("memlane/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience))
}

/// Whether `url` names this machine, where a proxy cannot reach it.
fn is_loopback(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

pub(crate) fn explain(error: ureq::Error, patience: Duration) -> String {
    match error {
        ureq::Error::StatusCode(status) => format!("the server answered with status {status}"),
        ureq::Error::Timeout(_) => format!("no answer for {patience:?}"),
        ureq::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => {
            "the connection closed too early".into()
        }
        ureq::Error::Io(error) => error.to_string(),
        // ureq's own messages for these repeat the address, password included.
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => "this is not a valid web address".into(),
        other => other.to_string(),
    }
}

/// `url` without the user name and password that a mirror's address may hold.
pub(crate) fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |start| start + "://".len()));
    format!("{scheme}{}", rest.rsplit_once('@').map_or(rest, |(_, address)| address))
}
