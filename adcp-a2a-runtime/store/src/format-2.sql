-- Format 2. Frozen: a change is a new format, with a migration of its own.
--
-- A replica of format 1 may still be running, and it takes any row that it finds. So its tables are
-- the default tenant's, whose id is '', and all other tenants share a second set, adcp_tenant_*.
-- Both sets have the same columns, which format 1 explains.

-- In the order in which transactions write these tables, so that the locks can't deadlock.
ALTER TABLE adcp_claims ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_tasks ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_a2a_tasks ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_outbox ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_nonces ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_receipts ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_signing_keys ADD COLUMN tenant TEXT NOT NULL DEFAULT '';

-- The trace of the call that caused the row.
ALTER TABLE adcp_tasks ADD COLUMN traceparent TEXT;
ALTER TABLE adcp_outbox ADD COLUMN traceparent TEXT;

-- Whose event it is. Format 1 didn't record that, so its events count as those of one caller, ''.
ALTER TABLE adcp_outbox ADD COLUMN principal TEXT NOT NULL DEFAULT '';
ALTER TABLE adcp_outbox ADD COLUMN task_id TEXT;
-- Of an A2A push: the id of the config that asked for it.
ALTER TABLE adcp_outbox ADD COLUMN push_config TEXT;

-- Each caller has a queue of its own. With an index on the time alone, PostgreSQL may choose to
-- walk through everybody's backlog.
DROP INDEX adcp_tasks_due;
CREATE INDEX adcp_tasks_due ON adcp_tasks (job_name, tenant, principal, run_at)
    WHERE run_at IS NOT NULL;
DROP INDEX adcp_outbox_due;
CREATE INDEX adcp_outbox_due ON adcp_outbox (tenant, principal, due_at);
-- PostgreSQL can't index long text, and no host that exists has so long a name.
CREATE INDEX adcp_outbox_receiver ON adcp_outbox
    (tenant, principal, receiver COLLATE {bytewise}, due_at) WHERE length(receiver) <= 300;
CREATE INDEX adcp_outbox_push ON adcp_outbox (task_id) WHERE push_config IS NOT NULL;

CREATE TABLE adcp_tenant_claims (
    tenant TEXT NOT NULL,
    id BYTEA NOT NULL,
    fingerprint BYTEA NOT NULL,
    state TEXT NOT NULL,
    token BIGINT,
    lease_until BIGINT,
    process BIGINT,
    recorded_at BIGINT NOT NULL,
    expires_at BIGINT,
    purge_at BIGINT,
    principal TEXT,
    account TEXT,
    task_type TEXT,
    adcp_release TEXT,
    request TEXT,
    response BYTEA,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX adcp_tenant_claims_running ON adcp_tenant_claims (tenant, lease_until)
    WHERE lease_until IS NOT NULL;
CREATE INDEX adcp_tenant_claims_purge ON adcp_tenant_claims (tenant, purge_at)
    WHERE purge_at IS NOT NULL;

CREATE TABLE adcp_tenant_tasks (
    tenant TEXT NOT NULL,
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
    retention BIGINT NOT NULL,
    purge_at BIGINT,
    job_name TEXT,
    run_at BIGINT,
    lease BIGINT,
    attempts BIGINT NOT NULL,
    traceparent TEXT,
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
    PRIMARY KEY (tenant, task_id, principal)
);
CREATE INDEX adcp_tenant_tasks_owner ON adcp_tenant_tasks (tenant, principal, created_at, task_id);
CREATE INDEX adcp_tenant_tasks_open ON adcp_tenant_tasks (tenant, task_type, created_at)
    WHERE completed_at IS NULL;
CREATE INDEX adcp_tenant_tasks_due ON adcp_tenant_tasks (job_name, tenant, principal, run_at)
    WHERE run_at IS NOT NULL;
CREATE INDEX adcp_tenant_tasks_purge ON adcp_tenant_tasks (tenant, purge_at)
    WHERE purge_at IS NOT NULL;

CREATE TABLE adcp_tenant_a2a_tasks (
    tenant TEXT NOT NULL,
    id TEXT COLLATE {bytewise} NOT NULL,
    principal TEXT NOT NULL,
    state BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    context_id TEXT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX adcp_tenant_a2a_tasks_owner ON adcp_tenant_a2a_tasks (tenant, principal, updated_at);
CREATE INDEX adcp_tenant_a2a_tasks_purge ON adcp_tenant_a2a_tasks (tenant, expires_at);

CREATE TABLE adcp_tenant_outbox (
    id {serial primary key},
    tenant TEXT NOT NULL,
    principal TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    task_id TEXT,
    push_config TEXT,
    traceparent TEXT,
    receiver TEXT NOT NULL,
    target TEXT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX adcp_tenant_outbox_due ON adcp_tenant_outbox (tenant, principal, due_at);
CREATE INDEX adcp_tenant_outbox_receiver ON adcp_tenant_outbox
    (tenant, principal, receiver COLLATE {bytewise}, due_at) WHERE length(receiver) <= 300;
CREATE INDEX adcp_tenant_outbox_push ON adcp_tenant_outbox (task_id) WHERE push_config IS NOT NULL;

CREATE TABLE adcp_tenant_nonces (
    tenant TEXT NOT NULL,
    id BYTEA NOT NULL,
    signer BYTEA NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX adcp_tenant_nonces_signer ON adcp_tenant_nonces (tenant, signer, expires_at);
CREATE INDEX adcp_tenant_nonces_purge ON adcp_tenant_nonces (tenant, expires_at);

CREATE TABLE adcp_tenant_receipts (
    tenant TEXT NOT NULL,
    id BYTEA NOT NULL,
    hash BYTEA NOT NULL,
    finished BOOLEAN NOT NULL,
    lease_until BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX adcp_tenant_receipts_purge ON adcp_tenant_receipts (tenant, expires_at);

CREATE TABLE adcp_tenant_signing_keys (
    tenant TEXT NOT NULL,
    generation BIGINT NOT NULL,
    key_id TEXT NOT NULL,
    signs_from BIGINT NOT NULL,
    secret BYTEA NOT NULL,
    PRIMARY KEY (tenant, generation)
);

-- Format 1 doesn't know the remaining tables, so the default tenant shares them with the others.

-- Events of the outbox that were given up.
CREATE TABLE adcp_failed_webhooks (
    id {serial primary key},
    tenant TEXT NOT NULL,
    principal TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    failed_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    task_id TEXT,
    push_config TEXT,
    traceparent TEXT,
    last_answer TEXT NOT NULL,
    receiver TEXT NOT NULL,
    target TEXT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX adcp_failed_webhooks_age ON adcp_failed_webhooks (failed_at, id);
CREATE INDEX adcp_failed_webhooks_purge ON adcp_failed_webhooks (tenant, expires_at);
CREATE INDEX adcp_failed_webhooks_push ON adcp_failed_webhooks (task_id)
    WHERE push_config IS NOT NULL;

-- The name of the agent that last started for each tenant.
CREATE TABLE adcp_agents (
    tenant TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL
);

-- Heartbeats of the processes that can't show by a session lock that they are alive.
CREATE TABLE adcp_replicas (
    id BIGINT NOT NULL PRIMARY KEY,
    seen_at BIGINT NOT NULL
);
