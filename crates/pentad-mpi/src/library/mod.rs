//! The MPI library that the program runs on.

mod file;
mod hints;
mod messages;

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, io, ptr};

use mpi::ffi::{self, MPI_Comm, MPI_Info};
use pentad_engine::driver::{Disk, Driver, Mode};
use pentad_engine::pool;

pub use self::hints::Hints;
use crate::Communicator;

/// An MPI communicator, with the hints that files are opened with.
///
/// Files are opened through MPI-IO, unless all ranks are on one machine and there are no hints. They then share the
/// system's cache, so plain positional calls do the same more quickly.
#[derive(Debug)]
pub struct Mpi {
    raw: MPI_Comm,
    rank: usize,
    size: usize,
    is_one_machine: bool,
    hints: Hints,
}

// SAFETY: a handle is a plain value. Which threads may call MPI is for the program to arrange, as it is in C.
unsafe impl Send for Mpi {}
// SAFETY: as above.
unsafe impl Sync for Mpi {}

/// Turns MPI's return code into a result.
pub fn check(code: c_int) -> io::Result<()> {
    if code == 0 {
        return Ok(());
    }
    let (mut text, mut len, mut class) = ([0_u8; ffi::MPI_MAX_ERROR_STRING as usize + 1], 0, 0);
    // SAFETY: the buffer has the size that MPI asks for.
    unsafe {
        ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len);
        ffi::MPI_Error_class(code, &mut class);
    }
    let kinds = [
        (ffi::MPI_ERR_NO_SUCH_FILE as c_int, io::ErrorKind::NotFound),
        (ffi::MPI_ERR_FILE_EXISTS as c_int, io::ErrorKind::AlreadyExists),
        (ffi::MPI_ERR_ACCESS as c_int, io::ErrorKind::PermissionDenied),
        (ffi::MPI_ERR_NO_SPACE as c_int, io::ErrorKind::StorageFull),
    ];
    let kind = kinds.iter().find(|known| known.0 == class).map_or(io::ErrorKind::Other, |known| known.1);
    Err(io::Error::new(kind, format!("MPI: {}", String::from_utf8_lossy(&text[..len as usize]))))
}

/// What `call` stores through its pointer.
///
/// # Safety
/// `call` must store a value if it returns success.
unsafe fn output<T>(call: impl FnOnce(*mut T) -> c_int) -> io::Result<T> {
    let mut value = MaybeUninit::uninit();
    // SAFETY: the caller promises it.
    check(call(value.as_mut_ptr())).map(|()| unsafe { value.assume_init() })
}

/// Fails where any other call would end the process.
fn check_running() -> io::Result<()> {
    // SAFETY: these two may be called at any time.
    match unsafe { (output(|flag| ffi::MPI_Initialized(flag))?, output(|flag| ffi::MPI_Finalized(flag))?) } {
        (0, _) => Err(io::Error::other("MPI has not been initialised")),
        (_, 0) => Ok(()),
        _ => Err(io::Error::other("MPI has been finalised")),
    }
}

/// Has `MPI_Finalize` call `action` first, while MPI still works.
pub fn at_finalize(action: fn()) -> io::Result<()> {
    unsafe extern "C" fn delete(_: MPI_Comm, _: c_int, action: *mut c_void, _: *mut c_void) -> c_int {
        // SAFETY: the attribute's value is the function given below.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(action)() };
        0
    }
    unsafe extern "C" fn copy(
        _: MPI_Comm,
        _: c_int,
        _: *mut c_void,
        _: *mut c_void,
        _: *mut c_void,
        is_copied: *mut c_int,
    ) -> c_int {
        // SAFETY: MPI passes a valid pointer.
        unsafe { is_copied.write(0) };
        0
    }
    check_running()?;
    // SAFETY: MPI is running. Finalising deletes the attributes of this communicator before anything else.
    unsafe {
        let key = output(|key| ffi::MPI_Comm_create_keyval(Some(copy), Some(delete), key, ptr::null_mut()))?;
        check(ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, action as *mut c_void))
    }
}

impl Mpi {
    /// A duplicate of `communicator`, all of whose ranks must call this.
    ///
    /// Unless `PENTAD_THREADS` is set, it limits Pentad's threads to this rank's share of its machine.
    pub fn new(communicator: &impl mpi::traits::Communicator) -> io::Result<Self> {
        // SAFETY: the communicator is alive.
        unsafe { Self::from_raw(communicator.as_raw(), ffi::RSMPI_INFO_NULL) }
    }

    /// Like [`new`](Self::new), from C's handles. `info` may be `MPI_INFO_NULL`.
    ///
    /// # Safety
    /// Each handle must be valid or null.
    pub unsafe fn from_raw(communicator: MPI_Comm, info: MPI_Info) -> io::Result<Self> {
        check_running()?;
        // SAFETY: MPI is running, and the handles are valid once a null one is ruled out.
        unsafe {
            if communicator == ffi::RSMPI_COMM_NULL {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "MPI_COMM_NULL is no communicator"));
            }
            let mut this = Self::copy_of(communicator, Hints::from_raw(info)?)?;
            let (shared, none) = (ffi::RSMPI_COMM_TYPE_SHARED, ffi::RSMPI_INFO_NULL);
            let mut machine = output(|new| ffi::MPI_Comm_split_type(this.raw, shared, 0, none, new))?;
            let neighbours = output(|size| ffi::MPI_Comm_size(machine, size))? as usize;
            check(ffi::MPI_Comm_free(&mut machine))?;
            this.is_one_machine = neighbours == this.size;
            let cores = libc::sysconf(libc::_SC_NPROCESSORS_ONLN).max(1) as usize;
            messages::IS_CROWDED.fetch_or(neighbours > cores, Relaxed);
            if env::var_os("PENTAD_THREADS").is_none() {
                pool::set_threads(pool::threads().min(cores / neighbours));
            }
            Ok(this)
        }
    }

    /// # Safety
    /// MPI must be running, and `original` valid.
    unsafe fn copy_of(original: MPI_Comm, hints: Hints) -> io::Result<Self> {
        // SAFETY: the caller promises it. The new handle is read only once the request is complete.
        unsafe {
            let mut raw = ffi::RSMPI_COMM_NULL;
            messages::complete(|request| ffi::MPI_Comm_idup(original, &raw mut raw, request))?;
            check(ffi::MPI_Comm_set_errhandler(raw, ffi::RSMPI_ERRORS_RETURN))?;
            let rank = output(|rank| ffi::MPI_Comm_rank(raw, rank))? as usize;
            let size = output(|size| ffi::MPI_Comm_size(raw, size))? as usize;
            Ok(Self { raw, rank, size, is_one_machine: false, hints })
        }
    }

    /// The same, with one more hint for MPI-IO.
    #[must_use]
    pub fn with_hint(mut self, key: &str, value: &str) -> Self {
        self.hints.set(key, value);
        self
    }

    /// The hints that files are opened with.
    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    /// The handle, which lives as long as this value.
    pub fn as_raw(&self) -> MPI_Comm {
        self.raw
    }

    /// A duplicate of the handle, which the caller must free. All ranks must call this.
    pub fn to_raw(&self) -> io::Result<MPI_Comm> {
        check_running()?;
        // SAFETY: MPI is running, and the handle is ours.
        unsafe { output(|new| ffi::MPI_Comm_dup(self.raw, new)) }
    }

    /// Opens a file through MPI-IO on this rank alone, wherever the ranks are.
    pub fn open_mpi_io(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(Box::new(file::File::open(name, mode, &self.hints)?))
    }
}

/// Whether both have the same ranks in the same order, and the same hints.
impl PartialEq for Mpi {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: MPI is running, and the handles are ours.
        let compare = |()| unsafe {
            let likeness = output(|likeness| ffi::MPI_Comm_compare(self.raw, other.raw, likeness))?;
            Ok([ffi::RSMPI_IDENT, ffi::RSMPI_CONGRUENT].contains(&likeness))
        };
        self.hints == other.hints && check_running().and_then(compare).unwrap_or(false)
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        // SAFETY: MPI is running, and the handle is ours.
        _ = check_running().map(|()| unsafe { ffi::MPI_Comm_free(&mut self.raw) });
    }
}

impl Communicator for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn duplicate(&self) -> io::Result<Arc<dyn Communicator>> {
        check_running()?;
        // SAFETY: MPI is running, and the handle is ours.
        let mut copy = unsafe { Self::copy_of(self.raw, self.hints.clone()) }?;
        copy.is_one_machine = self.is_one_machine;
        Ok(Arc::new(copy))
    }

    fn max(&self, values: &mut [u64]) -> io::Result<()> {
        check_running().and_then(|()| messages::max(self, values))
    }

    fn broadcast(&self, root: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
        check_running().and_then(|()| messages::broadcast(self, root, bytes))
    }

    fn gather(&self, bytes: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        check_running().and_then(|()| messages::gather(self, bytes))
    }

    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> io::Result<()> {
        check_running().and_then(|()| messages::exchange(self, outgoing, incoming))
    }

    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        if self.is_one_machine && self.hints.is_empty() && !file::names_a_file_system(name) {
            return Ok(Box::new(Disk::open(name, mode)?));
        }
        self.open_mpi_io(name, mode)
    }
}
