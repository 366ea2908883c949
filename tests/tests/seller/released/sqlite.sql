-- The rows of the framework's own tables, its signing key among them, are left out.
PRAGMA application_id = 1097089872;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE accounts (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "accounts" VALUES('acme','acct_1459ed43a4917a7fc3c27271','acct_1459ed43a4917a7fc3c27271','{"account_id":"acct_1459ed43a4917a7fc3c27271","name":"acme.example through agency.example","status":"active","billing":"operator","brand":{"domain":"acme.example"},"operator":"agency.example","revision":1}');
CREATE TABLE adcp_a2a_tasks (
    id TEXT COLLATE BINARY NOT NULL PRIMARY KEY,
    principal TEXT NOT NULL,
    state BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    context_id TEXT NOT NULL,
    body BYTEA NOT NULL
);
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
CREATE TABLE adcp_migrations (
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    applied_at BIGINT NOT NULL,
    PRIMARY KEY (name, version)
);
INSERT INTO "adcp_migrations" VALUES('adcp-a2a',1,1798282451955);
INSERT INTO "adcp_migrations" VALUES('seller',1,1798282451980);
CREATE TABLE adcp_nonces (
    id BYTEA NOT NULL PRIMARY KEY,
    signer BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE adcp_outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    receiver TEXT NOT NULL,
    target TEXT NOT NULL,
    body BYTEA NOT NULL
);
CREATE TABLE adcp_probe (
    id BIGINT NOT NULL PRIMARY KEY,
    probed_at BIGINT NOT NULL,
    padding BYTEA NOT NULL
);
CREATE TABLE adcp_receipts (
    id BYTEA NOT NULL PRIMARY KEY,
    hash BYTEA NOT NULL,
    finished BOOLEAN NOT NULL,
    lease_until BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE adcp_signing_keys (
    generation BIGINT NOT NULL PRIMARY KEY,
    key_id TEXT NOT NULL,
    signs_from BIGINT NOT NULL,
    secret BYTEA NOT NULL
);
CREATE TABLE adcp_tasks (
    task_id TEXT COLLATE BINARY NOT NULL,
    principal TEXT NOT NULL,
    account TEXT,
    task_type TEXT COLLATE BINARY NOT NULL,
    protocol TEXT COLLATE BINARY NOT NULL,
    adcp_release TEXT NOT NULL,
    status TEXT COLLATE BINARY NOT NULL,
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
CREATE TABLE audiences (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "audiences" VALUES('acme','fans','acct_1459ed43a4917a7fc3c27271','{"id":"fans","account_id":"acct_1459ed43a4917a7fc3c27271","name":"Fans","members":["391552c099c101b131feaf24","98089e6d36f78e9766c9ea34","cc11310c456c3690d5a74c23"]}');
CREATE TABLE creatives (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "creatives" VALUES('acme','old','acct_1459ed43a4917a7fc3c27271','{"account_id":"acct_1459ed43a4917a7fc3c27271","content":{"creative_id":"old","name":"old","assets":{"image":{"asset_type":"image","url":"https://acme.example/a.png","width":300,"height":250}},"format_kind":"image"},"status":"archived","rejection_reason":null,"created_at":"2026-12-26T10:54:12.046Z","updated_at":"2026-12-26T10:54:12.046Z"}');
INSERT INTO "creatives" VALUES('acme','a','acct_1459ed43a4917a7fc3c27271','{"account_id":"acct_1459ed43a4917a7fc3c27271","content":{"creative_id":"a","name":"a","assets":{"image":{"asset_type":"image","url":"https://acme.example/a.png","width":300,"height":250}},"format_kind":"image","tags":["summer"]},"status":"approved","rejection_reason":null,"created_at":"2026-12-26T10:54:12.076Z","updated_at":"2026-12-26T10:54:12.076Z"}');
INSERT INTO "creatives" VALUES('acme','b','acct_1459ed43a4917a7fc3c27271','{"account_id":"acct_1459ed43a4917a7fc3c27271","content":{"creative_id":"b","name":"b","assets":{"image":{"asset_type":"image","url":"https://acme.example/a.png","width":300,"height":250}},"format_kind":"image"},"status":"approved","rejection_reason":null,"created_at":"2026-12-26T10:54:12.076Z","updated_at":"2026-12-26T10:54:12.076Z"}');
CREATE TABLE deliveries (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "deliveries" VALUES('acme','mb_01a2b1fc9cdc70efb68d719457af0538','acct_1459ed43a4917a7fc3c27271','{"media_buy_id":"mb_01a2b1fc9cdc70efb68d719457af0538","account_id":"acct_1459ed43a4917a7fc3c27271","counts":{"mb_01a2b1fc9cdc70efb68d719457af0538-1":{"2026-12-26":{"impressions":1000.0,"clicks":0.0,"conversions":0.0,"spend":8.0}}},"viewability":null}');
CREATE TABLE event_sources (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "event_sources" VALUES('acme','site','acct_1459ed43a4917a7fc3c27271','{"account_id":"acct_1459ed43a4917a7fc3c27271","settings":{"event_source_id":"site"}}');
CREATE TABLE events (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "events" VALUES('acme','0e488ad18af7d704cd9a6dc8','acct_1459ed43a4917a7fc3c27271','{"id":"0e488ad18af7d704cd9a6dc8","account_id":"acct_1459ed43a4917a7fc3c27271","event_type":"lead","time":"2026-01-01T00:00:00Z","value":null}');
CREATE TABLE media_buys (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
INSERT INTO "media_buys" VALUES('acme','mb_01a2b1fc9cdc70efb68d719457af0538','acct_1459ed43a4917a7fc3c27271','{"id":"mb_01a2b1fc9cdc70efb68d719457af0538","account_id":"acct_1459ed43a4917a7fc3c27271","name":null,"po_number":null,"insertion_order":null,"currency":"USD","start":"2026-12-26T10:54:12.188Z","end":"2099-06-30T00:00:00Z","daily_budget_cap":null,"pacing":null,"lines":[{"package":{"package_id":"mb_01a2b1fc9cdc70efb68d719457af0538-1","budget":100.5,"creative_assignments":[{"creative_id":"a"}],"paused":false,"pricing_option_id":"cpm_usd","product_id":"harbor_display_standard","targeting_overlay":{"audience_include":["fans"]}},"price":{"pricing_model":"cpm","pricing_option_id":"cpm_usd","currency":"USD","fixed_price":8,"min_spend_per_package":100},"is_guaranteed":false}],"context":null,"accepted_proposal":null,"confirmed_at":"2026-12-26T10:54:12.188Z","revision":1,"history":[{"revision":1,"timestamp":"2026-12-26T10:54:12.189Z","action":"created"}],"has_creatives":true,"is_paused":false,"ending":null,"cancellation":null}');
INSERT INTO "media_buys" VALUES('acme','mb_01a2b1fc9d00750394aa0469f31abca6','acct_1459ed43a4917a7fc3c27271','{"id":"mb_01a2b1fc9d00750394aa0469f31abca6","account_id":"acct_1459ed43a4917a7fc3c27271","name":null,"po_number":null,"insertion_order":null,"currency":"USD","start":"2026-12-26T10:54:12.224Z","end":"2099-06-30T00:00:00Z","daily_budget_cap":null,"pacing":null,"lines":[{"package":{"package_id":"mb_01a2b1fc9d00750394aa0469f31abca6-1","budget":100.5,"paused":false,"pricing_option_id":"cpm_usd","product_id":"harbor_display_standard"},"price":{"pricing_model":"cpm","pricing_option_id":"cpm_usd","currency":"USD","fixed_price":8,"min_spend_per_package":100},"is_guaranteed":false}],"context":null,"accepted_proposal":null,"confirmed_at":"2026-12-26T10:54:12.225Z","revision":1,"history":[{"revision":1,"timestamp":"2026-12-26T10:54:12.225Z","action":"created"}],"has_creatives":false,"is_paused":true,"ending":null,"cancellation":null}');
INSERT INTO "media_buys" VALUES('acme','mb_01a2b1fc9d1c70e5b4b564fb6565bea9','acct_1459ed43a4917a7fc3c27271','{"id":"mb_01a2b1fc9d1c70e5b4b564fb6565bea9","account_id":"acct_1459ed43a4917a7fc3c27271","name":null,"po_number":null,"insertion_order":null,"currency":"USD","start":"2026-12-26T10:54:12.252Z","end":"2099-06-30T00:00:00Z","daily_budget_cap":null,"pacing":null,"lines":[{"package":{"package_id":"mb_01a2b1fc9d1c70e5b4b564fb6565bea9-1","budget":100.5,"paused":false,"pricing_option_id":"cpm_usd","product_id":"harbor_display_standard"},"price":{"pricing_model":"cpm","pricing_option_id":"cpm_usd","currency":"USD","fixed_price":8,"min_spend_per_package":100},"is_guaranteed":false}],"context":null,"accepted_proposal":null,"confirmed_at":"2026-12-26T10:54:12.252Z","revision":1,"history":[{"revision":1,"timestamp":"2026-12-26T10:54:12.252Z","action":"created"}],"has_creatives":false,"is_paused":false,"ending":null,"cancellation":null}');
INSERT INTO "media_buys" VALUES('acme','mb_01a2b1fc9d317788ae182df788e2416e','acct_1459ed43a4917a7fc3c27271','{"id":"mb_01a2b1fc9d317788ae182df788e2416e","account_id":"acct_1459ed43a4917a7fc3c27271","name":null,"po_number":null,"insertion_order":null,"currency":"USD","start":"2026-12-26T10:54:12.273Z","end":"2099-06-30T00:00:00Z","daily_budget_cap":null,"pacing":null,"lines":[{"package":{"package_id":"mb_01a2b1fc9d317788ae182df788e2416e-1","budget":100.5,"paused":false,"pricing_option_id":"cpm_usd","product_id":"harbor_display_standard"},"price":{"pricing_model":"cpm","pricing_option_id":"cpm_usd","currency":"USD","fixed_price":8,"min_spend_per_package":100},"is_guaranteed":false}],"context":null,"accepted_proposal":null,"confirmed_at":"2026-12-26T10:54:12.273Z","revision":2,"history":[{"revision":1,"timestamp":"2026-12-26T10:54:12.273Z","action":"created"},{"revision":2,"timestamp":"2026-12-26T10:54:12.342Z","action":"canceled"}],"has_creatives":false,"is_paused":false,"ending":"canceled","cancellation":{"canceled_at":"2026-12-26T10:54:12.342Z","canceled_by":"buyer"}}');
CREATE INDEX adcp_claims_running ON adcp_claims (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX adcp_claims_purge ON adcp_claims (purge_at) WHERE purge_at IS NOT NULL;
CREATE INDEX adcp_tasks_owner ON adcp_tasks (principal, created_at, task_id);
CREATE INDEX adcp_tasks_open ON adcp_tasks (task_type, created_at) WHERE completed_at IS NULL;
CREATE INDEX adcp_tasks_due ON adcp_tasks (job_name, run_at) WHERE run_at IS NOT NULL;
CREATE INDEX adcp_tasks_purge ON adcp_tasks (purge_at) WHERE purge_at IS NOT NULL;
CREATE INDEX adcp_a2a_tasks_owner ON adcp_a2a_tasks (principal, updated_at);
CREATE INDEX adcp_a2a_tasks_purge ON adcp_a2a_tasks (expires_at);
CREATE INDEX adcp_outbox_due ON adcp_outbox (due_at);
CREATE INDEX adcp_nonces_signer ON adcp_nonces (signer, expires_at);
CREATE INDEX adcp_nonces_purge ON adcp_nonces (expires_at);
CREATE INDEX adcp_receipts_purge ON adcp_receipts (expires_at);
DELETE FROM "sqlite_sequence";
COMMIT;
