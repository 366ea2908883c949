CREATE TABLE feedback (
    principal TEXT NOT NULL, id TEXT NOT NULL, account_id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, id, account_id)
);
