//! Why a signature could not be made or was refused.

use std::fmt;

use crate::Profile;

/// A signature that could not be made, or one that a verifier refused.
///
/// It displays as AdCP's code, such as `request_signature_digest_mismatch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignatureError {
    profile: Profile,
    reason: Reason,
}

impl SignatureError {
    #[doc(hidden)]
    pub fn new(profile: Profile, reason: Reason) -> Self {
        Self { profile, reason }
    }

    #[doc(hidden)]
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The `WWW-Authenticate` value that reports this refusal.
    #[doc(hidden)]
    pub fn challenge(&self) -> String {
        format!("Signature error=\"{self}\"")
    }
}

impl fmt::Display for SignatureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.profile {
            Profile::Request | Profile::OlderRequest { .. } => "request",
            Profile::Webhook => "webhook",
        };
        write!(f, "{prefix}_{}", self.reason.as_str())
    }
}

impl std::error::Error for SignatureError {}

macro_rules! reasons {
    ($($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        /// AdCP's signature error codes, less their `request_` or `webhook_` prefix.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            $(#[doc = concat!("`", $code, "`")] $(#[$doc])* $name,)*
        }

        impl Reason {
            fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $code,)*
                }
            }
        }
    };
}

reasons! {
    Required = "signature_required",
    HeaderMalformed = "signature_header_malformed",
    ParamsIncomplete = "signature_params_incomplete",
    TagInvalid = "signature_tag_invalid",
    AlgNotAllowed = "signature_alg_not_allowed",
    WindowInvalid = "signature_window_invalid",
    ComponentsIncomplete = "signature_components_incomplete",
    TargetUriMalformed = "target_uri_malformed",
    KeyUnknown = "signature_key_unknown",
    KeyPurposeInvalid = "signature_key_purpose_invalid",
    KeyRevoked = "signature_key_revoked",
    RevocationStale = "signature_revocation_stale",
    RateAbuse = "signature_rate_abuse",
    Invalid = "signature_invalid",
    DigestMismatch = "signature_digest_mismatch",
    Replayed = "signature_replayed",
    BodyMalformed = "body_malformed",
    ModeMismatch = "mode_mismatch",
    CapabilitiesUnreachable = "signature_capabilities_unreachable",
    BrandJsonUrlMissing = "signature_brand_json_url_missing",
    BrandJsonUnreachable = "signature_brand_json_unreachable",
    BrandJsonMalformed = "signature_brand_json_malformed",
    BrandOriginMismatch = "signature_brand_origin_mismatch",
    AgentNotInBrandJson = "signature_agent_not_in_brand_json",
    BrandJsonAmbiguous = "signature_brand_json_ambiguous",
    KeyOriginMismatch = "signature_key_origin_mismatch",
    KeyOriginMissing = "signature_key_origin_missing",
    JwksUnavailable = "signature_jwks_unavailable",
    JwksUntrusted = "signature_jwks_untrusted",
    /// (not AdCP's): this side failed, in its nonce store or its random source.
    Unavailable = "signature_unavailable",
}

impl Reason {
    /// Whether the signature was never judged, because keys or nonces were out of reach.
    pub fn is_undecided(self) -> bool {
        matches!(
            self,
            Self::CapabilitiesUnreachable
                | Self::BrandJsonUnreachable
                | Self::JwksUnavailable
                | Self::Unavailable
        )
    }
}

/// A key or key set that can't be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct KeyError(pub(crate) &'static str);
