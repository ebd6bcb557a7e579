//! Where the library's own memory comes from. Whatever a program may free comes from libc: see [`heap`](super::heap).
//!
//! mimalloc takes huge pages from the system, where libc faults in one small page after another.

use mimalloc::sys::{mi_option_arena_purge_immediate_size, mi_option_arena_reserve, mi_option_set_default};

/// A debug build keeps libc's, which sanitizers watch.
#[cfg(not(debug_assertions))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Fits the allocator to a guest in another's process. It must precede the first allocation.
pub fn start() {
    const KIB_IN_MIB: std::ffi::c_long = 1024;
    // SAFETY: no other thread is in the library yet.
    unsafe {
        // Its own 1 GiB would count against a limit on the address space.
        mi_option_set_default(mi_option_arena_reserve, 64 * KIB_IN_MIB);
        // Smaller blocks go back to the system only in a later call, which may never come.
        mi_option_set_default(mi_option_arena_purge_immediate_size, 8 * KIB_IN_MIB);
    }
}
