CREATE TABLE buys (
    id TEXT PRIMARY KEY DEFAULT 'buy_' || gen_random_uuid(),
    buyer TEXT NOT NULL,
    booked_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE packages (
    id TEXT PRIMARY KEY DEFAULT 'package_' || gen_random_uuid(),
    buy TEXT NOT NULL REFERENCES buys,
    product TEXT NOT NULL,
    budget NUMERIC(14, 2)
);
