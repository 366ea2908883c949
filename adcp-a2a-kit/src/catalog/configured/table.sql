-- A row is a configured product, or the targeting that the products of one answer share.
CREATE TABLE adcp_kit_configured (
    tenant TEXT NOT NULL, principal TEXT NOT NULL, id TEXT NOT NULL,
    expires_at BIGINT NOT NULL, bytes BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (tenant, principal, id)
);
CREATE INDEX adcp_kit_configured_by_time ON adcp_kit_configured (tenant, principal, expires_at, bytes);
