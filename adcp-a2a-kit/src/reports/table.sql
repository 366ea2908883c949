-- `due_at` is in milliseconds. After the final report it is the largest BIGINT, and `body` is empty.
CREATE TABLE adcp_kit_reports (
    tenant TEXT NOT NULL, principal TEXT NOT NULL, media_buy_id TEXT NOT NULL,
    due_at BIGINT NOT NULL, revision BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (tenant, principal, media_buy_id)
);
CREATE INDEX adcp_kit_reports_by_time ON adcp_kit_reports (due_at, tenant);
