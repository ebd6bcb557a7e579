//! Asking for memory before it is needed, where the processor would not foresee that.

/// The bytes in a line of a processor's cache.
pub(super) const LINE: usize = 64;

/// Starts loading the line at `place`, which may be any address.
#[inline(always)]
pub(super) fn line(_place: *const u8) {
    // SAFETY: a prefetch never faults, and every x86-64 has SSE.
    #[cfg(target_arch = "x86_64")]
    #[allow(unused_unsafe)]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
}

/// The same for the `len` bytes from `start`.
#[inline(always)]
pub(super) fn lines(start: *const u8, len: usize) {
    (0..(start.addr() % LINE + len).div_ceil(LINE)).for_each(|n| line(start.wrapping_add(n * LINE)));
}

/// Starts loading `bytes` into the processor's cache.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    lines(bytes.as_ptr(), bytes.len());
}
