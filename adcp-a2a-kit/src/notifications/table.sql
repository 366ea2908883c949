-- One row holds a whole set of subscribers. `account_id` is empty in a set for the agent itself.
CREATE TABLE adcp_kit_subscribers (
    tenant TEXT NOT NULL, account_id TEXT NOT NULL, principal TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (tenant, account_id, principal)
);
CREATE TABLE adcp_kit_capabilities (tenant TEXT NOT NULL PRIMARY KEY, version TEXT NOT NULL);
