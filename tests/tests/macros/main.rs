//! The macros and the card's build script, as a user meets them. The compile errors are in `tests/ui`.

mod built_card;
mod copies;
mod dispatch;
mod held_types;
mod literal_corpus;
mod literals;
mod own_types;
mod support;
