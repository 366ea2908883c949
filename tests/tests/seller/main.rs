//! `example-seller`, driven through its binary, and the compliance controller that it uses.

mod accounts;
mod allowances;
#[cfg(target_os = "linux")]
mod capped;
mod changes;
mod configured;
mod controller;
mod end_to_end;
mod entries;
mod events;
mod flags;
mod helpers;
mod isolation;
mod kit;
mod library;
mod orders;
mod products;
mod proposals;
mod shop;
mod storyboards;
mod tenants;
mod upgrade;
mod workload;
