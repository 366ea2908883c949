//! Signs an approval, so that a seller can verify it. The format is AdCP's profile of JWS.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::serde_json::{Value, json};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};

pub(crate) struct Signer {
    /// This agent's URL, as buyers name it in their `brand.json`.
    issuer: String,
    key: Ed25519KeyPair,
}

impl Signer {
    /// The key is made at the first start and kept in the database, so replicas share it.
    pub(crate) async fn load(database: &Database, issuer: &str) -> anyhow::Result<Self> {
        let table = "CREATE TABLE approval_key (id BIGINT PRIMARY KEY, pkcs8 BYTEA NOT NULL)";
        database.migrate("approvals", &[table]).await?;
        let fresh = Ed25519KeyPair::generate_pkcs8(&ring::rand::SystemRandom::new())
            .map_err(anyhow::Error::msg)?;
        let keep = "INSERT INTO approval_key VALUES (1, $1) ON CONFLICT DO NOTHING";
        database.execute(keep, &[&fresh.as_ref().to_vec()]).await?;
        let row = database.query_one("SELECT pkcs8 FROM approval_key", &[]);
        let pkcs8: Vec<u8> = row.await?.get(0)?;
        Ok(Self {
            issuer: issuer.to_owned(),
            key: Ed25519KeyPair::from_pkcs8(&pkcs8).map_err(anyhow::Error::msg)?,
        })
    }

    /// Sellers look for this at `/.well-known/jwks.json` of the issuer's origin.
    pub(crate) fn jwks(&self) -> Value {
        json!({"keys": [{
            "kid": self.key_id(), "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA",
            "use": "sig", "key_ops": ["verify"], "adcp_use": "governance-signing",
            "x": BASE64.encode(self.key.public_key()),
        }]})
    }

    pub(crate) fn sign(&self, mut claims: Value) -> String {
        claims["iss"] = json!(self.issuer);
        // A seller that doesn't understand one of these limits must refuse the token.
        let limits = [
            "authorized_commitment",
            "authorized_task",
            "authorized_payload_hash",
        ];
        let mut header =
            json!({"alg": "EdDSA", "typ": "adcp-gov+jws", "kid": self.key_id(), "crit": limits});
        for limit in limits {
            header[limit] = json!(true);
        }
        let signed = [header, claims].map(|part| BASE64.encode(part.to_string()));
        let signed = signed.join(".");
        let signature = BASE64.encode(self.key.sign(signed.as_bytes()));
        format!("{signed}.{signature}")
    }

    fn key_id(&self) -> String {
        BASE64.encode(&self.key.public_key().as_ref()[..9])
    }
}

/// The hash that binds a token to a plan or a request, leaving out some of its members.
pub(crate) fn hash(mut value: Value, left_out: &[&str]) -> Result<String, AdcpError> {
    if let Some(members) = value.as_object_mut() {
        members.retain(|name, _| !left_out.contains(&name.as_str()));
    }
    let canonical = serde_json_canonicalizer::to_vec(&value).map_err(AdcpError::internal)?;
    Ok(BASE64.encode(digest(&SHA256, &canonical)))
}
