//! Gives psql and the store the same URL and environment, and compares where they end up.

use std::process::Command;

use adcp_a2a_store::Database;

use crate::servers::Cluster;

const URL_VARIABLE: &str = "ADCP_TEST_ORACLE_URL";

const WHERE_AM_I: &str = "SELECT concat_ws(' ', current_user, current_database(),
        current_setting('port'), inet_server_addr(), current_setting('search_path'), version, client_dn)
    FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

/// What should come of a case.
#[derive(Clone, Copy, Debug)]
pub(super) enum Verdict {
    /// Both get in, in the same way.
    In,
    /// Both are refused, and our message has these words.
    Refused(&'static str),
    /// Only psql gets in, and our message has these words.
    Explained(&'static str),
}

/// A case is a URL, after any `NAME=VALUE` words for the environment. In it `{port}` and `{dir}`
/// stand for the cluster's port and folder, and the folder is the home directory unless it says.
pub(super) fn compare(cluster: &Cluster, cases: &[(&str, Verdict)]) {
    let folder = cluster.folder().to_str().unwrap();
    let mut wrong = Vec::new();
    for (case, verdict) in cases {
        let text = case.replace("{port}", &cluster.port.to_string());
        let text = text.replace("{dir}", folder);
        let mut words: Vec<_> = text.split_whitespace().collect();
        let url = words.pop().unwrap();
        let run = |command: &mut Command| {
            let variables = words.iter().map(|word| word.split_once('=').unwrap());
            let path = std::env::var_os("PATH").unwrap();
            command.env_clear().env("PATH", path).env("HOME", folder);
            let output = command.envs(variables).output().unwrap();
            let (out, error) = (output.stdout, output.stderr);
            match String::from_utf8_lossy(&out).split_once("reached: ") {
                Some((_, rest)) => Ok(rest.lines().next().unwrap().to_owned()),
                None => Err(String::from_utf8_lossy(&error).into_owned()),
            }
        };
        let query = format!("SELECT 'reached: ' || ({WHERE_AM_I})");
        let psql = run(Command::new("psql").args(["-XAtw", "-c", &query, url]));
        // A test can't change its own environment, so the store runs in a copy of this program.
        let copy = format!("{URL_VARIABLE}={url}");
        let ours = run(Command::new("env")
            .arg(copy)
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "a_url_leads_to_its_database"]));
        let is_right = match (verdict, &psql, &ours) {
            (Verdict::In, Ok(theirs), Ok(ours)) => theirs == ours,
            (Verdict::Refused(words), Err(_), Err(message))
            | (Verdict::Explained(words), Ok(_), Err(message)) => message.contains(words),
            _ => false,
        };
        if !is_right {
            wrong.push(format!(
                "{case}: {verdict:?}\n  psql: {psql:?}\n  ours: {ours:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Also the store's side of [`compare`], which names the URL.
#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn a_url_leads_to_its_database() {
    let place = async |url: &str| -> String {
        let database = Database::open(url).await.unwrap();
        let row = database.query_one(WHERE_AM_I, &[]).await.unwrap();
        row.get(0).unwrap()
    };
    if let Ok(url) = std::env::var(URL_VARIABLE) {
        return println!("reached: {}", place(&url).await);
    }
    crate::with_postgres(async |url: &str| {
        let (_, name) = url.rsplit_once("dbname=").unwrap();
        assert!(place(url).await.contains(name));
    })
    .await;
}

/// Runs a shell script as the server's user, in its folder.
pub(super) fn shell(cluster: &Cluster, script: &str) {
    let script = script.replace("{port}", &cluster.port.to_string());
    crate::servers::succeed(cluster.command("sh").args(["-ec", &script]));
}
