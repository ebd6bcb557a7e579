//! What Linux offers a file beyond POSIX.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::thread::JoinHandleExt;
use std::sync::LazyLock;
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::journal::digest;

fn fallocate(file: &File, mode: libc::c_int, offset: u64, len: u64) -> bool {
    let (Ok(offset), Ok(len)) = (offset.try_into(), len.try_into()) else { return false };
    // SAFETY: the call takes no pointers.
    unsafe { libc::fallocate(file.as_raw_fd(), mode | libc::FALLOC_FL_KEEP_SIZE, offset, len) == 0 }
}

/// Allocates a range's blocks in one step. If that fails, the write that follows says why.
pub fn reserve(file: &File, offset: u64, len: u64) {
    fallocate(file, 0, offset, len);
}

pub const PUNCHES_HOLES: bool = true;

/// Frees a range's blocks, so that it reads as zeros, if the file system can.
pub fn punch_hole(file: &File, offset: u64, len: u64) -> bool {
    fallocate(file, libc::FALLOC_FL_PUNCH_HOLE, offset, len)
}

/// Has the device start on a range that will be synced. If that fails, the sync says why.
pub fn start_writeback(file: &File, offset: u64, len: u64) {
    // SAFETY: the call takes no pointers.
    unsafe { libc::sync_file_range(file.as_raw_fd(), offset as _, len as _, libc::SYNC_FILE_RANGE_WRITE) };
}

/// A digest of the boot, the mount and the inode.
pub fn incarnation(file: &File) -> Option<u64> {
    /// `STATX_MNT_ID_UNIQUE`, which differs each time that a device is mounted. Kernels before 6.8 ignore it.
    const UNIQUE_MOUNT: libc::c_uint = 0x4000;
    static BOOT: LazyLock<Option<u64>> =
        LazyLock::new(|| Some(digest(&fs::read("/proc/sys/kernel/random/boot_id").ok()?)));

    // SAFETY: all zeros is a valid `statx`, and both pointers outlive the call.
    let status = unsafe {
        let mut status: libc::statx = std::mem::zeroed();
        let wanted = libc::STATX_INO | libc::STATX_BTIME | UNIQUE_MOUNT;
        (libc::statx(file.as_raw_fd(), c"".as_ptr(), libc::AT_EMPTY_PATH, wanted, &mut status) == 0)
            .then_some(status)?
    };
    let born = status.stx_btime;
    let fields = [(*BOOT)?, status.stx_mnt_id, status.stx_ino, born.tv_sec as u64, born.tv_nsec.into()];
    Some(digest(fields.map(u64::to_le_bytes).as_flattened()))
}

/// When the file or its inode last changed. Programs cannot set this time.
pub fn last_change(facts: &Metadata) -> Option<SystemTime> {
    // A file system that keeps whole seconds cannot tell two changes apart.
    let nanoseconds = u32::try_from(facts.ctime_nsec()).ok().filter(|&nanoseconds| nanoseconds > 0)?;
    UNIX_EPOCH.checked_add(Duration::new(facts.ctime().try_into().ok()?, nanoseconds))
}

/// Whether the file's times come from this machine's clock, and follow every write.
pub fn has_own_times(file: &File) -> bool {
    /// ext4, XFS, Btrfs, tmpfs, F2FS and overlayfs.
    const LOCAL: [u32; 6] = [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0xf2f5_2010, 0x794c_7630];
    // SAFETY: all zeros is a valid `statfs`, and the pointer outlives the call.
    unsafe {
        let mut status: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &mut status) == 0 && LOCAL.contains(&(status.f_type as u32))
    }
}

/// Makes transfers go around the page cache, from now on.
pub fn bypass_cache(file: &File) -> io::Result<()> {
    // SAFETY: the call takes no pointers.
    if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, libc::O_DIRECT) } == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Moves a new thread off the caller's core, where it may wait for milliseconds though another is idle.
/// It can still run wherever the caller can.
pub fn send_elsewhere<T>(thread: &JoinHandle<T>) {
    const SIZE: usize = size_of::<libc::cpu_set_t>();
    // SAFETY: all zeros is an empty set, the core is below its size, and a thread that has a handle has not been joined.
    unsafe {
        let (mut all, here) = (std::mem::zeroed(), libc::sched_getcpu() as usize);
        if here < 8 * SIZE && libc::sched_getaffinity(0, SIZE, &mut all) == 0 {
            let mut others = all;
            libc::CPU_CLR(here, &mut others);
            for cores in [others, all] {
                libc::pthread_setaffinity_np(thread.as_pthread_t() as _, SIZE, &cores);
            }
        }
    }
}

/// Asks for huge pages for a large buffer, where faulting in small ones would cost more than filling them.
pub fn prefer_huge_pages(buffer: &Vec<u8>) {
    const HUGE: usize = 2 << 20;
    let start = buffer.as_ptr().map_addr(|address| address.next_multiple_of(HUGE));
    if buffer.capacity() >= 2 * HUGE {
        // SAFETY: the range lies inside the buffer, and the advice changes no byte.
        unsafe {
            libc::madvise(start.cast_mut().cast(), (buffer.capacity() - HUGE) / HUGE * HUGE, libc::MADV_HUGEPAGE)
        };
    }
}
