//! Large buffers. Faulting in small pages can cost more than reading or decoding their content.

/// Below this size, huge pages would waste more than they save.
const LARGE: usize = 4 << 20;

/// Fewer bytes than this are faulted in as quickly one page at a time.
#[cfg(target_os = "linux")]
const SEVERAL_PAGES: usize = 32 << 10;

/// `count` zeros that nothing has touched yet, in huge pages if they are many. `None` if there is no memory.
pub fn zeroed_vec<T: bytemuck::Pod>(count: usize) -> Option<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(count).ok()?;
    if size_of_val(&values[..]) >= LARGE {
        prefer_huge(bytemuck::cast_slice_mut(&mut values));
    }
    Some(values)
}

/// An empty vector with room for `count` values, in huge pages if they are many. `None` if there is no memory.
pub fn roomy_vec<T>(count: usize) -> Option<Vec<T>> {
    let mut values = Vec::<T>::new();
    values.try_reserve_exact(count).ok()?;
    #[cfg(target_os = "linux")]
    if count * size_of::<T>() >= LARGE {
        hint(values.as_ptr().addr(), count * size_of::<T>(), libc::MADV_HUGEPAGE);
    }
    Some(values)
}

/// Has the system supply, in one step, the pages inside the `len` bytes at `address`, which are soon to be written.
pub fn fault_in(_address: usize, _len: usize) {
    #[cfg(target_os = "linux")]
    if _len >= SEVERAL_PAGES {
        hint(_address, _len, libc::MADV_POPULATE_WRITE);
    }
}

/// Asks that `bytes` be kept in huge pages.
pub fn prefer_huge(_bytes: &mut [u8]) {
    #[cfg(target_os = "linux")]
    hint(_bytes.as_ptr().addr(), _bytes.len(), libc::MADV_HUGEPAGE);
}

/// Gives the pages inside `bytes` back to the system, which may leave zeros in them.
#[allow(unsafe_code)]
pub fn discard(_bytes: &mut [u8]) {
    // SAFETY: the bytes are borrowed for change, and zeros are as good as any.
    #[cfg(target_os = "linux")]
    unsafe {
        advise(_bytes.as_mut_ptr().expose_provenance(), _bytes.len(), libc::MADV_DONTNEED);
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn hint(address: usize, len: usize, advice: libc::c_int) {
    // SAFETY: no hint changes a byte, and the system refuses addresses that are not mapped.
    unsafe { advise(address, len, advice) };
}

/// # Safety
/// What `advice` does to the whole pages inside the `len` bytes at `address` must be allowed.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
unsafe fn advise(address: usize, len: usize, advice: libc::c_int) {
    // SAFETY: it has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let start = address.next_multiple_of(page);
    let len = ((address + len) / page * page).saturating_sub(start);
    // SAFETY: the caller vouches for it.
    unsafe { libc::madvise(std::ptr::with_exposed_provenance_mut(start), len, advice) };
}
