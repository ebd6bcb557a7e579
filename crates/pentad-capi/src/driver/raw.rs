//! A driver's files as plain bytes, which is how a program's driver stacks on another.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bstr::ByteSlice;
use parking_lot::Mutex;
use pentad_engine::driver::{Driver, Lock, Locked, Mode};

use super::{H5FDdriver_query, H5Pget_driver, Handle, spec};
use crate::plist::file_access::settings;
use crate::prelude::*;

/// What the program's `H5FD_t *` points to.
#[repr(C)]
struct Raw {
    base: H5FD_t,
    driver: Box<dyn Driver>,
    /// The first address past all that is allocated.
    end: AtomicU64,
    handle: Mutex<Handle>,
}

fn raw(file: In<'_, H5FD_t>) -> Result<&Raw> {
    // SAFETY: the caller passed null, or what `H5FDopen` returned.
    unsafe { In::new(file.as_ptr().cast::<Raw>()) }.get()
}

impl Raw {
    fn check(&self, address: haddr_t, size: usize) -> Result<()> {
        ensure!(address.saturating_add(size as u64) <= self.end.load(Relaxed), "addr overflow");
        Ok(())
    }
}

/// Opens a file as plain bytes.
#[api(H5E_VFL, H5E_CANTINIT, "unable to open file")]
pub fn H5FDopen(name: Text, flags: c_uint, access: hid_t, max_address: haddr_t) -> Result<*mut H5FD_t> {
    let mode = match flags {
        _ if flags & H5F_ACC_EXCL != 0 => Mode::CreateNew,
        _ if flags & H5F_ACC_CREAT != 0 => Mode::Create,
        _ if flags & H5F_ACC_RDWR != 0 => Mode::ReadWrite,
        _ => Mode::Read,
    };
    let driver = spec(&settings(access)?)?.open(&name.name()?.to_path_lossy(), mode)?;
    if flags & H5F_ACC_TRUNC != 0 {
        driver.set_len(0)?;
    }
    let driver_id = H5Pget_driver(access)?;
    let mut base = H5FD_t { driver_id, access_flags: flags, maxaddr: max_address, ..Zeroable::zeroed() };
    H5FDdriver_query(driver_id, Out::from(&mut base.feature_flags))?;
    Ok(Box::into_raw(Box::new(Raw { base, driver, end: 0.into(), handle: Mutex::default() })).cast())
}

/// Closes a file of plain bytes.
#[api(H5E_VFL, H5E_CANTCLOSEFILE, "unable to close file")]
pub fn H5FDclose(file: *mut H5FD_t) -> Result<()> {
    ensure!(!file.is_null(), "file pointer cannot be NULL");
    // SAFETY: the caller passed what `H5FDopen` returned, and gives it up.
    Ok(unsafe { Box::from_raw(file.cast::<Raw>()) }.driver.close()?)
}

/// Orders two files, which are equal if they are the same.
#[api]
pub fn H5FDcmp(first: In<H5FD_t>, second: In<H5FD_t>) -> Result<c_int> {
    let key = |file| raw(file).ok().map(|raw| raw.driver.identity().ok_or(file.as_ptr()));
    Ok(key(first).cmp(&key(second)) as c_int)
}

/// Tells what a file's driver can do.
#[api]
pub fn H5FDquery(file: In<H5FD_t>, flags: Out<c_ulong>) -> Result<()> {
    flags.put(raw(file)?.base.feature_flags)
}

/// Allocates bytes at the end of a file.
#[api]
pub fn H5FDalloc(file: In<H5FD_t>, _kind: H5FD_mem_t, _transfer: hid_t, size: hsize_t) -> Result<haddr_t> {
    let allocated = raw(file)?.end.fetch_update(Relaxed, Relaxed, |end| end.checked_add(size));
    allocated.map_err(|_| Error::bad_range("the file has run out of addresses"))
}

/// Gives bytes back, if they are at the end of a file.
#[api]
pub fn H5FDfree(file: In<H5FD_t>, _kind: H5FD_mem_t, _transfer: hid_t, address: haddr_t, size: hsize_t) -> Result<()> {
    raw(file).map(|raw| _ = raw.end.compare_exchange(address.saturating_add(size), address, Relaxed, Relaxed))
}

/// Gives the first address past all that is allocated.
#[api]
pub fn H5FDget_eoa(file: In<H5FD_t>, _kind: H5FD_mem_t) -> Result<haddr_t> {
    Ok(raw(file)?.end.load(Relaxed))
}

/// Sets the first address past all that is allocated.
#[api]
pub fn H5FDset_eoa(file: In<H5FD_t>, _kind: H5FD_mem_t, end: haddr_t) -> Result<()> {
    raw(file).map(|raw| raw.end.store(end, Relaxed))
}

/// Gives the size of a file.
#[api]
pub fn H5FDget_eof(file: In<H5FD_t>, _kind: H5FD_mem_t) -> Result<haddr_t> {
    Ok(raw(file)?.driver.len()?)
}

/// Gives what the driver holds a file by.
#[api]
pub fn H5FDget_vfd_handle(file: In<H5FD_t>, access: hid_t, file_handle: Out<*mut c_void>) -> Result<()> {
    raw(file).and_then(|raw| file_handle.put(raw.handle.lock().of_driver(&*raw.driver, access)?))
}

/// Reads bytes. Those past the end of the file are zero.
#[api(H5E_VFL, H5E_READERROR, "file read request failed")]
pub fn H5FDread(
    file: In<H5FD_t>,
    _kind: H5FD_mem_t,
    _transfer: hid_t,
    address: haddr_t,
    size: usize,
    buffer: Out<c_void>,
) -> Result<()> {
    let raw = raw(file)?;
    raw.check(address, size)?;
    let (stored, beyond) =
        buffer.bytes(size)?.split_at_mut(raw.driver.len()?.saturating_sub(address).min(size as u64) as usize);
    beyond.fill(0);
    if stored.is_empty() { Ok(()) } else { Ok(raw.driver.read(address, stored)?) }
}

/// Writes bytes.
#[api(H5E_VFL, H5E_WRITEERROR, "file write request failed")]
pub fn H5FDwrite(
    file: In<H5FD_t>,
    _kind: H5FD_mem_t,
    _transfer: hid_t,
    address: haddr_t,
    size: usize,
    buffer: In<c_void>,
) -> Result<()> {
    let raw = raw(file)?;
    raw.check(address, size)?;
    Ok(raw.driver.write(address, buffer.bytes(size)?)?)
}

/// The ranges of a vector. A size of zero stands for the one before it, there and in all that follow.
fn ranges<'a>(
    count: u32,
    addresses: In<'a, haddr_t>,
    sizes: In<'a, usize>,
) -> Result<impl Iterator<Item = (haddr_t, usize)>> {
    let given =
        (1..=count as usize).map_while(move |len| sizes.slice(len).ok()?.last().copied().filter(|&size| size > 0));
    let last = given.clone().last();
    ensure!(count == 0 || last.is_some(), "sizes[0] can't be 0");
    Ok(addresses.slice(count as usize)?.iter().copied().zip(given.chain(last.into_iter().cycle())))
}

/// Reads several ranges of bytes.
#[api(H5E_VFL, H5E_READERROR, "file vector read request failed")]
pub fn H5FDread_vector(
    file: In<H5FD_t>,
    transfer: hid_t,
    count: u32,
    _kinds: In<H5FD_mem_t>,
    addresses: In<haddr_t>,
    sizes: In<usize>,
    buffers: In<Out<c_void>>,
) -> Result<()> {
    let mut all = ranges(count, addresses, sizes)?.zip(buffers.slice(count as usize)?);
    all.try_for_each(|((address, size), &buffer)| H5FDread(file, H5FD_MEM_DEFAULT, transfer, address, size, buffer))
}

/// Writes several ranges of bytes.
#[api(H5E_VFL, H5E_WRITEERROR, "file vector write request failed")]
pub fn H5FDwrite_vector(
    file: In<H5FD_t>,
    transfer: hid_t,
    count: u32,
    _kinds: In<H5FD_mem_t>,
    addresses: In<haddr_t>,
    sizes: In<usize>,
    buffers: In<In<c_void>>,
) -> Result<()> {
    let mut all = ranges(count, addresses, sizes)?.zip(buffers.slice(count as usize)?);
    all.try_for_each(|((address, size), &buffer)| H5FDwrite(file, H5FD_MEM_DEFAULT, transfer, address, size, buffer))
}

/// Hands what the driver buffers to the system.
#[api(H5E_VFL, H5E_CANTFLUSH, "file flush request failed")]
pub fn H5FDflush(file: In<H5FD_t>, _transfer: hid_t, _closing: bool) -> Result<()> {
    Ok(raw(file)?.driver.flush()?)
}

/// Makes a file as long as what is allocated.
#[api(H5E_VFL, H5E_CANTUPDATE, "file truncate request failed")]
pub fn H5FDtruncate(file: In<H5FD_t>, _transfer: hid_t, _closing: bool) -> Result<()> {
    raw(file).and_then(|raw| Ok(raw.driver.set_len(raw.end.load(Relaxed))?))
}

/// Locks a file, without waiting.
#[api(H5E_VFL, H5E_CANTLOCKFILE, "file lock request failed")]
pub fn H5FDlock(file: In<H5FD_t>, writing: bool) -> Result<()> {
    match raw(file)?.driver.lock(if writing { Lock::Exclusive } else { Lock::Shared })? {
        Locked::Busy => Err(pentad_store::Error::InUse { writing }.into()),
        _ => Ok(()),
    }
}

/// Gives up the lock on a file.
#[api(H5E_VFL, H5E_CANTUNLOCKFILE, "file unlock request failed")]
pub fn H5FDunlock(file: In<H5FD_t>) -> Result<()> {
    Ok(raw(file)?.driver.unlock()?)
}

/// Answers a special request as a driver does that knows none.
#[api]
pub fn H5FDctl(
    file: In<H5FD_t>,
    _request: u64,
    flags: u64,
    _input: In<c_void>,
    _output: Out<*mut c_void>,
) -> Result<()> {
    raw(file)?;
    if flags & H5FD_CTL_FAIL_IF_UNKNOWN_FLAG == 0 {
        Ok(())
    } else {
        Err(Error::unsupported("special requests to drivers"))
    }
}
