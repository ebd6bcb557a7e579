//! Large buffers. Faulting in small pages can cost more than reading or decoding their content.

/// Below this size, huge pages would waste more than they save.
const LARGE: usize = 4 << 20;

/// `count` zeros that nothing has touched yet, in huge pages if they are many. `None` if there is no memory.
pub fn zeroed_vec<T: bytemuck::Pod>(count: usize) -> Option<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(count).ok()?;
    if size_of_val(&values[..]) >= LARGE {
        prefer_huge(bytemuck::cast_slice_mut(&mut values));
    }
    Some(values)
}

/// Asks that `bytes` be kept in huge pages.
pub fn prefer_huge(_bytes: &mut [u8]) {
    #[cfg(target_os = "linux")]
    advise(_bytes, libc::MADV_HUGEPAGE);
}

/// Gives the pages inside `bytes` back to the system, which may leave zeros in them.
pub fn discard(_bytes: &mut [u8]) {
    #[cfg(target_os = "linux")]
    advise(_bytes, libc::MADV_DONTNEED);
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise(bytes: &mut [u8], advice: libc::c_int) {
    // SAFETY: it has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let Some(pages) = bytes.get_mut(bytes.as_ptr().addr().wrapping_neg() % page..) else { return };
    // SAFETY: only whole pages inside the borrowed bytes are named, and neither advice does more than zero them.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len() / page * page, advice) };
}
