//! libpq's TLS parameters, and the connector that they describe.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::Parameters;
use super::user_files::is_open_to_others;
use super::verifier::{Authorities, NameCheck, Verifier};
use crate::DatabaseError;

pub(super) struct Tls {
    pub(super) encryption: Encryption,
    pub(super) trust: Trust,
    /// Whether the handshake begins at once: `sslnegotiation=direct`.
    pub(super) is_direct: bool,
    name_check: NameCheck,
    revocations: Option<PathBuf>,
    /// The files of our certificate and of its key.
    identity: Option<(PathBuf, PathBuf)>,
    versions: Vec<&'static SupportedProtocolVersion>,
    sends_name: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Encryption {
    Disable,
    /// Plain text first, and TLS if the server refuses that.
    Allow,
    /// TLS first, and plain text if that fails.
    Prefer,
    /// TLS if the server offers it, with no second try.
    IfOffered,
    Require,
}

/// Which certificates the server may show.
#[derive(Debug, PartialEq)]
pub(super) enum Trust {
    /// What `sslmode=prefer` and `require` mean to libpq: encrypt, and verify nothing.
    Any,
    System,
    File(PathBuf),
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Unverified(Encryption),
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Unverified(Encryption::Disable)),
    ("allow", Mode::Unverified(Encryption::Allow)),
    ("prefer", Mode::Unverified(Encryption::Prefer)),
    ("require", Mode::Unverified(Encryption::Require)),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

const BIT: [(&str, bool); 2] = [("0", false), ("1", true)];

impl Tls {
    pub(super) fn take(parameters: &mut Parameters) -> Result<Self, DatabaseError> {
        let url_has_mode = parameters.is_in_url("sslmode");
        let url_has_roots = parameters.is_in_url("sslrootcert");
        let required = parameters.choose("requiressl", &BIT)? == Some(true);
        let mode = parameters.choose("sslmode", &MODES)?;
        let verifies = matches!(mode, Some(Mode::VerifyCa | Mode::VerifyFull));
        let trust = match parameters.take("sslrootcert") {
            Some(path) if path == "system" => Trust::System,
            Some(path) if verifies || url_has_roots => Trust::File(path.into()),
            path => match existing(parameters, path, "root.crt") {
                Some(path) => Trust::File(path),
                None if verifies => Trust::System,
                None => Trust::Any,
            },
        };
        // Whoever names an authority in the URL wants no fallback to plain text.
        let insists = url_has_roots || trust == Trust::System;
        let encryption = match mode {
            Some(Mode::VerifyCa | Mode::VerifyFull) => Encryption::Require,
            _ if insists && !url_has_mode => Encryption::Require,
            Some(Mode::Unverified(Encryption::Prefer)) if insists => Encryption::IfOffered,
            Some(Mode::Unverified(encryption)) => encryption,
            None if required => Encryption::Require,
            None => Encryption::Prefer,
        };
        let name_check = match parameters.choose("sslcheckhost", &BIT)? {
            // Anyone can have a certificate from the system's authorities, for some name.
            _ if trust == Trust::System => NameCheck::Alternatives,
            _ if mode == Some(Mode::VerifyFull) => NameCheck::Full,
            Some(true) => NameCheck::Full,
            None if url_has_roots || (url_has_mode && verifies) => NameCheck::BeyondLibpq,
            _ => NameCheck::None,
        };
        let negotiations = [("postgres", false), ("direct", true)];
        let is_direct = parameters.choose("sslnegotiation", &negotiations)? == Some(true);
        if is_direct && encryption != Encryption::Require {
            return Err(DatabaseError::other(
                "`sslnegotiation=direct` needs `sslmode=require` or a stricter mode",
            ));
        }
        let revocations = parameters.take("sslcrl");
        Ok(Self {
            encryption,
            trust,
            is_direct,
            name_check,
            revocations: existing(parameters, revocations, "root.crl"),
            identity: identity(parameters)?,
            versions: versions(parameters)?,
            sends_name: parameters.choose("sslsni", &BIT)? != Some(false),
        })
    }

    /// Reads the files, so that a new connection finds a certificate that has been renewed.
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, DatabaseError> {
        #[allow(deprecated, reason = "ring builds in a fraction of the time of aws-lc")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = match &self.trust {
            Trust::Any => None,
            Trust::System => Some(rustls_native_certs::load_native_certs().certs),
            Trust::File(path) => Some(read_pem("sslrootcert", path)?),
        };
        let authorities = roots.map(|roots| {
            let lists = self.revocations.as_ref();
            let lists = lists.map_or(Ok(Vec::new()), |path| read_pem("sslcrl", path))?;
            Authorities::new(roots, lists, self.name_check, &provider)
        });
        let verifier = Verifier::new(authorities.transpose()?, &provider);
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_protocol_versions(&self.versions)
            .map_err(DatabaseError::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let identity = read_identity(certificate, key, &provider)?;
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
        };
        config.enable_sni = self.sends_name;
        if self.is_direct {
            config.alpn_protocols = vec![b"postgresql".to_vec()];
        }
        Ok(MakeRustlsConnect::new(config))
    }
}

/// The file that is named, or else libpq's default. Like libpq, this passes over a missing one.
fn existing(parameters: &Parameters, named: Option<String>, default: &str) -> Option<PathBuf> {
    let default = || parameters.at_home(&format!(".postgresql/{default}"));
    let path = named.map(PathBuf::from).or_else(default);
    path.filter(|path| path.exists())
}

fn identity(parameters: &mut Parameters) -> Result<Option<(PathBuf, PathBuf)>, DatabaseError> {
    let (certificate, key) = (parameters.take("sslcert"), parameters.take("sslkey"));
    let modes = [("allow", true), ("disable", false)];
    let is_sent = parameters.choose("sslcertmode", &modes)? != Some(false);
    let certificate = existing(parameters, certificate, "postgresql.crt").filter(|_| is_sent);
    let default = || parameters.at_home(".postgresql/postgresql.key");
    let key = key.map(PathBuf::from).or_else(default).unwrap_or_default();
    Ok(certificate.map(|certificate| (certificate, key)))
}

fn versions(
    parameters: &mut Parameters,
) -> Result<Vec<&'static SupportedProtocolVersion>, DatabaseError> {
    let names = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let oldest = parameters.choose("ssl_min_protocol_version", &names)?;
    let newest = parameters.choose("ssl_max_protocol_version", &names[2..])?;
    let allowed = oldest.unwrap_or(2)..=newest.unwrap_or(3);
    let versions = [(2, &TLS12), (3, &TLS13)].into_iter();
    let versions = versions.filter(|(minor, _)| allowed.contains(minor));
    Ok(versions.map(|(_, version)| version).collect())
}

fn read_pem<T: PemObject>(parameter: &str, path: &Path) -> Result<Vec<T>, DatabaseError> {
    let place = format!("`{parameter}` ({})", path.display());
    let items: Vec<T> = T::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| DatabaseError::other(error).during(&place))?;
    if items.is_empty() {
        return Err(DatabaseError::other(format_args!(
            "{place} holds no PEM certificate, key or list of the kind that it should, or an \
             encrypted one"
        )));
    }
    Ok(items)
}

fn read_identity(
    certificate: &Path,
    key: &Path,
    provider: &CryptoProvider,
) -> Result<CertifiedKey, DatabaseError> {
    let chain: Vec<CertificateDer<'_>> = read_pem("sslcert", certificate)?;
    if is_open_to_others(key, 0o037) {
        return Err(DatabaseError::other(format_args!(
            "`sslkey` ({}) is open to others: give it the mode 0600 or 0640",
            key.display()
        )));
    }
    let secret: PrivateKeyDer<'_> = read_pem("sslkey", key)?.swap_remove(0);
    let signer = provider.key_provider.load_private_key(secret);
    let signer = signer.map_err(|error| DatabaseError::other(error).during("`sslkey`"))?;
    // rustls's usual way in refuses an X.509 v1 certificate, which the server may well accept.
    Ok(CertifiedKey::new(chain, signer))
}
