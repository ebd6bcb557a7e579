//! Damaged files, and what Pentad's fuzzers and tests do with them.
//!
//! A [`Target`] gives an input to Pentad and ignores the errors: only a panic, a crash, a hang or too much memory is a
//! fault. The package in `fuzz/` runs each under libFuzzer, and this crate's tests run them on what that has found.

mod damage;
mod disk;
mod folder;
mod seeds;
mod targets;

pub use damage::{damage, mend_checksums};
pub use disk::Disk;
pub use folder::RECORD_MARK;
pub use targets::Target;

/// Makes every allocation fail that would take this process past `bytes`.
pub fn cap_memory(bytes: u64) -> std::io::Result<()> {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the call only reads `limit`.
    let failed = unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) } != 0;
    if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
