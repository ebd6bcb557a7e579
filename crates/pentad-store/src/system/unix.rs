//! What every Unix offers.

use std::fs::{DirBuilder, File, read_to_string};
use std::io::{self, IoSlice};
use std::os::fd::AsRawFd;
pub use std::os::unix::fs::FileExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

// Linux can lock a range for one opening of a file, not for the whole process.
#[cfg(not(target_os = "linux"))]
use libc::{F_GETLK as FIND_LOCK, F_SETLKW as WAIT_FOR_LOCK};
#[cfg(target_os = "linux")]
use libc::{F_OFD_GETLK as FIND_LOCK, F_OFD_SETLKW as WAIT_FOR_LOCK};

use super::ForkHandlers;
use crate::{Identity, Lock};

/// The most slices that one vectored write takes.
const MOST_SLICES: usize = 1024;

pub fn identity(file: &File) -> Option<Identity> {
    file.metadata().ok().map(|status| Identity(status.dev(), status.ino()))
}

/// Makes a folder that only this user may enter. One that exists must be this user's.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    // SAFETY: it has no preconditions.
    let user = unsafe { libc::geteuid() };
    match DirBuilder::new().mode(0o700).create(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match path.symlink_metadata() {
            Ok(facts) if facts.is_dir() && (facts.uid() == user || user == 0) => Ok(()),
            Ok(_) => Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is not a folder of this user's")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => create_private_folder(path),
            Err(error) => Err(error),
        },
        outcome => outcome,
    }
}

/// Writes the start of `slices`, of which none is empty, at `offset`, and says how many bytes that was.
pub fn write_gathered(file: &File, slices: &[IoSlice], offset: u64) -> io::Result<usize> {
    let (offset, count) = (offset.try_into().map_err(|_| io::ErrorKind::FileTooLarge)?, slices.len().min(MOST_SLICES));
    // SAFETY: `IoSlice` has the layout of `iovec`, and the first `count` slices outlive the call.
    let written = unsafe { libc::pwritev(file.as_raw_fd(), slices.as_ptr().cast(), count as _, offset) };
    usize::try_from(written).map_err(|_| io::Error::last_os_error())
}

pub fn lock_byte(file: &File, offset: u64, lock: Option<Lock>) -> io::Result<()> {
    ask_for_byte(file, WAIT_FOR_LOCK, offset, lock).map(drop)
}

pub fn is_range_locked(file: &File) -> bool {
    ask_for_byte(file, FIND_LOCK, 0, Some(Lock::Exclusive)).is_ok_and(|it| it.l_type != libc::F_UNLCK as libc::c_short)
}

fn ask_for_byte(file: &File, command: libc::c_int, offset: u64, lock: Option<Lock>) -> io::Result<libc::flock> {
    let kind = lock.map_or(libc::F_UNLCK, |lock| if lock == Lock::Shared { libc::F_RDLCK } else { libc::F_WRLCK });
    // SAFETY: the structure is plain numbers.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    (range.l_type, range.l_whence, range.l_start, range.l_len) = (kind as _, libc::SEEK_SET as _, offset as _, 1);
    // SAFETY: both commands take a pointer to such a structure.
    while unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) } < 0 {
        Some(io::Error::last_os_error()).filter(|it| it.kind() != io::ErrorKind::Interrupted).map_or(Ok(()), Err)?;
    }
    Ok(range)
}

/// Has `handlers` called at each later fork.
pub fn on_fork(handlers: ForkHandlers) {
    let [before, in_parent, in_child] =
        [handlers.before, handlers.in_parent, handlers.in_child].map(|it| it.map(|it| it as unsafe extern "C" fn()));
    // SAFETY: the handlers are safe functions that live as long as the library.
    unsafe { libc::pthread_atfork(before, in_parent, in_child) };
}

/// The seconds since 1970, several times quicker than from a precise clock.
pub fn seconds() -> u64 {
    // SAFETY: it stores nothing through a null pointer.
    unsafe { libc::time(std::ptr::null_mut()) as u64 }
}

/// The bytes of memory of the machine, or of the tightest control group that the process is in.
pub fn memory() -> Option<u64> {
    // SAFETY: it has no preconditions.
    let [pages, page] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| line.split_once(":/")).flat_map(|(controller, group)| {
        let (root, file) = if controller.ends_with(":memory") {
            ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
        } else {
            ("/sys/fs/cgroup", "memory.max")
        };
        let limit = move |group| read_to_string(Path::new(root).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit)
    });
    limits.chain(u64::try_from(pages).ok().map(|pages| pages * page as u64)).min()
}
