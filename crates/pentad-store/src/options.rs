//! How a store is opened.

use std::env;
use std::time::Duration;

/// Whether to lock the file, as libhdf5 does with `flock`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locking {
    /// Take no lock.
    Off,
    /// Lock where the file system can.
    BestEffort,
    /// Fail where the file system cannot lock.
    Required,
}

impl Locking {
    /// What `HDF5_USE_FILE_LOCKING` asks for. In libhdf5 it overrides the program's own setting.
    pub fn from_environment() -> Option<Self> {
        match env::var_os("HDF5_USE_FILE_LOCKING")?.to_str()? {
            "FALSE" | "0" => Some(Self::Off),
            "BEST_EFFORT" => Some(Self::BestEffort),
            "TRUE" | "1" => Some(Self::Required),
            _ => None,
        }
    }
}

/// How a [`Store`](crate::Store) is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether the file may be changed.
    pub writable: bool,
    /// Whether to wait for the device, so that a power cut cannot damage the file. `PENTAD_SYNC=off` clears it.
    pub sync: bool,
    /// How long after the open, or the last sync point, a commit makes another.
    pub sync_interval: Duration,
    /// Whether raw data is overwritten where it lies, giving up atomic overwrites.
    pub in_place: bool,
    /// Whether to follow libhdf5's single-writer, multiple-reader protocol. A reader then caches nothing, and a writer
    /// goes on to [`Store::start_swmr`](crate::Store::start_swmr).
    pub swmr: bool,
    /// Whether to lock the file.
    pub locking: Locking,
    /// The most bytes that the read cache holds, if not the default.
    pub cache_size: Option<usize>,
    /// The most bytes of uncommitted writes that are held in memory.
    pub staging_size: usize,
    /// Whether to undo a commit that was cut short even though something else has changed the file since.
    pub force: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            writable: false,
            sync: env::var_os("PENTAD_SYNC").is_none_or(|value| value != "off"),
            sync_interval: Duration::from_secs(5),
            in_place: false,
            swmr: false,
            locking: Locking::from_environment().unwrap_or(Locking::BestEffort),
            cache_size: None,
            staging_size: 64 << 20,
            force: false,
        }
    }
}
