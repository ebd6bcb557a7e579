//! What differs between operating systems. Nothing else in the core names a call of one.
//!
//! Each name comes from the first of Linux, Unix and the standard library that has it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(not(unix))]
mod not_unix;
#[cfg(unix)]
mod unix;

#[cfg(target_os = "linux")]
use linux as extras;
#[cfg(not(target_os = "linux"))]
use not_linux as extras;
#[cfg(not(unix))]
use not_unix as base;
#[cfg(unix)]
use unix as base;

pub use base::{FileExt, memory, on_fork, seconds};
pub(crate) use base::{create_private_folder, identity, is_range_locked, lock_byte, write_gathered};
pub(crate) use extras::{
    PUNCHES_HOLES, bypass_cache, incarnation, prefer_huge_pages, punch_hole, reserve, start_writeback,
};
pub use extras::{has_own_times, last_change, send_elsewhere};

/// What [`on_fork`] calls. Of all that a child may do before it returns, only atomics and plain stores are safe.
#[derive(Clone, Copy, Default)]
pub struct ForkHandlers {
    /// In the parent, before the fork.
    pub before: Option<extern "C" fn()>,
    /// In the parent, after it.
    pub in_parent: Option<extern "C" fn()>,
    /// In the child.
    pub in_child: Option<extern "C" fn()>,
}
