//! URLs, variables and files lead where they lead psql, past hosts that are down or silent.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use adcp_a2a_store::Database;

use super::oracle::Verdict::{Explained, In, Refused};
use super::oracle::{compare, shell};
use crate::servers::Cluster;

#[test]
#[ignore = "needs PostgreSQL's server programs"]
fn parameters_come_from_the_url_the_service_and_the_environment() {
    let cluster = Cluster::new();
    shell(
        &cluster,
        "sed -i '1i host all ann all scram-sha-256' data/pg_hba.conf",
    );
    cluster.start(&format!("-k {}", cluster.folder().display()));
    shell(
        &cluster,
        r#"psql -h 127.0.0.1 -p {port} -U postgres -c "CREATE DATABASE ads" -c "CREATE SCHEMA own" \
               -c "CREATE USER ann SUPERUSER PASSWORD 'a:b@c'"
           mkdir home; umask 077
           printf '%s\n' '# x' '*:*:ads:bob:no' '127.0.0.1:{port}:*:ann:a\:b@c' > home/.pgpass
           printf '%s\r\n' '*:*:*:ann:a\:b@c' > windows
           cp windows open; chmod 644 open
           printf '%s\n' '[other]' 'dbname=none' '[shop]' 'host=127.0.0.1' 'port={port}' \
               'user=postgres' 'dbname=ads' '[last]' 'user=none' > home/.pg_service.conf"#,
    );
    #[rustfmt::skip]
    compare(&cluster, &[
        ("postgresql://ann:a%3Ab%40c@127.0.0.1:{port}/ads", In),
        ("postgres://ann:wrong@127.0.0.1:{port}/ads", Refused("password authentication failed")),
        ("postgres://ann:a:b@c@127.0.0.1:{port}/ads?hostaddr=127.0.0.1", Refused("%40")),
        ("postgres://?host=127.0.0.1&port={port}&user=ann&password=a:b%40c&dbname=ads", In),
        ("postgres://postgres@127.0.0.1:{port}/ads?application_name=me@corp", In),
        ("postgres://postgres@:{port}/ads?hostaddr=127.0.0.1", In),
        ("postgres://postgres@127.0.0.1:{port}/ads?host={dir}&sslmode=require", In),
        ("PGHOST=127.0.0.1 PGPORT={port} PGUSER=ann PGPASSWORD=a:b@c PGDATABASE=ads postgres://", In),
        ("PGHOST={dir} PGPORT={port} PGUSER=postgres postgres:///ads", In),
        ("PGUSER=ann PGDATABASE=ads postgres://postgres@127.0.0.1:{port}/postgres", In),
        ("PGOPTIONS=-csearch_path=own postgres://postgres@127.0.0.1:{port}", In),
        ("HOME={dir}/home postgres://ann@127.0.0.1:{port}/ads", In),
        ("PGPASSFILE={dir}/windows postgres://ann@127.0.0.1:{port}/ads", In),
        ("PGPASSFILE={dir}/open postgres://ann@127.0.0.1:{port}/ads", Refused("password")),
        ("HOME={dir}/home PGDATABASE=postgres postgres://?service=shop", In),
        ("PGSERVICEFILE={dir}/home/.pg_service.conf PGSERVICE=shop postgres:///postgres", In),
        ("postgres://postgres@127.0.0.1:{port}?service=absent", Refused("`absent`")),
        ("postgres://postgres@127.0.0.1:{port}?gssencmode=disable&sslmode=allow&sslcompression=0", In),
        ("postgres://postgres@127.0.0.1:{port}?keepalives_count=3&client_encoding=UTF8", In),
        ("postgres://postgres@127.0.0.1:{port}?gssencmode=require", Refused("gssencmode")),
        ("postgres://postgres@127.0.0.1:{port}?colour=red", Refused("`colour`")),
        ("postgres://postgres@127.0.0.1:{port}?ssl=true", Refused("TLS")),
        ("PGSSLMODE=require postgres://postgres@127.0.0.1:{port}", Refused("TLS")),
        ("PGSSLMODE=require postgres://postgres@127.0.0.1:{port}?sslmode=disable", In),
        ("PGREQUIREPEER=postgres postgres://postgres@:{port}?host={dir}", Explained("`requirepeer`")),
    ]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs"]
async fn the_host_with_the_wanted_role_is_found_also_after_a_failover() {
    let (primary, standby) = (Cluster::new(), Cluster::new());
    primary.start("");
    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", standby.port, primary.port);
    drop(Database::open(&primary.url()).await.unwrap());
    let copy = format!(
        "rm -r data; pg_basebackup -d {} -D data -R -N -c fast",
        primary.url()
    );
    shell(&standby, &copy);
    standby.start("");

    let url = |role| format!("postgres://postgres@{hosts}/postgres?target_session_attrs={role}");
    for role in [
        "any",
        "primary",
        "read-write",
        "read-only",
        "standby",
        "prefer-standby",
    ] {
        compare(&primary, &[(&url(role), In)]);
    }
    #[rustfmt::skip]
    compare(&primary, &[
        ("PGTARGETSESSIONATTRS=prefer-standby postgres://postgres@127.0.0.1:{port}", In),
        ("PGTARGETSESSIONATTRS=standby postgres://postgres@127.0.0.1:{port}", Refused("not a standby")),
    ]);

    let database = Database::open(&url("primary")).await.unwrap();
    let write = async || database.execute("DELETE FROM adcp_probe", &[]).await;
    write().await.unwrap();
    primary.crash();
    assert!(write().await.unwrap_err().is_unavailable());
    shell(
        &standby,
        &format!("psql {} -c 'SELECT pg_promote()'", standby.url()),
    );
    write().await.unwrap();
}

/// A port that takes connections and never says a word, and a count of them.
fn silent_port() -> (u16, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, count) = (
        listener.local_addr().unwrap().port(),
        Arc::<AtomicUsize>::default(),
    );
    let counter = Arc::clone(&count);
    std::thread::spawn(move || {
        let mut held = Vec::new();
        for connection in listener.incoming() {
            held.push(connection);
            counter.fetch_add(1, SeqCst);
        }
    });
    (port, count)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs"]
async fn each_host_has_its_own_time_limit_and_a_silent_one_is_tried_last() {
    let cluster = Cluster::new();
    cluster.start("");
    let (silent, tries) = silent_port();
    let both = format!(
        "postgres://postgres@127.0.0.1:{silent},127.0.0.1:{}",
        cluster.port
    );

    // Opening needs a connection that reads and one that writes.
    Database::open(&both).await.unwrap();
    assert_eq!(tries.load(SeqCst), 1);

    let alone = format!("postgres://postgres@127.0.0.1:{silent}?connect_timeout=2");
    compare(
        &cluster,
        &[
            (&format!("PGCONNECT_TIMEOUT=2 {both}"), In),
            (&alone, Refused("no answer within 2s")),
        ],
    );
}
