//! Fetches one file of known size.

use std::io::{ErrorKind, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

/// Downloads `url`, reading at most one byte more than `expected_bytes`. It gives up after
/// `patience` without a byte, but a slow connection may take as long as it needs.
pub(super) fn download(
    url: &str,
    expected_bytes: u64,
    patience: Duration,
    progress: &dyn Fn(u64),
) -> Result<Vec<u8>, String> {
    const REPORT_EVERY_BYTES: u64 = 256 << 10;

    let response =
        agent(url, patience).get(url).call().map_err(|error| explain(error, patience))?;
    let mut body = response.into_body().into_reader().take(expected_bytes + 1);
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    loop {
        progress(bytes.len() as u64);
        match body.by_ref().take(REPORT_EVERY_BYTES).read_to_end(&mut bytes) {
            Ok(0) => return Ok(bytes),
            Ok(_) => {}
            Err(error) => return Err(explain(error.into(), patience)),
        }
    }
}

fn agent(url: &str, patience: Duration) -> Agent {
    // The system's roots, or those of SSL_CERT_FILE and SSL_CERT_DIR, so that company proxies work.
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    #[allow(deprecated, reason = "post-quantum secrecy does not matter for public, pinned files")]
    let crypto = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(crypto))
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .proxy(Proxy::try_from_env().filter(|_| !is_loopback(url)))
        .user_agent(concat!("memlane/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience))
        .build()
        .into()
}

/// A proxy cannot reach a mirror on this machine.
fn is_loopback(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn explain(error: ureq::Error, patience: Duration) -> String {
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
pub(super) fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |start| start + "://".len()));
    format!("{scheme}{}", rest.rsplit_once('@').map_or(rest, |(_, address)| address))
}
