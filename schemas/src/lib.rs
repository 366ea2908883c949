//! The AdCP schema files and task table.
