//! Write AdCP agents and clients over A2A.
