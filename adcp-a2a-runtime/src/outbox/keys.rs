//! The agent's own signing keys: made at first start, stored, published and rotated.

use std::error::Error;
use std::time::{Duration, Instant};

use adcp_a2a_security::{Algorithm, KeyError, SigningKey};
use adcp_a2a_store::{Database, DatabaseError, Store, StoredKey, now};
use serde_json::{Value, json};
use tokio::sync::Mutex;

/// How long a new key is published before it signs, in milliseconds. A receiver that has just
/// fetched the JWKS won't again for a while, and its refusal of a webhook is final.
const PUBLISHED_AHEAD: i64 = 2 * 60 * 1000;
/// How long a key stays published once its successor signs, in milliseconds.
const PUBLISHED_AFTER: i64 = 60 * 60 * 1000;
/// How long a replica takes to see that another process has changed the keys.
const RELOAD_AFTER: Duration = Duration::from_secs(1);

/// The webhook signing keys in an agent's database, for rotating them.
///
/// Any process may use this while the agent runs: every replica follows within a second.
#[derive(Clone, Debug)]
pub struct SigningKeys {
    store: Store,
}

/// The signing keys could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[error("the signing keys are unavailable: {0}")]
pub struct SigningKeysError(#[source] Box<dyn Error + Send + Sync>);

impl From<DatabaseError> for SigningKeysError {
    fn from(error: DatabaseError) -> Self {
        Self(error.into())
    }
}

impl From<KeyError> for SigningKeysError {
    fn from(error: KeyError) -> Self {
        Self(error.into())
    }
}

impl SigningKeys {
    /// The keys in `database`.
    pub fn new(database: Database) -> Self {
        Self {
            store: database.into(),
        }
    }

    /// Adds a key, and returns its `kid`. No webhook is lost: the key is published at once and
    /// signs from two minutes on, and the old one stays published for an hour after that.
    pub async fn rotate(&self) -> Result<String, SigningKeysError> {
        loop {
            if let Some(key_id) = self.add_after(self.load().await?.last()).await? {
                return Ok(key_id);
            }
        }
    }

    /// Deletes a key that may have leaked, and tells whether there was one with this `kid`.
    /// Another takes over at once; if none is left, one is made.
    pub async fn revoke(&self, key_id: &str) -> Result<bool, SigningKeysError> {
        let existed = self.store.delete_signing_key(key_id).await?;
        self.load().await?;
        Ok(existed)
    }

    /// The public keys, as the agent serves them: for publishing them elsewhere too.
    pub async fn jwks(&self) -> Result<Value, SigningKeysError> {
        Ok(KeySet::from_stored(&self.load().await?, now())?.jwks())
    }

    /// Deletes retired keys, and rotates if the newest has signed for `period`.
    async fn maintain(&self, period: Option<Duration>) -> Result<(), SigningKeysError> {
        let keys = self.load().await?;
        for key in &keys[..retired_count(&keys, now())] {
            self.store.delete_signing_key(&key.key_id).await?;
        }
        let age = keys
            .last()
            .and_then(|key| u64::try_from(now() - key.signs_from).ok());
        if age
            .zip(period)
            .is_some_and(|(age, period)| Duration::from_millis(age) >= period)
        {
            self.add_after(keys.last()).await?;
        }
        Ok(())
    }

    /// The keys, oldest first and never none.
    async fn load(&self) -> Result<Vec<StoredKey>, SigningKeysError> {
        loop {
            let mut keys = self.store.signing_keys().await?;
            if !keys.is_empty() {
                keys.sort_by_key(|key| key.generation);
                return Ok(keys);
            }
            self.add_after(None).await?;
        }
    }

    /// Adds the successor of `newest`. Of replicas that race to do so, all but one get `None`.
    async fn add_after(
        &self,
        newest: Option<&StoredKey>,
    ) -> Result<Option<String>, SigningKeysError> {
        let secret = SigningKey::generate_pkcs8()?;
        let key_id = SigningKey::from_pkcs8(&secret)?.key_id().to_owned();
        let (generation, delay) =
            newest.map_or((1, 0), |key| (key.generation + 1, PUBLISHED_AHEAD));
        let key = StoredKey {
            generation,
            key_id: key_id.clone(),
            secret,
            signs_from: now() + delay,
        };
        if !self.store.add_signing_key(key).await? {
            return Ok(None);
        }
        tracing::info!(key_id, "made a webhook signing key");
        Ok(Some(key_id))
    }
}

/// How many of the oldest `keys` were succeeded long enough ago to be dropped.
fn retired_count(keys: &[StoredKey], now: i64) -> usize {
    keys.iter()
        .rposition(|key| key.signs_from + PUBLISHED_AFTER <= now)
        .unwrap_or(0)
}

/// The keys in use at one moment.
#[derive(Clone)]
pub(crate) struct KeySet {
    pub(super) signer: SigningKey,
    pub(super) published: Vec<SigningKey>,
}

impl KeySet {
    /// `stored` is what [`SigningKeys::load`] returns.
    fn from_stored(stored: &[StoredKey], now: i64) -> Result<Self, KeyError> {
        let stored = &stored[retired_count(stored, now)..];
        let published: Vec<_> = stored
            .iter()
            .map(|key| SigningKey::from_pkcs8(&key.secret))
            .collect::<Result<_, _>>()?;
        let signer = stored
            .iter()
            .rposition(|key| key.signs_from <= now)
            .unwrap_or(0);
        Ok(Self {
            signer: published[signer].clone(),
            published,
        })
    }

    pub(crate) fn jwks(&self) -> Value {
        json!({"keys": self.published.iter().map(SigningKey::public_jwk).collect::<Vec<_>>()})
    }
}

/// Where a running agent gets its keys.
pub(crate) enum Keyring {
    Given(KeySet),
    Stored {
        keys: SigningKeys,
        period: Option<Duration>,
        cached: Mutex<Option<(Instant, KeySet)>>,
    },
}

impl Keyring {
    /// The operator's keys, of which the first signs; without any, those in `store`.
    pub(super) fn new(given: Vec<SigningKey>, store: Store, period: Option<Duration>) -> Self {
        match given.first().cloned() {
            Some(signer) => Self::Given(KeySet {
                signer,
                published: given,
            }),
            None => Self::Stored {
                keys: SigningKeys { store },
                period,
                cached: Mutex::default(),
            },
        }
    }

    pub(crate) fn algorithms(&self) -> Vec<Algorithm> {
        match self {
            Self::Given(keys) => keys.published.iter().map(|key| key.algorithm()).collect(),
            Self::Stored { .. } => vec![Algorithm::Ed25519],
        }
    }

    pub(crate) async fn current(&self) -> Result<KeySet, SigningKeysError> {
        let (keys, mut cached) = match self {
            Self::Given(set) => return Ok(set.clone()),
            Self::Stored { keys, cached, .. } => (keys, cached.lock().await),
        };
        if let Some((_, set)) = cached
            .as_ref()
            .filter(|(at, _)| at.elapsed() < RELOAD_AFTER)
        {
            return Ok(set.clone());
        }
        let set = KeySet::from_stored(&keys.load().await?, now())?;
        *cached = Some((Instant::now(), set.clone()));
        Ok(set)
    }

    /// Whether [`Self::maintain`] may have a key to retire or to add.
    pub(super) fn needs_maintenance(&self, stored: &adcp_a2a_store::Total) -> bool {
        let age = Duration::from_millis(u64::try_from(now() - stored.newest).unwrap_or(0));
        match self {
            Self::Given(_) => false,
            Self::Stored { period, .. } => {
                stored.count > 1 || period.is_some_and(|period| age >= period)
            }
        }
    }

    pub(super) async fn maintain(&self) -> Result<(), SigningKeysError> {
        match self {
            Self::Given(_) => Ok(()),
            Self::Stored { keys, period, .. } => keys.maintain(*period).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(generation: i64, signs_from: i64) -> StoredKey {
        let secret = SigningKey::generate_pkcs8().unwrap();
        let key_id = SigningKey::from_pkcs8(&secret).unwrap().key_id().to_owned();
        StoredKey {
            generation,
            key_id,
            secret,
            signs_from,
        }
    }

    #[test]
    fn a_successor_is_published_before_it_signs_and_the_old_key_for_a_while_after() {
        let keys = [stored(1, 0), stored(2, 1000)];
        let at = |now| {
            let set = KeySet::from_stored(&keys, now).unwrap();
            (
                keys.iter()
                    .position(|key| key.key_id == set.signer.key_id()),
                set.published.len(),
            )
        };
        assert_eq!(at(999), (Some(0), 2));
        assert_eq!(at(1000), (Some(1), 2));
        assert_eq!(at(999 + PUBLISHED_AFTER), (Some(1), 2));
        assert_eq!(at(1000 + PUBLISHED_AFTER), (Some(1), 1));
    }

    #[tokio::test]
    async fn maintenance_deletes_retired_keys_and_rotates_once_a_period() {
        let keys = SigningKeys {
            store: Store::open("sqlite::memory:").await.unwrap(),
        };
        for key in [stored(1, 0), stored(2, now() - 2 * PUBLISHED_AFTER)] {
            keys.store.add_signing_key(key).await.unwrap();
        }
        for (hours, expected) in [(3, vec![2]), (1, vec![2, 3]), (1, vec![2, 3])] {
            keys.maintain(Some(Duration::from_secs(hours * 3600)))
                .await
                .unwrap();
            let generations: Vec<_> = keys
                .load()
                .await
                .unwrap()
                .iter()
                .map(|key| key.generation)
                .collect();
            assert_eq!(generations, expected);
        }
    }
}
