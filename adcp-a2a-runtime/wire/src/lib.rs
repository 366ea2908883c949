//! A2A wire types and the AdCP profile's checks.
