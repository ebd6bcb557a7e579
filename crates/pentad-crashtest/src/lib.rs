//! A deterministic simulator of kills, power cuts and failing devices.
//!
//! A [`Workload`] runs on a [`Simulator`], which records every write and sync. [`explore`] then cuts the record at each
//! point, and checks that what is left opens in a state that the [`History`] allows.
//! [`kill_writers`] does the same with a real process and a real disk.

mod bytes;
mod explore;
mod files;
mod history;
mod kills;
mod simulator;
pub mod tiers;

pub use bytes::Bytes;
pub use explore::{Effort, Tally, Workload, explore};
pub use files::{Edit, Editor, Files, Model, Node, Script, Storage, Table, Timeline, Versions};
pub use history::History;
pub use kills::{Kills, Witness, kill_writers};
pub use simulator::{Sabotage, Simulator};
