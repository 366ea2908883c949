//! TLS to PostgreSQL.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Trust;
use crate::DatabaseError;

pub(super) fn connector(trust: &Trust) -> Result<MakeRustlsConnect, DatabaseError> {
    #[allow(deprecated, reason = "ring builds in a fraction of the time of aws-lc")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let any = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(DatabaseError::other)?;
    let config = match trust {
        Trust::Any => config.dangerous().with_custom_certificate_verifier(any),
        Trust::System => {
            let certificates = rustls_native_certs::load_native_certs().certs;
            config.with_root_certificates(roots(certificates, "the system's store")?)
        }
        Trust::File(path) => {
            let place = format!("`sslrootcert` ({path})");
            let certificates = CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| DatabaseError::other(error).during(&place))?;
            config.with_root_certificates(roots(certificates, &place)?)
        }
    };
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}

fn roots(
    certificates: Vec<CertificateDer<'static>>,
    place: &str,
) -> Result<RootCertStore, DatabaseError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(DatabaseError::other(format_args!(
            "{place} holds no PEM certificate"
        )));
    }
    Ok(roots)
}

#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
