//! TLS, with the checks that libpq's `sslmode` names.

use std::path::Path;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::keywords::Keywords;
use super::url::fault;
use crate::error::{Result, shown};

pub(crate) struct Tls {
    /// The value of `sslmode`.
    pub mode: &'static str,
    pub(super) connector: MakeRustlsConnect,
}

/// All that a PEM file has of one kind, which must be something.
fn read_pem<T: PemObject>(keyword: &str, path: &Path) -> Result<Vec<T>> {
    let refuse = |cause| fault(format_args!("cannot read the {keyword} {}: {cause}", shown(path)));
    let all = T::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let all = all.map_err(|cause| refuse(cause.to_string()))?;
    if all.is_empty() {
        Err(refuse("it holds none in unencrypted PEM form".into()))
    } else {
        Ok(all)
    }
}

impl Tls {
    pub(super) fn of(given: &mut Keywords) -> Result<Self> {
        let root_file = given.file("sslrootcert", ".postgresql/root.crt");
        let trusts_system = root_file.as_deref() == Some(Path::new("system"));
        let modes = ["prefer", "disable", "allow", "require", "verify-ca", "verify-full"];
        // Anyone can get a certificate from the system's authorities, so only its name proves anything.
        let mode = given.choice("sslmode", &modes[if trusts_system { 5 } else { 0 }..])?;
        let roots = match root_file.filter(|_| modes[3..].contains(&mode)) {
            Some(_) if trusts_system => rustls_native_certs::load_native_certs().certs,
            Some(path) => read_pem("sslrootcert", &path)?,
            None if mode.starts_with("verify") => {
                return Err(fault(format_args!(
                    "sslmode={mode} needs sslrootcert: the file of your server's authority, or `system`"
                )));
            }
            None => Vec::new(),
        };
        #[allow(deprecated, reason = "the other provider takes minutes to build")]
        let provider = Arc::new(crypto::ring::default_provider());
        let revoked = given.file("sslcrl", ".postgresql/root.crl");
        let revoked = revoked.map_or(Ok(Vec::new()), |path| read_pem("sslcrl", &path))?;
        let chain = (trusts_system || !roots.is_empty()).then(|| {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots.iter().cloned());
            let builder =
                WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone());
            builder.with_crls(revoked).build().map_err(fault)
        });
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier {
            chain: chain.transpose()?,
            roots,
            checks_name: mode == "verify-full",
            algorithms,
        };

        let versions = match given.choice("ssl_min_protocol_version", &["TLSv1.2", "TLSv1.3"])? {
            "TLSv1.3" => &[&rustls::version::TLS13][..],
            _ => rustls::ALL_VERSIONS,
        };
        let builder =
            ClientConfig::builder_with_provider(provider).with_protocol_versions(versions);
        let builder = builder
            .map_err(fault)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let key = given.file("sslkey", ".postgresql/postgresql.key");
        let mut config = match (given.file("sslcert", ".postgresql/postgresql.crt"), key) {
            (None, _) => builder.with_no_client_auth(),
            (Some(_), None) => return Err(fault("sslcert needs sslkey")),
            (Some(certificate), Some(key)) => {
                let key = read_pem::<PrivateKeyDer>("sslkey", &key)?.remove(0);
                builder
                    .with_client_auth_cert(read_pem("sslcert", &certificate)?, key)
                    .map_err(fault)?
            }
        };
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(Self { mode, connector: MakeRustlsConnect::new(config) })
    }

    pub(super) fn negotiation(&self) -> SslMode {
        match self.mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            _ => SslMode::Require,
        }
    }
}

#[derive(Debug)]
struct Verifier {
    /// Checks that a certificate leads to one of the `roots`; `None` if any will do.
    chain: Option<Arc<WebPkiServerVerifier>>,
    roots: Vec<CertificateDer<'static>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        use CertificateError::{NotValidForName, NotValidForNameContext, Other};
        let Some(chain) = &self.chain else { return Ok(ServerCertVerified::assertion()) };
        match chain.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain is sound.
            Ok(_)
            | Err(rustls::Error::InvalidCertificate(
                NotValidForName | NotValidForNameContext { .. },
            )) => {}
            // A self-signed certificate that is its own root is refused only for being an authority.
            Err(rustls::Error::InvalidCertificate(Other(_)))
                if self.roots.contains(certificate) => {}
            Err(refusal) => return Err(refusal),
        }
        if self.checks_name {
            rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
