-- Format 1. Frozen: a change is a new format, with a migration of its own.
-- Times are milliseconds since the Unix epoch. Long columns come last, where SQLite can skip them.

CREATE TABLE adcp_claims (
    id BYTEA NOT NULL PRIMARY KEY,
    fingerprint BYTEA NOT NULL,
    -- running, completed, purged or expired
    state TEXT NOT NULL,
    -- Of a running claim: who holds it, and until when its handler may be at work.
    token BIGINT,
    lease_until BIGINT,
    -- Set when all effects lie in the transaction: the process whose end frees the claim.
    process BIGINT,
    -- When the claim was made or, once completed, committed.
    recorded_at BIGINT NOT NULL,
    expires_at BIGINT,
    purge_at BIGINT,
    -- Of a running claim, for whoever reconciles it.
    principal TEXT,
    account TEXT,
    task_type TEXT,
    adcp_release TEXT,
    request TEXT,
    response BYTEA
);
CREATE INDEX adcp_claims_running ON adcp_claims (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX adcp_claims_purge ON adcp_claims (purge_at) WHERE purge_at IS NOT NULL;

CREATE TABLE adcp_tasks (
    task_id TEXT COLLATE {bytewise} NOT NULL,
    principal TEXT NOT NULL,
    account TEXT,
    task_type TEXT COLLATE {bytewise} NOT NULL,
    protocol TEXT COLLATE {bytewise} NOT NULL,
    adcp_release TEXT NOT NULL,
    status TEXT COLLATE {bytewise} NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    completed_at BIGINT,
    -- How long the task stays once it is finished.
    retention BIGINT NOT NULL,
    purge_at BIGINT,
    -- The job is due at run_at. A lease moves that time to its own end.
    job_name TEXT,
    run_at BIGINT,
    lease BIGINT,
    attempts BIGINT NOT NULL,
    webhook TEXT,
    progress TEXT,
    error TEXT,
    search TEXT NOT NULL,
    job TEXT,
    caller TEXT NOT NULL,
    context TEXT,
    submitted TEXT NOT NULL,
    result TEXT,
    request TEXT NOT NULL,
    PRIMARY KEY (task_id, principal)
);
CREATE INDEX adcp_tasks_owner ON adcp_tasks (principal, created_at, task_id);
CREATE INDEX adcp_tasks_open ON adcp_tasks (task_type, created_at) WHERE completed_at IS NULL;
CREATE INDEX adcp_tasks_due ON adcp_tasks (job_name, run_at) WHERE run_at IS NOT NULL;
CREATE INDEX adcp_tasks_purge ON adcp_tasks (purge_at) WHERE purge_at IS NOT NULL;

CREATE TABLE adcp_a2a_tasks (
    id TEXT COLLATE {bytewise} NOT NULL PRIMARY KEY,
    principal TEXT NOT NULL,
    state BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    context_id TEXT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX adcp_a2a_tasks_owner ON adcp_a2a_tasks (principal, updated_at);
CREATE INDEX adcp_a2a_tasks_purge ON adcp_a2a_tasks (expires_at);

CREATE TABLE adcp_outbox (
    id {serial primary key},
    created_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    receiver TEXT NOT NULL,
    target TEXT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX adcp_outbox_due ON adcp_outbox (due_at);

-- In the next two tables `id` is a hash of the sender and their text, which may be of any length.
CREATE TABLE adcp_nonces (
    id BYTEA NOT NULL PRIMARY KEY,
    signer BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX adcp_nonces_signer ON adcp_nonces (signer, expires_at);
CREATE INDEX adcp_nonces_purge ON adcp_nonces (expires_at);

CREATE TABLE adcp_receipts (
    id BYTEA NOT NULL PRIMARY KEY,
    hash BYTEA NOT NULL,
    finished BOOLEAN NOT NULL,
    lease_until BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX adcp_receipts_purge ON adcp_receipts (expires_at);

CREATE TABLE adcp_signing_keys (
    generation BIGINT NOT NULL PRIMARY KEY,
    key_id TEXT NOT NULL,
    signs_from BIGINT NOT NULL,
    secret BYTEA NOT NULL
);

-- The readiness probe writes here.
CREATE TABLE adcp_probe (
    id BIGINT NOT NULL PRIMARY KEY,
    probed_at BIGINT NOT NULL,
    padding BYTEA NOT NULL
);
