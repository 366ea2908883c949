-- `described` is the length of the body that the other columns were made from. It differs in a
-- row that an earlier release has written, which may still be running beside this one.
ALTER TABLE accounts ADD COLUMN described BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN status TEXT;
ALTER TABLE accounts ADD COLUMN is_sandbox BOOLEAN;
CREATE INDEX accounts_to_describe ON accounts (principal, id, account_id)
    WHERE described <> octet_length(body);

ALTER TABLE media_buys ADD COLUMN described BIGINT NOT NULL DEFAULT 0;
ALTER TABLE media_buys ADD COLUMN stage TEXT;
ALTER TABLE media_buys ADD COLUMN starts_at BIGINT;
ALTER TABLE media_buys ADD COLUMN ends_at BIGINT;
CREATE INDEX media_buys_of_account ON media_buys (principal, account_id, id, stage, starts_at, ends_at);
CREATE INDEX media_buys_to_describe ON media_buys (principal, id, account_id)
    WHERE described <> octet_length(body);

ALTER TABLE creatives ADD COLUMN described BIGINT NOT NULL DEFAULT 0;
ALTER TABLE creatives ADD COLUMN status TEXT;
ALTER TABLE creatives ADD COLUMN format_kind TEXT;
ALTER TABLE creatives ADD COLUMN has_format_id BOOLEAN;
ALTER TABLE creatives ADD COLUMN created_at BIGINT;
ALTER TABLE creatives ADD COLUMN updated_at BIGINT;
ALTER TABLE creatives ADD COLUMN lowercase_name TEXT;
ALTER TABLE creatives ADD COLUMN tags TEXT;
CREATE INDEX creatives_of_account ON creatives (principal, account_id, id, status);
CREATE INDEX creatives_to_describe ON creatives (principal, id, account_id)
    WHERE described <> octet_length(body);

CREATE INDEX audiences_of_account ON audiences (principal, account_id, id);
CREATE INDEX event_sources_of_account ON event_sources (principal, account_id, id);

-- `audience` is a digest of the audience's principal, account and id.
CREATE TABLE audience_members (
    audience TEXT NOT NULL, member TEXT NOT NULL,
    PRIMARY KEY (audience, member)
);
