//! The outbound guard. Addresses other than loopback go only to functions that never connect.

use adcp_a2a_security::{FetchError, Guard, Policy, UrlRefusal, is_public};
use axum::http::{HeaderMap, StatusCode};
use serde_json::json;

use crate::support::{FakeResolver, Site};

#[test]
fn reserved_ranges_are_refused_to_their_edges() {
    let reserved = "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 \
        127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 \
        224.0.0.0 239.255.255.255 255.255.255.255 :: ::1 ::ffff:0:0 ::ffff:198.51.100.1 ::10.0.0.1 fc00:: \
        fdff::1 fe80:: febf::1 fec0::1 ff00:: ff02::1 64:ff9b::10.0.0.1 2002:a00:1:: 2001:0:1::1";
    for address in reserved.split_whitespace() {
        assert!(!is_public(address.parse().unwrap()), "{address}");
    }
    let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 \
        169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 223.255.255.255 \
        2001:db8::1 64:ff9b::198.51.100.1 2002:c633:6401::";
    for address in public.split_whitespace() {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
}

#[test]
fn an_address_is_recognised_however_it_is_spelt() {
    let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 127.0.0.1. %31%32%37.0.0.1 １２７.0.0.1 0 \
        [::1] [::ffff:127.0.0.1] [::ffff:7f00:1] localhost LOCALHOST. app.localhost buyer.example@10.0.0.1";
    for host in hosts.split_whitespace() {
        assert_eq!(
            Policy::Public.check_url(&format!("https://{host}/hook")),
            Err(UrlRefusal::NotPublic),
            "{host}"
        );
    }
}

#[test]
fn each_policy_allows_what_it_says() {
    use UrlRefusal::{Malformed, NotHttps, NotPublic};
    for (url, expected) in [
        ("https://buyer.example:9443/hook?a=1", [None, None, None]),
        ("https://198.51.100.1/", [None, None, None]),
        ("http://198.51.100.1/", [Some(NotHttps); 3]),
        (
            "https://10.0.0.1/",
            [Some(NotPublic), Some(NotPublic), None],
        ),
        ("http://10.0.0.1/", [Some(NotHttps); 3]),
        ("https://127.0.0.1/", [Some(NotPublic), None, None]),
        ("http://[::1]:8080/", [Some(NotHttps), None, None]),
        ("http://localhost/", [Some(NotHttps), None, None]),
        ("file:///hook", [Some(Malformed); 3]),
        ("ftp://buyer.example/", [Some(Malformed); 3]),
        ("https://buyer.example\\@10.0.0.1/", [Some(Malformed); 3]),
        ("https://buyer.example/a\r\nb", [Some(Malformed); 3]),
        ("/hook", [Some(Malformed); 3]),
    ] {
        let policies = [Policy::Public, Policy::PublicOrLoopback, Policy::Trusted];
        assert_eq!(
            policies.map(|policy| policy.check_url(url).err()),
            expected,
            "{url}"
        );
    }
}

#[tokio::test]
async fn registration_checks_every_address_of_a_name() {
    let check = async |policy, url, addresses| {
        Guard::with_resolver(policy, FakeResolver::new(addresses))
            .check(url)
            .await
    };
    let (https, http) = ("https://buyer.example/hook", "http://buyer.example/hook");
    assert_eq!(
        check(Policy::Public, https, &["198.51.100.1", "2001:db8::1"]).await,
        Ok(())
    );
    assert_eq!(
        check(Policy::Public, https, &["198.51.100.1", "10.0.0.1"]).await,
        Err(UrlRefusal::NotPublic)
    );
    assert_eq!(
        check(Policy::Public, https, &[]).await,
        Ok(()),
        "a DNS outage is left to delivery"
    );
    assert_eq!(
        check(Policy::Public, http, &["198.51.100.1"]).await,
        Err(UrlRefusal::NotHttps)
    );
    assert_eq!(
        check(Policy::PublicOrLoopback, http, &["127.0.0.1"]).await,
        Ok(())
    );
    assert_eq!(
        check(Policy::PublicOrLoopback, http, &["198.51.100.1"]).await,
        Err(UrlRefusal::NotHttps)
    );
    assert_eq!(
        check(Policy::PublicOrLoopback, https, &["10.0.0.1"]).await,
        Err(UrlRefusal::NotPublic)
    );
}

#[tokio::test]
async fn a_name_pointed_at_loopback_after_registration_is_refused_before_connecting() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let resolver = FakeResolver::new(&["198.51.100.1"]);
    let guard = Guard::with_resolver(Policy::Public, resolver.clone());
    let named = format!("https://buyer.example:{port}/hook");
    assert_eq!(guard.check(&named).await, Ok(()));

    resolver.set(&["127.0.0.1"]);
    for url in [named, format!("https://127.0.0.1:{port}/hook")] {
        let error = guard
            .post(&url, HeaderMap::new(), Vec::new())
            .await
            .unwrap_err();
        assert!(
            matches!(error, FetchError::Refused(UrlRefusal::NotPublic)),
            "{error}"
        );
    }
    assert_eq!(
        listener.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[tokio::test]
async fn the_connection_goes_to_the_address_checked_and_follows_no_redirect() {
    let site = Site::start().await;
    site.answer(
        "/hook",
        StatusCode::TEMPORARY_REDIRECT,
        site.url("/elsewhere"),
    );
    let guard = Guard::with_resolver(Policy::PublicOrLoopback, FakeResolver::new(&["127.0.0.1"]));
    let url = site.named_url("buyer.example", "/hook");

    let reply = guard
        .post(&url, HeaderMap::new(), Vec::new())
        .await
        .unwrap();
    assert_eq!(reply.status, StatusCode::TEMPORARY_REDIRECT);
    assert!(matches!(
        guard.get_json(&url).await,
        Err(FetchError::Unreachable(_))
    ));
    assert_eq!((site.hits("/hook"), site.hits("/elsewhere")), (2, 0));
}

#[tokio::test]
async fn documents_are_bounded_and_unambiguous_but_may_have_a_byte_order_mark() {
    let (site, guard) = (Site::start().await, Guard::new(Policy::PublicOrLoopback));
    site.put("/", "\u{feff}{\"a\": 1}\r\n");
    assert_eq!(
        guard.get_json(&site.url("/")).await.unwrap(),
        json!({"a": 1})
    );
    for document in [
        r#"{"a":1,"a":2}"#.to_owned(),
        "<html>".to_owned(),
        format!("{}1", " ".repeat(5 << 20)),
    ] {
        site.put("/", document);
        assert!(matches!(
            guard.get_json(&site.url("/")).await,
            Err(FetchError::Malformed)
        ));
    }
}
