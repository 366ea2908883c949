//! `adcp-a2a call --signing-key`, against an agent that verifies.

use adcp_a2a_runtime::{KeySource, RequestSigning, SigningKey};
use adcp_a2a_tests::agent::binary;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::agent::{Witness, brief, listen, memory, server_of};

#[tokio::test]
async fn a_key_file_signs_however_it_was_saved() {
    let der = SigningKey::generate_pkcs8().unwrap();
    let key = SigningKey::from_pkcs8(&der).unwrap().with_key_id("desk");
    let keys = KeySource::jwks(&json!({"keys": [key.public_jwk()]})).unwrap();
    let (listener, url) = listen().await;
    let server = server_of(Witness::default(), &memory().await)
        .public_url(&url)
        .request_signing(RequestSigning::new().signer("acme", keys));
    let router = server.router().await.unwrap();
    tokio::spawn(async move { axum::serve(listener, router).await });

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("request"), brief("now").to_string()).unwrap();
    let call = async |file: &str| {
        std::fs::write(folder.path().join("key"), file).unwrap();
        let mut command = tokio::process::Command::new(binary("adcp-a2a"));
        command
            .args(["call", &url, "get_products", "request"])
            .args(["--signing-key", "key", "--key-id", "desk"])
            .current_dir(folder.path())
            .env_remove("ADCP_TOKEN");
        command.output().await.unwrap()
    };

    let der = BASE64_STANDARD.encode(der);
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{der}\n-----END PRIVATE KEY-----\n");
    for file in [&pem, &format!("\u{feff}{}", pem.replace('\n', "\r\n"))] {
        let output = call(file).await;
        assert!(output.status.success(), "{output:?}");
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        let seen = &answer["ext"]["seen"];
        assert_eq!([&seen["principal"], &seen["key_id"]], ["acme", "desk"]);
    }
    let public = call(&key.public_jwk().to_string()).await;
    assert_eq!(public.status.code(), Some(2), "{public:?}");
    assert!(String::from_utf8_lossy(&public.stderr).contains("private"));
}
