//! Which tenant a request reaches, and what its card then says.

use adcp_a2a_runtime::Database;
use adcp_a2a_runtime::tenants::{Host, Tenant};
use adcp_a2a_tests::agent::{http, json_of};
use adcp_a2a_wire::CARD_PATH;
use serde_json::Value;

use super::{Mall, server};
use crate::shop::{Shop, serve};

const MEMORY: &str = "sqlite::memory:";

async fn add(host: &Host, tenant: Tenant, name: &str) {
    host.add(tenant, server(&Shop::new(), name)).await.unwrap();
}

/// The name on the card and the base of its URLs, or else the status.
async fn card(url: &str, headers: &[(&str, &str)]) -> Result<String, u16> {
    let request = http().get(format!("{url}{CARD_PATH}"));
    let request = headers
        .iter()
        .fold(request, |it, (name, value)| it.header(*name, *value));
    let response = request.send().await.unwrap();
    if !response.status().is_success() {
        return Err(response.status().as_u16());
    }
    let card = json_of(response).await;
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let base = text(&card["supportedInterfaces"][0]["url"]).replace("/a2a/jsonrpc", "");
    Ok(format!("{} at {base}", text(&card["name"])))
}

#[tokio::test]
async fn a_tenant_is_chosen_by_its_host_and_then_by_the_longest_path() {
    let Mall { host, url, .. } = Mall::open(MEMORY).await;
    add(
        &host,
        Tenant::new("a").host("\u{feff}A.example\r\n").host("[::1]"),
        "A",
    )
    .await;
    add(&host, Tenant::new("b").host("a.example").path("/b/"), "B").await;
    add(&host, Tenant::new("c").path("/c"), "C").await;
    add(&host, Tenant::new("d").path("/c/d"), "D").await;
    for (name, path, expected) in [
        ("a.example", "", Ok("A at http://a.example")),
        ("A.EXAMPLE.:8443", "", Ok("A at http://A.EXAMPLE.:8443")),
        ("[::1]:80", "", Ok("A at http://[::1]:80")),
        ("a.example", "/b", Ok("B at http://a.example/b")),
        ("a.example", "/c", Err(404)),
        ("z.example", "/c", Ok("C at http://z.example/c")),
        ("z.example", "/c/d", Ok("D at http://z.example/c/d")),
        ("z.example", "/b", Err(404)),
        ("z.example", "/cd", Err(404)),
        ("z.example", "", Err(404)),
        ("www.a.example", "", Err(404)),
        ("me@a.example", "", Err(404)),
    ] {
        let found = card(&format!("{url}{path}"), &[("host", name)]).await;
        assert_eq!(found, expected.map(str::to_owned), "{name}{path}");
    }
    let ready = http().get(format!("{url}/readyz")).send().await.unwrap();
    assert_eq!(ready.status(), 200);

    add(&host, Tenant::default(), "Rest").await;
    let found = card(&url, &[("host", "z.example")]).await;
    assert_eq!(found.unwrap(), "Rest at http://z.example");
}

#[tokio::test]
async fn a_forwarded_host_counts_only_behind_a_trusted_proxy() {
    let database = Database::open(MEMORY).await.unwrap();
    let trusting = Host::builder(database.clone())
        .trust_forwarded_headers()
        .build();
    for (host, expected) in [
        (Host::new(database), "a at http://a.example"),
        (trusting, "b at http://b.example"),
    ] {
        for id in ["a", "b"] {
            add(&host, Tenant::new(id).host(format!("{id}.example")), id).await;
        }
        let headers = [("host", "a.example"), ("x-forwarded-host", "b.example")];
        let found = card(&serve(host.router()).await, &headers).await;
        assert_eq!(found.unwrap(), expected);
    }
}

#[tokio::test]
async fn a_host_that_listens_gives_each_tenant_its_own_card_and_url() {
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let builder = Host::builder(Database::open(MEMORY).await.unwrap());
    let host = builder.shutdown_on(async { drop(stopped.await) }).build();
    add(&host, Tenant::new("a").host("a.example"), "A").await;
    add(&host, Tenant::new("b").path("/b"), "B").await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let serving = tokio::spawn(host.serve_on(listener));

    let late = server(&Shop::new(), "C")
        .description("Sells radio.")
        .public_url("https://c.example/ads");
    host.add(Tenant::new("c").path("/c"), late).await.unwrap();
    for (name, path, expected) in [
        ("a.example", "", "A at http://a.example".to_owned()),
        ("z.example", "/b", format!("B at {url}/b")),
        ("z.example", "/c", "C at https://c.example/ads".to_owned()),
    ] {
        let found = card(&format!("{url}{path}"), &[("host", name)]).await;
        assert_eq!(found, Ok(expected));
    }
    for path in [CARD_PATH, "/.well-known/agent.json"] {
        let response = http().get(format!("{url}/c{path}")).send().await.unwrap();
        assert_eq!(json_of(response).await["description"], "Sells radio.");
    }
    drop(stop);
    serving.await.unwrap().unwrap();
    assert_eq!(host.tenants(), [""; 0]);
}

#[tokio::test]
async fn a_wrong_tenant_is_refused_with_its_cause_and_takes_up_nothing() {
    let Mall { host, .. } = Mall::open(MEMORY).await;
    add(&host, Tenant::new("a").host("a.example"), "A").await;
    let b = || Tenant::new("b");
    let shop = || server(&Shop::new(), "B");
    for (tenant, server, cause) in [
        (Tenant::new("a").path("/a"), shop(), "is there already"),
        (
            b().host("b.example").host("A.example."),
            shop(),
            "are both at \"a.example\"",
        ),
        (b(), shop(), "needs a host or a path"),
        (
            Tenant::new("").path("/b"),
            shop(),
            "must have 1 to 255 bytes",
        ),
        (
            Tenant::new("b\n").path("/b"),
            shop(),
            "no control character",
        ),
        (
            Tenant::new("b".repeat(256)).path("/b"),
            shop(),
            "must have 1 to 255 bytes",
        ),
        (b().host("https://b.example"), shop(), "no scheme, port"),
        (b().host("b.example:8080"), shop(), "no scheme, port"),
        (b().host("*.example"), shop(), "wildcard"),
        (b().host("bücher.example"), shop(), "in ASCII"),
        (b().host(""), shop(), "must look like ads.example"),
        (b().path("b"), shop(), "must look like /acme"),
        (b().path("/b/../a"), shop(), "must look like /acme"),
        (b().path("/b".repeat(9)), shop(), "at most 8 segments"),
        (
            b().path("/b"),
            shop().database(MEMORY),
            "must name no database",
        ),
        (
            b().path("/b"),
            shop().public_url("b"),
            "\"b\" did not start: the public URL",
        ),
    ] {
        let error = format!("{:?}", host.add(tenant, server).await.unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
    add(&host, b().host("b.example").path("/b".repeat(8)), "B").await;
    assert_eq!(host.tenants(), ["a", "b"]);
}
