//! Signatures, JWTs and guarded outbound HTTP for adcp-a2a.
