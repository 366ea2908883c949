//! Seeded properties of the parsers.

use adcp_a2a_security::{CanonicalUrl, JwkSet, Policy, Profile, Signature, is_unambiguous_json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{NOW, Request, jwks, new_key};

const URL: &str = r"(https|HTTP)://(me:pw@)?(Buyer\.example\.?|bücher\.example|\[2001:DB8::1\]|127\.1)(:443|:80|:8443)?(/([a-c~é:]|\.|\.\.|%2[eEfF5]|%7e|%41){0,3}){0,4}(\?[a-c=&'%+]{0,6})?(#x)?";

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(9421),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        ".{0,4}".prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((".{0,2}", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn canonical_urls_are_stable_and_keep_their_query(url in URL) {
        let canonical = CanonicalUrl::parse(&url).unwrap();
        prop_assert_eq!(&CanonicalUrl::parse(canonical.as_str()).unwrap(), &canonical);
        let query = |url: &str| url.trim_end_matches("#x").split_once('?').map(|(_, query)| query.to_owned());
        prop_assert_eq!(query(canonical.as_str()), query(&url));
    }

    #[test]
    fn the_guard_and_the_signer_agree_on_the_host(url in r"https?://[a-c0-9.:@%/\\\[\]?#é ]{0,14}") {
        if let Ok(checked) = Policy::Trusted.check_url(&url) {
            let signed = CanonicalUrl::parse(&url).unwrap();
            prop_assert!(signed.authority().starts_with(checked.host_str().unwrap().trim_end_matches('.')));
        }
    }

    #[test]
    fn what_is_signed_verifies(url in URL, key_id in "[ -~]{1,20}", body in any::<Vec<u8>>(), is_webhook: bool) {
        let profile = if is_webhook { Profile::Webhook } else { Profile::Request };
        let key = new_key().with_key_id(&key_id);
        let mut request = Request { url, body, ..Request::new("") }.sign(profile, &key, NOW);
        // An HTTP client sends the name in punycode.
        request.url = request.url.replace("bücher", "xn--bcher-kva");
        let signature = Signature::parse(profile, &request.message(), NOW).unwrap();
        prop_assert_eq!(signature.key_id(), &key_id);
        let keys = JwkSet::from_json(&jwks(&[&key])).unwrap();
        prop_assert_eq!(signature.verify(keys.get(&key_id).unwrap(), &request.body), Ok(()));
    }

    #[test]
    fn no_edit_of_the_signed_parameters_verifies(at: prop::sample::Index, removed in 0..3usize, inserted in r#"[a-c0-9"\\;,=():. -]{0,3}"#) {
        let key = new_key().with_key_id("k");
        let mut request = Request::signed(Profile::Request, &key);
        let original = request.header("signature-input");
        let start = "sig1=(".len() + at.index(original.len() - "sig1=(".len() - 3);
        let mut edited = original.clone();
        edited.replace_range(start..start + removed, &inserted);
        prop_assume!(edited != original);
        request.set("signature-input", &edited);
        let keys = JwkSet::from_json(&jwks(&[&key])).unwrap();
        let outcome = Signature::parse(Profile::Request, &request.message(), NOW)
            .and_then(|signature| signature.verify(keys.get("k").unwrap(), &request.body));
        prop_assert!(outcome.is_err(), "{edited}");
    }

    #[test]
    fn only_a_repeated_key_makes_json_ambiguous(value in any_json(), key in ".{0,3}") {
        let (key, other) = (json!(key), json!(format!("{key}!")));
        let nested = |second: &Value| format!(r#"[{{"a":{{{key}:{value},{second}:1}}}}]"#);
        prop_assert!(is_unambiguous_json(nested(&other).as_bytes()));
        prop_assert!(!is_unambiguous_json(nested(&key).as_bytes()));
    }
}
