CREATE TABLE accounts (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    described BIGINT NOT NULL DEFAULT 0,
    status TEXT, is_sandbox BOOLEAN,
    PRIMARY KEY (principal, id, account_id)
);
CREATE INDEX accounts_to_describe ON accounts (principal, id, account_id)
    WHERE described <> octet_length(body);

CREATE TABLE creatives (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    described BIGINT NOT NULL DEFAULT 0,
    status TEXT, format_kind TEXT, has_format_id BOOLEAN, created_at BIGINT, updated_at BIGINT,
    lowercase_name TEXT, tags TEXT,
    PRIMARY KEY (principal, id, account_id)
);
CREATE INDEX creatives_of_account ON creatives (principal, account_id, id, status);
CREATE INDEX creatives_to_describe ON creatives (principal, id, account_id)
    WHERE described <> octet_length(body);

CREATE TABLE media_buys (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    described BIGINT NOT NULL DEFAULT 0,
    stage TEXT, starts_at BIGINT, ends_at BIGINT,
    PRIMARY KEY (principal, id, account_id)
);
CREATE INDEX media_buys_of_account ON media_buys (principal, account_id, id, stage, starts_at, ends_at);
CREATE INDEX media_buys_to_describe ON media_buys (principal, id, account_id)
    WHERE described <> octet_length(body);

CREATE TABLE deliveries (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
