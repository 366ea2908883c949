//! Checks the server's certificate, taking those that libpq takes and the web would not.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
    verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::CN;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::{Certificate, TbsCertificate, Version};

use crate::DatabaseError;

#[derive(Debug)]
pub(super) struct Verifier {
    /// Without them, any certificate will do.
    authorities: Option<Authorities>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
pub(super) struct Authorities {
    roots: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
    has_revocations: bool,
    name_check: NameCheck,
}

/// Where the certificate must name the host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NameCheck {
    None,
    /// Among its alternative names, as on the web.
    Alternatives,
    /// There or, if it has none, as its common name.
    Full,
    /// Like `Full`, in a mode where libpq would not look.
    BeyondLibpq,
}

impl Authorities {
    pub(super) fn new(
        roots: Vec<CertificateDer<'static>>,
        revocations: Vec<CertificateRevocationListDer<'static>>,
        name_check: NameCheck,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, DatabaseError> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let has_revocations = !revocations.is_empty();
        let chains = WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone())
            .with_crls(revocations)
            .enforce_revocation_expiration()
            .build()
            .map_err(|error| {
                let place = "the certificates of `sslrootcert` or the system, or `sslcrl`";
                DatabaseError::other(error).during(place)
            })?;
        Ok(Self {
            roots,
            chains,
            has_revocations,
            name_check,
        })
    }

    fn check(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        use CertificateError::{NotValidForName, NotValidForNameContext};
        let chain = self
            .chains
            .verify_server_cert(shown, intermediates, host, &[], now);
        let Err(refusal) = chain else {
            return Ok(());
        };
        let Some(contents) = contents(shown) else {
            return Err(refusal);
        };
        match refusal {
            // The name is looked at only once the chain has passed.
            Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {}
            _ if self.is_own_root(shown, &contents) => check_dates(&contents, now)?,
            _ if contents.version == Version::V1 => {
                return Err(Error::General(
                    "the server's certificate is of X.509 version 1, whose issuer psql can verify \
                     and this program can't: issue it again with a subjectAltName"
                        .into(),
                ));
            }
            refusal => return Err(refusal),
        }
        let parsed = ParsedCertificate::try_from(shown);
        let is_named = parsed.is_ok_and(|parsed| verify_server_name(&parsed, host).is_ok())
            || (self.name_check != NameCheck::Alternatives && has_common_name(&contents, host));
        let advice = match self.name_check {
            _ if is_named => return Ok(()),
            NameCheck::None => return Ok(()),
            NameCheck::Alternatives | NameCheck::Full => "",
            NameCheck::BeyondLibpq => {
                ". psql checks the name under `sslmode=verify-full` alone, and this program \
                 whenever the URL asks for verification: add `sslcheckhost=0` to skip that"
            }
        };
        Err(Error::General(format!(
            "the server's certificate is not for the host name `{}`{advice}",
            host.to_str()
        )))
    }

    /// `openssl req -x509` marks a self-signed certificate as an authority's, and on the web no
    /// server may show such a one.
    fn is_own_root(&self, shown: &CertificateDer<'_>, contents: &TbsCertificate) -> bool {
        !self.has_revocations
            && contents.issuer == contents.subject
            && self.roots.iter().any(|root| root[..] == shown[..])
    }
}

fn contents(certificate: &CertificateDer<'_>) -> Option<TbsCertificate> {
    Some(Certificate::from_der(certificate).ok()?.tbs_certificate)
}

fn check_dates(contents: &TbsCertificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = contents.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else {
        Ok(())
    }
}

/// libpq falls back on the common name when no alternative name is of the host's kind.
fn has_common_name(contents: &TbsCertificate, host: &ServerName<'_>) -> bool {
    let is_of_kind = |name: &GeneralName| match host {
        ServerName::IpAddress(_) => matches!(name, GeneralName::IpAddress(_)),
        _ => matches!(name, GeneralName::DnsName(_)),
    };
    match contents.get::<SubjectAltName>() {
        Ok(None) => {}
        Ok(Some((_, names))) if !names.0.iter().any(is_of_kind) => {}
        _ => return false,
    }
    let mut attributes = contents.subject.0.iter().flat_map(|part| part.0.iter());
    let Some(name) = attributes.find(|attribute| attribute.oid == CN) else {
        return false;
    };
    let (name, text) = (name.value.value(), host.to_str());
    let parent = text.split_once('.').map(|(_, parent)| parent);
    match (name.strip_prefix(b"*."), parent, host) {
        (Some(name), Some(parent), ServerName::DnsName(_)) => {
            name.eq_ignore_ascii_case(parent.as_bytes())
        }
        _ => name.eq_ignore_ascii_case(text.as_bytes()),
    }
}

/// The key of an X.509 v1 certificate, which rustls can't parse.
fn key_of_version_1(certificate: &CertificateDer<'_>) -> Option<SubjectPublicKeyInfoDer<'static>> {
    let contents = contents(certificate).filter(|contents| contents.version == Version::V1)?;
    Some(contents.subject_public_key_info.to_der().ok()?.into())
}

impl Verifier {
    pub(super) fn new(authorities: Option<Authorities>, provider: &CryptoProvider) -> Self {
        Self {
            authorities,
            algorithms: provider.signature_verification_algorithms,
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(authorities) = &self.authorities {
            authorities.check(shown, intermediates, host, now)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(key) = key_of_version_1(certificate) else {
            return verify_tls12_signature(message, certificate, signed, &self.algorithms);
        };
        let key = webpki::RawPublicKeyEntity::try_from(&key);
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        let schemes = self.algorithms.mapping.iter();
        schemes
            .filter(|(scheme, _)| *scheme == signed.scheme)
            .flat_map(|(_, algorithms)| *algorithms)
            .find_map(|algorithm| {
                key.verify_signature(*algorithm, message, signed.signature())
                    .ok()
            })
            .map(|()| HandshakeSignatureValid::assertion())
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match key_of_version_1(certificate) {
            Some(key) => {
                verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
            }
            None => verify_tls13_signature(message, certificate, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
