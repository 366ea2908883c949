//! Who may use the process, and what it keeps to itself.

use adcp_a2a_tests::agent::http;
use serde_json::json;

use super::{Explorer, KEY, TOKEN};
use crate::mock::{Mock, completed};
use crate::support::{WHOLESALE, no_products};

#[tokio::test]
async fn only_the_page_that_was_opened_can_call() {
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let explorer = Explorer::start(&agent.url, &[]).await;
    let (page, origin) = (&explorer.url, explorer.origin());
    let host = origin.trim_start_matches("http://");
    let guessed = format!("{origin}/{}/", "0".repeat(32));
    let renamed = host.replace("127.0.0.1", "other.example");
    let order = json!({"skill": "get_products", "text": WHOLESALE, "key": KEY});
    for (base, host, origin, status) in [
        (&guessed, host, Some(origin.as_str()), 403),
        (&format!("{origin}/"), host, Some(&origin), 403),
        (page, &renamed, Some(&origin), 403),
        (page, &renamed, Some(&format!("http://{renamed}")), 403),
        (page, host, Some("http://other.example"), 403),
        (page, host, Some("null"), 403),
        (page, host, None, 403),
        (page, host, Some(&origin), 200),
    ] {
        assert!(agent.calls().is_empty());
        let request = http().post(format!("{base}api/send")).header("host", host);
        let request =
            (origin.iter()).fold(request, |request, origin| request.header("origin", *origin));
        let request = request
            .header("content-type", "application/json")
            .body(order.to_string());
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), status, "{base} {host} {origin:?}");
        response.text().await.unwrap();
    }
    assert_eq!(agent.calls().len(), 1);

    assert_eq!(http().get(guessed).send().await.unwrap().status(), 403);
    let served = http().get(page).send().await.unwrap();
    let policy = served.headers()["content-security-policy"]
        .to_str()
        .unwrap();
    assert!(
        policy.starts_with("default-src 'none'; script-src 'self';"),
        "{policy}"
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_url_in_the_browsers_arguments_works_once() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let opener = folder.path().join("xdg-open");
    std::fs::write(&opener, "#!/bin/sh\necho \"$1\" >\"$0.url\"\n").unwrap();
    std::fs::set_permissions(&opener, PermissionsExt::from_mode(0o755)).unwrap();
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let mut command = crate::support::program("adcp-a2a");
    command.args(["explore", &agent.url]);
    let explorer = Explorer::of(command.env("PATH", folder.path())).await;
    let opened = adcp_a2a_tests::agent::eventually("a browser", async || {
        let line = std::fs::read_to_string(opener.with_extension("url")).ok()?;
        line.strip_suffix('\n').map(str::to_owned)
    })
    .await;
    let first = http().get(&opened).send().await.unwrap();
    assert_eq!(first.headers()["location"], explorer.url);
    assert_eq!(http().get(&opened).send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn no_credential_reaches_the_page_though_the_agent_repeats_it() {
    let mock = Mock::new(|call| {
        let mut answer = no_products();
        answer["ext"] =
            json!({"heard": [call.header("authorization"), call.header("x-api-key")], TOKEN: 1});
        let mut response = completed(answer);
        response
            .headers_mut()
            .insert("x-heard", call.headers["authorization"].clone());
        response
    });
    let mock = mock.with(|mock| {
        mock.card["description"] = json!(format!("Hello, {TOKEN}."));
        mock.card["capabilities"]["streaming"] = json!(false);
    });
    let agent = mock.start().await;
    let explorer = Explorer::start(&agent.url, &["-H", "X-Api-Key: another-secret"]).await;
    let events = explorer.send("get_products", WHOLESALE, KEY).await;
    assert_eq!(agent.calls()[0].header("x-api-key"), Some("another-secret"));
    assert_eq!(events.last().unwrap()["event"], "completed", "{events:?}");
    let head = events[0]["request_head"].as_str().unwrap();
    assert!(head.contains("authorization: [hidden]"), "{head}");
    let all = json!([
        explorer.agent().await,
        explorer.check("get_products", WHOLESALE).await,
        events
    ])
    .to_string();
    assert!(
        !all.contains(TOKEN) && !all.contains("another-secret"),
        "{all}"
    );
}
