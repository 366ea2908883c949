//! TLS ends as it does for psql, or with a message that names the difference.

use super::oracle::Verdict::{self, Explained, In, Refused};
use super::oracle::{compare, shell};
use crate::servers::Cluster;

/// The certificates are made as PostgreSQL's manual makes them.
const FILES: &str = r"
    umask 077
    request() { name=$1; shift; openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
        -nodes -keyout $name.key $@; }
    issue() { request $1 -subj /CN=$2 -out $1.csr
        name=$1; shift 2; openssl x509 -req -in $name.csr -out $name.crt $@; }
    by_ca='-CA ca.crt -CAkey ca.key -CAcreateserial'
    request ca -x509 -subj /CN=authority -out ca.crt
    request other -x509 -subj /CN=stranger -out other.crt
    request own -x509 -subj /CN=localhost -out own.crt
    echo subjectAltName=DNS:localhost > named.ext; issue named 127.0.0.2 $by_ca -extfile named.ext
    echo subjectAltName=DNS:db.example > alias.ext; issue alias localhost $by_ca -extfile alias.ext
    echo basicConstraints=CA:FALSE > plain.ext; issue plain localhost $by_ca -extfile plain.ext
    issue old localhost $by_ca
    issue expired localhost -signkey expired.key -days -1
    issue client carol $by_ca
    cp client.key open.key; chmod 644 open.key
    printf '[ca]\ndefault_ca=ca\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=1\ncrlnumber=number' > ca.cnf
    touch index; echo 01 > number; ca='openssl ca -config ca.cnf -cert ca.crt -keyfile ca.key'
    $ca -gencrl -out empty.crl; $ca -revoke named.crt; $ca -gencrl -out revoked.crl
    mkdir -p home/.postgresql; cp other.crt home/.postgresql/root.crt
    printf '%s\n' 'hostssl all carol all cert' 'hostssl all tina all trust' \
        'hostnossl all paul all trust' 'host all postgres all trust' > data/pg_hba.conf";

fn cluster() -> Cluster {
    let cluster = Cluster::new();
    shell(&cluster, FILES);
    cluster.start("");
    let users = ["carol", "tina", "paul"].map(|name| format!("CREATE USER {name} SUPERUSER;"));
    shell(
        &cluster,
        &format!("psql {} -c '{}'", cluster.url(), users.concat()),
    );
    cluster
}

/// A case is the words for the environment, then `USER@HOST?QUERY`.
fn showing(cluster: &Cluster, certificate: &str, cases: &[(&str, Verdict)]) {
    cluster.crash();
    cluster.start(&format!(
        "-c ssl=on -c ssl_ca_file=../ca.crt -c ssl_cert_file=../{certificate}.crt \
         -c ssl_key_file=../{certificate}.key"
    ));
    for (case, verdict) in cases {
        let (environment, rest) = case.rsplit_once(' ').unwrap_or(("", case));
        let (place, query) = rest.split_once('?').unwrap_or((rest, "sslsni=1"));
        let url = format!("postgres://{place}:{{port}}/postgres?hostaddr=127.0.0.1&{query}");
        compare(cluster, &[(&format!("{environment} {url}"), *verdict)]);
    }
}

#[test]
#[ignore = "needs PostgreSQL's server programs and openssl"]
fn modes_and_authorities() {
    #[rustfmt::skip]
    showing(&cluster(), "named", &[
        ("postgres@localhost", In),
        ("postgres@localhost?sslmode=allow", In),
        ("tina@localhost?sslmode=allow", In),
        ("tina@localhost?sslmode=disable", Refused("no encryption")),
        ("paul@localhost", In),
        ("paul@localhost?sslmode=require", Refused("SSL encryption")),
        ("postgres@localhost?ssl_max_protocol_version=TLSv1.2", In),
        ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/ca.crt", In),
        ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/other.crt", Refused("UnknownIssuer")),
        ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/absent.crt", Refused("absent.crt")),
        ("postgres@localhost?sslmode=require&sslrootcert={dir}/other.crt", Refused("UnknownIssuer")),
        ("postgres@localhost?sslmode=prefer&sslrootcert={dir}/other.crt", Explained("UnknownIssuer")),
        ("postgres@127.0.0.1?sslmode=verify-full&sslrootcert={dir}/ca.crt", Refused("host name")),
        ("postgres@127.0.0.1?sslmode=verify-ca&sslrootcert={dir}/ca.crt", Explained("sslcheckhost=0")),
        ("postgres@127.0.0.1?sslmode=require&sslrootcert={dir}/ca.crt", Explained("sslcheckhost=0")),
        ("PGSSLMODE=verify-full postgres@localhost", Refused("certificate")),
        ("PGSSLMODE=verify-full PGSSLROOTCERT={dir}/ca.crt postgres@localhost", In),
        ("PGSSLMODE=verify-full PGSSLROOTCERT={dir}/ca.crt postgres@127.0.0.1", Refused("host name")),
        ("PGSSLMODE=verify-ca PGSSLROOTCERT={dir}/ca.crt postgres@127.0.0.1", In),
        ("PGSSLMODE=verify-ca PGSSLROOTCERT={dir}/other.crt postgres@127.0.0.1", Refused("UnknownIssuer")),
        ("HOME={dir}/home postgres@localhost?sslmode=require", Refused("UnknownIssuer")),
        ("HOME={dir}/home postgres@localhost", In),
        ("PGSSLCRL={dir}/empty.crl postgres@localhost?sslmode=verify-full&sslrootcert={dir}/ca.crt", In),
        ("PGSSLCRL={dir}/revoked.crl postgres@localhost?sslmode=verify-full&sslrootcert={dir}/ca.crt", Refused("Revoked")),
        ("carol@localhost?sslcert={dir}/client.crt&sslkey={dir}/client.key", In),
        ("PGSSLCERT={dir}/client.crt PGSSLKEY={dir}/open.key carol@localhost", Refused("0600")),
        ("carol@localhost", Refused("client certificate")),
    ]);
}

#[test]
#[ignore = "needs PostgreSQL's server programs and openssl"]
fn certificates_that_the_web_would_refuse() {
    let cluster = cluster();
    #[rustfmt::skip]
    let cases: [(_, &[_]); _] = [
        ("own", &[
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/own.crt", In),
            ("postgres@127.0.0.1?sslmode=verify-full&sslrootcert={dir}/own.crt", Refused("host name")),
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/other.crt", Refused("certificate")),
        ]),
        ("expired", &[
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/expired.crt", Refused("xpired")),
        ]),
        ("plain", &[
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/ca.crt", In),
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/plain.crt", Refused("UnknownIssuer")),
        ]),
        ("alias", &[
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/ca.crt", Refused("host name")),
        ]),
        ("old", &[
            ("postgres@localhost", In),
            ("postgres@localhost?sslmode=require&ssl_max_protocol_version=TLSv1.2", In),
            ("postgres@localhost?sslmode=verify-full&sslrootcert={dir}/ca.crt", Explained("version 1")),
        ]),
    ];
    for (certificate, cases) in cases {
        showing(&cluster, certificate, cases);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs and openssl"]
async fn sslcheckhost_skips_the_name_and_nothing_else() {
    let cluster = cluster();
    showing(&cluster, "named", &[]);
    let (url, folder) = (cluster.url(), cluster.folder().display());
    for (mode, root, is_in) in [
        ("ca", "ca", true),
        ("ca", "other", false),
        ("full", "ca", false),
    ] {
        let url =
            format!("{url}?sslcheckhost=0&sslmode=verify-{mode}&sslrootcert={folder}/{root}.crt");
        let opened = adcp_a2a_store::Database::open(&url).await;
        assert_eq!(opened.is_ok(), is_in, "{url}: {opened:?}");
    }
}
