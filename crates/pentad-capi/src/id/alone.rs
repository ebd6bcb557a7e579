//! Changing a word that threads share. While the process has one thread, that needs no atomic instruction.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64};

static UNKNOWN: AtomicU8 = AtomicU8::new(0);

/// Points to a byte that is zero once the process may have had a second thread.
static IS_ALONE: AtomicPtr<AtomicU8> = AtomicPtr::new((&raw const UNKNOWN).cast_mut());

/// Finds the byte that glibc keeps from version 2.32 on, and clears before it starts a thread.
pub fn start() {
    if cfg!(all(target_env = "gnu", not(miri))) {
        // SAFETY: the name is a C string.
        let flag = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__libc_single_threaded".as_ptr()) };
        if !flag.is_null() {
            IS_ALONE.store(flag.cast(), Relaxed);
        }
    }
}

/// Like [`AtomicU64::fetch_update`], but returns the new value.
#[inline(always)]
pub fn update(word: &AtomicU64, mut change: impl FnMut(u64) -> Option<u64>) -> Option<u64> {
    let mut old = word.load(Acquire);
    loop {
        let new = change(old)?;
        // SAFETY: both bytes live as long as the process.
        if unsafe { &*IS_ALONE.load(Relaxed) }.load(Relaxed) != 0 {
            word.store(new, Relaxed);
            return Some(new);
        }
        match word.compare_exchange_weak(old, new, AcqRel, Acquire) {
            Ok(_) => return Some(new),
            Err(now) => old = now,
        }
    }
}
