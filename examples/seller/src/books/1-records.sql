CREATE TABLE accounts (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
CREATE TABLE media_buys (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
CREATE TABLE deliveries (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
CREATE TABLE creatives (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
CREATE TABLE audiences (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
CREATE TABLE event_sources (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
CREATE TABLE events (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
