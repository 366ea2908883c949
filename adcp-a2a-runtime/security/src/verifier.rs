//! The whole of a verifier's checklist: who signed, with which key, and only once.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, join_all};

use crate::keys::cache::{Cache, lock};
use crate::keys::revocation::RevocationList;
use crate::{
    Guard, Jwk, JwkSet, KeySource, Message, Profile, Reason, Refresh, Signature, SignatureError,
    UrlRefusal, is_unambiguous_json,
};

/// Counting a key's nonces takes time in proportion to their number, so a count is reused.
const NONCE_COUNT_LIFETIME: Duration = Duration::from_secs(5);
/// The shortest time that AdCP allows between two revocation lists.
const REVOCATION_REFRESH: Duration = Duration::from_secs(60);

/// The nonces seen lately, shared by all replicas. `None` says that the store failed.
pub trait Nonces: Send + Sync + 'static {
    /// How many unexpired nonces `scope` has.
    fn count<'a>(&'a self, scope: &'a str) -> BoxFuture<'a, Option<u64>>;

    /// Records a nonce until a Unix second, atomically, and tells whether it is new.
    fn record<'a>(
        &'a self,
        scope: &'a str,
        nonce: &'a str,
        until: i64,
    ) -> BoxFuture<'a, Option<bool>>;
}

/// Who signed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified {
    /// The name under which the signer is trusted.
    pub signer: String,
    /// The `kid` of its key.
    pub key_id: String,
}

/// Verifies the signatures of one profile, from known signers.
pub struct Verifier {
    profile: Profile,
    guard: Guard,
    nonces: Arc<dyn Nonces>,
    signers: Vec<Signer>,
    nonce_counts: Mutex<HashMap<String, (Instant, u64)>>,
    /// The most unexpired nonces that one key may have.
    pub max_nonces_per_key: u64,
    /// When the keys of signers trusted from now on are fetched again.
    pub refresh: Refresh,
}

struct Signer {
    name: String,
    source: Arc<KeySource>,
    keys: Arc<Cache<JwkSet>>,
    revocations: Option<Cache<RevocationList>>,
}

impl Verifier {
    /// A verifier that trusts nobody yet.
    pub fn new(profile: Profile, guard: Guard, nonces: Arc<dyn Nonces>) -> Self {
        Self {
            profile,
            guard,
            nonces,
            signers: Vec::new(),
            nonce_counts: Mutex::default(),
            max_nonces_per_key: 1_000_000,
            refresh: Refresh::default(),
        }
    }

    /// Accepts signatures by the keys of `source` as those of `name`. Nothing is fetched yet.
    pub fn trust(&mut self, name: String, source: KeySource) -> Result<(), UrlRefusal> {
        source
            .urls()
            .try_for_each(|url| self.guard.policy().check_url(url).map(drop))?;
        let (source, profile) = (Arc::new(source), self.profile);
        let shared = (source.clone(), self.guard.clone());
        let keys = Arc::new(Cache::new(self.refresh, move || {
            let (source, guard) = shared.clone();
            Box::pin(async move { source.fetch_keys(&guard, profile).await })
        }));
        let shared = (source.clone(), self.guard.clone(), keys.clone());
        let revocations = source.has_revocation_list().then(|| {
            // The list says itself when it is too old.
            let after = self.refresh.after.min(REVOCATION_REFRESH);
            Cache::new(
                Refresh {
                    after,
                    give_up_after: Duration::MAX,
                    ..self.refresh
                },
                move || {
                    let (source, guard, keys) = shared.clone();
                    Box::pin(async move {
                        source
                            .fetch_revocations(&guard, &*keys.get(|_| true).await?)
                            .await
                    })
                },
            )
        });
        self.signers.push(Signer {
            name,
            source,
            keys,
            revocations,
        });
        Ok(())
    }

    /// Runs every check, at the Unix second `now`. With `claimed`, only that signer's keys count.
    pub async fn verify(
        &self,
        message: &Message<'_>,
        claimed: Option<&str>,
        now: i64,
    ) -> Result<Verified, SignatureError> {
        self.verify_as(self.profile, message, claimed, now).await
    }

    /// Like [`verify`](Self::verify), for an endpoint that has another profile of request signing.
    pub async fn verify_as(
        &self,
        profile: Profile,
        message: &Message<'_>,
        claimed: Option<&str>,
        now: i64,
    ) -> Result<Verified, SignatureError> {
        self.check(profile, message, claimed, now)
            .await
            .map_err(|reason| SignatureError::new(profile, reason))
    }

    async fn check(
        &self,
        profile: Profile,
        message: &Message<'_>,
        claimed: Option<&str>,
        now: i64,
    ) -> Result<Verified, Reason> {
        let signature = Signature::parse(profile, message, now)?;
        let key_id = signature.key_id();

        // A `kid` is unique only within one JWKS, so several signers may have it.
        let mut outcome = Err(Reason::KeyUnknown);
        for (signer, key) in self.find_keys(key_id, claimed).await? {
            match (
                self.check_key(signer, &key, &signature, message.body, now)
                    .await,
                outcome,
            ) {
                (Ok(()), Ok(first)) if first != signer.name => {
                    tracing::warn!(
                        first,
                        second = signer.name,
                        "two signers publish the same key"
                    );
                    return Err(Reason::KeyUnknown);
                }
                (Ok(()), _) => outcome = Ok(signer.name.as_str()),
                (Err(reason), Err(Reason::KeyUnknown | Reason::Invalid)) => outcome = Err(reason),
                (Err(_), _) => {}
            }
        }
        let signer = outcome?;

        // Only a key's holder gets this far, so nobody else can fill the store or burn a nonce.
        let scope = nonce_scope(signer, key_id);
        let is_new = self
            .nonces
            .record(&scope, signature.nonce(), signature.remember_until())
            .await;
        if !is_new.ok_or(Reason::Unavailable)? {
            return Err(Reason::Replayed);
        }
        lock(&self.nonce_counts)
            .entry(scope)
            .and_modify(|(_, count)| *count += 1);

        if !message.body.is_empty() && !is_unambiguous_json(message.body) {
            return Err(Reason::BodyMalformed);
        }
        Ok(Verified {
            signer: signer.to_owned(),
            key_id: key_id.to_owned(),
        })
    }

    /// The signers that publish `key_id`, each with that key.
    async fn find_keys(
        &self,
        key_id: &str,
        claimed: Option<&str>,
    ) -> Result<Vec<(&Signer, Jwk)>, Reason> {
        let has_key = |keys: &JwkSet| keys.get(key_id).is_some();
        let eligible = self
            .signers
            .iter()
            .filter(|signer| claimed.is_none_or(|name| name == signer.name));
        // Those known to have the key go first, so that another signer's outage delays nobody.
        let (known, others): (Vec<_>, Vec<_>) =
            eligible.partition(|signer| signer.keys.peek().is_some_and(|keys| has_key(&keys)));

        let mut failure = Reason::KeyUnknown;
        for signers in [known, others] {
            let sets = join_all(signers.iter().map(|signer| signer.keys.get(has_key))).await;
            let mut found = Vec::new();
            for (signer, keys) in signers.into_iter().zip(sets) {
                match keys {
                    Ok(keys) => found.extend(keys.get(key_id).map(|key| (signer, key.clone()))),
                    Err(reason) if !failure.is_undecided() => failure = reason,
                    Err(_) => {}
                }
            }
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Err(failure)
    }

    /// Cheap refusals come before the cryptography.
    async fn check_key(
        &self,
        signer: &Signer,
        key: &Jwk,
        signature: &Signature,
        body: &[u8],
        now: i64,
    ) -> Result<(), Reason> {
        let key_id = signature.key_id();
        signature.check_purpose(key)?;
        if signer.source.is_revoked(key_id) {
            return Err(Reason::KeyRevoked);
        }
        if let Some(revocations) = &signer.revocations {
            revocations
                .get(|_| true)
                .await
                .map_err(|_| Reason::RevocationStale)?
                .check(key_id, now)?;
        }
        if self.count_nonces(nonce_scope(&signer.name, key_id)).await? >= self.max_nonces_per_key {
            tracing::warn!(
                signer = signer.name,
                key_id,
                "a key has reached its limit of signatures"
            );
            return Err(Reason::RateAbuse);
        }
        signature.verify(key, body)
    }

    async fn count_nonces(&self, scope: String) -> Result<u64, Reason> {
        let is_fresh = |counted_at: &Instant| counted_at.elapsed() < NONCE_COUNT_LIFETIME;
        if let Some(&(_, count)) = lock(&self.nonce_counts)
            .get(&scope)
            .filter(|(at, _)| is_fresh(at))
        {
            return Ok(count);
        }
        let count = self.nonces.count(&scope).await.ok_or(Reason::Unavailable)?;
        let mut counts = lock(&self.nonce_counts);
        counts.retain(|_, (at, _)| is_fresh(at));
        counts.insert(scope, (Instant::now(), count));
        Ok(count)
    }
}

/// A `kid` holds no line break, so no two pairs share a scope.
fn nonce_scope(signer: &str, key_id: &str) -> String {
    format!("{signer}\n{key_id}")
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signers: Vec<_> = self.signers.iter().map(|signer| &signer.name).collect();
        f.debug_struct("Verifier")
            .field("profile", &self.profile)
            .field("signers", &signers)
            .finish_non_exhaustive()
    }
}
