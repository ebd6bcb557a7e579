//! Where the bytes live.

mod direct;
mod disk;
mod family;
mod loaded;
mod memory;
mod multi;
#[cfg(feature = "remote")]
mod remote;

use std::{any::Any, io, ops::Range, path::Path};

pub(crate) use direct::Direct;
pub use disk::{Disk, Mode};
pub use family::Family;
pub(crate) use loaded::Loaded;
pub use memory::Memory;
pub use multi::Multi;
#[cfg(feature = "remote")]
pub(crate) use remote::Remote;

/// Positional storage. Calls on ranges that do not overlap may come from several threads at once, unless
/// [`Traits::calling_thread_only`] is set.
#[allow(clippy::len_without_is_empty)]
pub trait Driver: Any + Send + Sync {
    /// Fills `buffer`. A store reads only below the length that it knows, so a short file is
    /// [`io::ErrorKind::UnexpectedEof`].
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Writes all of `data`. The storage grows as needed, and a gap reads as zeros. A driver that only reads leaves
    /// out this and [`set_len`](Self::set_len).
    fn write(&self, _offset: u64, _data: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    /// The current length in bytes.
    fn len(&self) -> io::Result<u64>;

    /// Cuts the storage, or extends it with zeros.
    fn set_len(&self, _len: u64) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    /// Reads several ranges, in any order or all at once.
    fn read_batch(&self, ranges: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        ranges.iter_mut().try_for_each(|(offset, buffer)| self.read(*offset, buffer))
    }

    /// Writes several ranges that do not overlap, in any order or all at once.
    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        ranges.iter().try_for_each(|(offset, data)| self.write(*offset, data))
    }

    /// Makes `range`, which lies inside the storage, read as zeros.
    fn clear(&self, range: Range<u64>) -> io::Result<()> {
        write_zeros(range, |offset, zeros| self.write(offset, zeros))
    }

    /// Hands whatever the driver buffers to the system. It separates writes whose order matters, and ends every commit.
    fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    /// For an [`atomic`](Traits::atomic) driver: makes what has been written, up to `end`, its state.
    fn commit(&self, _end: u64) -> io::Result<()> {
        Ok(())
    }

    /// For an [`atomic`](Traits::atomic) driver: forgets what has been written since the last commit.
    fn rollback(&self) {}

    /// Returns once everything written so far would survive a power cut.
    fn sync(&self) -> io::Result<()> {
        self.flush()
    }

    /// Tries to lock the storage, without waiting. The lock lasts until [`Driver::unlock`] or the drop.
    fn lock(&self, _lock: Lock) -> io::Result<Locked> {
        Ok(Locked::Needless)
    }

    /// Gives up the lock.
    fn unlock(&self) -> io::Result<()> {
        Ok(())
    }

    /// The last call that the store makes, so that errors which a drop would lose are reported.
    fn close(&self) -> io::Result<()> {
        Ok(())
    }

    /// What tells this storage from any other, if two drivers can be open on it at once.
    fn identity(&self) -> Option<Identity> {
        None
    }

    /// The system's file, if the storage is just one.
    fn system_file(&self) -> Option<&std::fs::File> {
        None
    }

    /// A value that stays the same for as long as writes that were not synced cannot have been lost, as they can when
    /// the machine restarts or the file is copied.
    fn incarnation(&self) -> Option<u64> {
        None
    }

    /// What the driver can do, and how it is best used.
    fn traits(&self) -> Traits {
        Traits::default()
    }

    /// What the superblock must record for the file to be opened again.
    fn info(&self) -> Option<DriverInfo> {
        None
    }

    /// Receives what the superblock of an opened file records, and refuses a file that needs another driver.
    fn accept_info(&self, info: &DriverInfo) -> io::Result<()> {
        refuse_foreign(info)
    }
}

/// Fails if only another driver can make sense of the file. Most drivers' files are plain ones.
fn refuse_foreign(info: &DriverInfo) -> io::Result<()> {
    let why = match info.name {
        family::NAME => "it is one member of a family: open it with the family driver, by a name such as `data%05d.h5`",
        Multi::NAME => {
            "it is one member of several: open it with the split or multi driver, by the name without its ending"
        }
        _ => return Ok(()),
    };
    Err(io::Error::new(io::ErrorKind::Unsupported, why))
}

/// Names the member of a family or multi file that `error` is about.
fn in_member(name: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("the member {name:?}: {error}"))
}

fn shrunk() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the file is truncated, or has shrunk since it was opened")
}

fn write_zeros(range: Range<u64>, write: impl Fn(u64, &[u8]) -> io::Result<()>) -> io::Result<()> {
    let zeros = vec![0; (range.end - range.start).min(1 << 20) as usize];
    crate::ranges::split(range, 1 << 20)
        .try_for_each(|part| write(part.start, &zeros[..(part.end - part.start) as usize]))
}

/// A driver's abilities and preferences. The default suits a driver of which nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// The storage is one run of bytes that can grow and shrink and that outlives the process, and a kill never tears
    /// a write inside one aligned block of 4 KiB. So it can hold a journal. Without one, a commit that is cut short
    /// may leave a mixture.
    pub journal: bool,
    /// The driver needs no journal, since nothing that is written counts before [`Driver::commit`].
    pub atomic: bool,
    /// Each request costs milliseconds: the store reads far ahead, and batches all that it can.
    pub remote: bool,
    /// The bytes are in memory already, so caching and gathering would only add copies.
    pub in_memory: bool,
    /// Others write to the storage while we have it open, as MPI ranks do: never write a byte that was not asked for.
    pub shared: bool,
    /// Transfers are cheapest at multiples of this power of two.
    pub alignment: usize,
    /// The driver must be called only by threads that called the library, one at a time.
    pub calling_thread_only: bool,
    /// The driver buffers for itself, and its owner expects each transfer to reach it in the call that asks for it.
    /// So nothing is cached or gathered, and a failure to write elements spoils only those.
    pub unbuffered: bool,
}

impl Default for Traits {
    fn default() -> Self {
        Self {
            journal: false,
            atomic: false,
            remote: false,
            in_memory: false,
            shared: false,
            alignment: 1,
            calling_thread_only: false,
            unbuffered: false,
        }
    }
}

/// The kind of lock wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    /// Keeps writers out.
    Shared,
    /// Keeps everyone out.
    Exclusive,
}

/// How an attempt to lock ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locked {
    /// The lock is ours.
    Held,
    /// Someone else's lock is in the way.
    Busy,
    /// The file system has no locks.
    Unsupported,
    /// The driver has nothing to lock.
    Needless,
}

/// A file's device and inode, or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity(pub u64, pub u64);

/// A driver's entry in the superblock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverInfo {
    /// The driver's name, such as `NCSAfami`.
    pub name: [u8; 8],
    /// Its settings, in its own encoding.
    pub data: Vec<u8>,
}
