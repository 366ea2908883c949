-- `kept_until` is 0 for a draft, the end of a hold, and the largest BIGINT once accepted.
CREATE TABLE adcp_kit_proposals (
    tenant TEXT NOT NULL, principal TEXT NOT NULL, id TEXT NOT NULL,
    kept_until BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (tenant, principal, id)
);
CREATE INDEX adcp_kit_proposals_by_time ON adcp_kit_proposals (tenant, principal, kept_until, id);
