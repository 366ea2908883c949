//! Durable storage for adcp-a2a, on SQLite or PostgreSQL.
