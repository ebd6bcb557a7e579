//! Doing without what only Linux offers.

use std::fs::File;
use std::io;

pub fn reserve(_: &File, _offset: u64, _len: u64) {}

pub const PUNCHES_HOLES: bool = false;

pub fn punch_hole(_: &File, _offset: u64, _len: u64) -> bool {
    false
}

pub fn start_writeback(_: &File, _offset: u64, _len: u64) {}

pub fn incarnation(_: &File) -> Option<u64> {
    None
}

pub fn bypass_cache(_: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The system knows best.
pub fn send_elsewhere<T>(_: &std::thread::JoinHandle<T>) {}

pub fn prefer_huge_pages(_: &Vec<u8>) {}

/// Nothing is promised of a file's times.
pub fn last_change(_: &std::fs::Metadata) -> Option<std::time::SystemTime> {
    None
}

/// Nothing is promised of a file's times.
pub fn has_own_times(_: &File) -> bool {
    false
}
