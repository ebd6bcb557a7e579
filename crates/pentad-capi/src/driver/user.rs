//! Drivers that a program registers, such as h5py's for Python's file objects.

use std::ffi::CString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bstr::BString;
use parking_lot::Mutex;
use pentad_engine::driver::{Driver, DriverInfo, Lock, Locked, Mode, OpenDriver, Traits};

use crate::ffi::Context;
use crate::ffi::heap::{self, c_string};
use crate::plist::{self, Kind, Parts, default_transfer};
use crate::prelude::*;

/// Copying fewer bytes than this costs less than a request.
const SHORT: usize = 16 << 10;

pub struct Class {
    pub name: CString,
    /// A copy of what the program registered, whose name is ours.
    pub functions: H5FD_class_t,
}

// SAFETY: the only pointer in it is to `name`, which never changes.
unsafe impl Send for Class {}
// SAFETY: as above.
unsafe impl Sync for Class {}

impl Class {
    pub fn new(class: &H5FD_class_t) -> Result<Self> {
        ensure!(class.version == H5FD_CLASS_VERSION as c_uint, "wrong file driver version #");
        let has_extent = class.get_eoa.is_some() && class.set_eoa.is_some() && class.get_eof.is_some();
        ensure!(class.open.is_some() && class.close.is_some(), "'open' and/or 'close' methods are not defined");
        ensure!(has_extent, "'get_eoa', 'set_eoa' and/or 'get_eof' methods are not defined");
        ensure!(class.read.is_some() && class.write.is_some(), "'read' and/or 'write' methods are not defined");
        // SAFETY: a class's name is a C string.
        let name = c_string(unsafe { Text::new(class.name) }.optional().unwrap_or_default());
        Ok(Self { functions: H5FD_class_t { name: name.as_ptr(), ..*class }, name })
    }

    pub fn features(&self, file: *const H5FD_t) -> c_ulong {
        let mut flags = 0;
        self.functions.query.map(|query| query(file, &mut flags));
        flags
    }
}

impl Drop for Class {
    fn drop(&mut self) {
        self.functions.terminate.map(|terminate| terminate());
    }
}

/// A class with the library's copy of the program's settings for it.
pub struct Chosen {
    pub id: hid_t,
    pub class: Arc<Class>,
    pub settings: Context,
    pub configuration: BString,
}

impl Chosen {
    pub fn new(id: hid_t, class: Arc<Class>, given: In<c_void>, configuration: Option<&[u8]>) -> Result<Self> {
        let settings = match class.functions.fapl_copy {
            _ if given.is_null() => std::ptr::null_mut(),
            Some(copy) => copy(given.as_ptr()),
            None => heap::copy(given.bytes(class.functions.fapl_size)?)?,
        };
        if settings.is_null() && !given.is_null() {
            return Err(Error::callback("driver's copy"));
        }
        Ok(Self {
            id,
            class,
            settings: Context::new(settings),
            configuration: configuration.unwrap_or_default().into(),
        })
    }
}

impl PartialEq for Chosen {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.settings, &self.configuration) == (other.id, other.settings, &other.configuration)
    }
}

impl Drop for Chosen {
    fn drop(&mut self) {
        match self.class.functions.fapl_free {
            _ if self.settings == Context::NULL => {}
            Some(free) => _ = free(self.settings.get()),
            // SAFETY: a class with no function to free its settings has them on libc's heap.
            None => unsafe { libc::free(self.settings.get()) },
        }
    }
}

/// A choice of driver, and the access list that holds it.
pub struct Opener(pub Arc<Chosen>, pub Parts);

impl std::fmt::Debug for Opener {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.class.name.fmt(out)
    }
}

impl OpenDriver for Opener {
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        let access_flags = match mode {
            Mode::Read => H5F_ACC_RDONLY,
            Mode::ReadWrite => H5F_ACC_RDWR,
            Mode::Create => H5F_ACC_RDWR | H5F_ACC_CREAT | H5F_ACC_TRUNC,
            Mode::CreateNew => H5F_ACC_RDWR | H5F_ACC_CREAT | H5F_ACC_EXCL,
        };
        let (class, list) = (&self.0.class, id::Owned::new(plist::create(Kind::FileAccess, self.1.clone())?));
        let (name, maxaddr) = (c_string(name.as_os_str().as_encoded_bytes()), class.functions.maxaddr);
        let file = class.functions.open.map(|open| open(name.as_ptr(), access_flags, list.get(), maxaddr));
        let file = file.filter(|file| !file.is_null()).ok_or_else(|| failed("open"))?;
        let (driver_id, cls) = (self.0.id, &raw const class.functions);
        let base = H5FD_t { driver_id, cls, access_flags, maxaddr, threshold: 1, alignment: 1, ..Zeroable::zeroed() };
        // SAFETY: a driver's file starts with these fields, which it leaves to the library.
        unsafe {
            file.write(base);
            (*file).feature_flags = class.features(file);
        }
        let open = Open {
            chosen: self.0.clone(),
            file: Mutex::new(Context::new(file.cast())),
            end: 0.into(),
            is_writable: mode != Mode::Read,
        };
        open.allow(open.len()?)?;
        Ok(Box::new(open))
    }
}

fn failed(what: &str) -> io::Error {
    io::Error::other(format!("the driver's {what} request failed"))
}

/// A file that a program's driver has open.
pub struct Open {
    chosen: Arc<Chosen>,
    /// Null once it is closed.
    file: Mutex<Context>,
    /// How far the driver has been told that addresses reach.
    end: AtomicU64,
    is_writable: bool,
}

impl Open {
    /// Makes a request, if the driver has a function for it.
    fn ask(&self, what: &str, request: impl FnOnce(&H5FD_class_t, *mut H5FD_t) -> Option<herr_t>) -> io::Result<()> {
        let file = self.file.lock();
        if *file == Context::NULL || request(&self.chosen.class.functions, file.get().cast()).is_some_and(|it| it < 0) {
            return Err(failed(what));
        }
        Ok(())
    }

    fn set_end(&self, end: u64) -> io::Result<()> {
        self.end.store(end, Relaxed);
        self.ask("set_eoa", |class, file| Some(class.set_eoa?(file, H5FD_MEM_DEFAULT, end)))
    }

    fn allow(&self, end: u64) -> io::Result<()> {
        if end > self.end.load(Relaxed) { self.set_end(end) } else { Ok(()) }
    }

    pub fn handle(&self, access: hid_t) -> Result<*mut c_void> {
        let mut handle = std::ptr::null_mut();
        self.ask("get_handle", |class, file| class.get_handle.map(|get| get(file, access, &mut handle)).or(Some(-1)))?;
        Ok(handle)
    }
}

impl Driver for Open {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.allow(offset + buffer.len() as u64)?;
        let (size, bytes) = (buffer.len(), buffer.as_mut_ptr().cast());
        self.ask("read", |class, file| {
            Some(class.read?(file, H5FD_MEM_DEFAULT, default_transfer(), offset, size, bytes))
        })
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.allow(offset + data.len() as u64)?;
        let (size, bytes) = (data.len(), data.as_ptr().cast());
        self.ask("write", |class, file| {
            Some(class.write?(file, H5FD_MEM_DEFAULT, default_transfer(), offset, size, bytes))
        })
    }

    /// Each request may be a call into Python, so short neighbours go as one.
    fn write_batch(&self, pieces: &[(u64, &[u8])]) -> io::Result<()> {
        let joins =
            |a: &(u64, &[u8]), b: &(u64, &[u8])| a.0 + a.1.len() as u64 == b.0 && a.1.len().max(b.1.len()) < SHORT;
        pieces.chunk_by(joins).flat_map(|run| run.chunks(256)).try_for_each(|run| match run {
            [(offset, data)] => self.write(*offset, data),
            _ => self.write(run[0].0, &bstr::concat(run.iter().map(|piece| piece.1))),
        })
    }

    fn len(&self) -> io::Result<u64> {
        let mut len = HADDR_UNDEF;
        self.ask("get_eof", |class, file| {
            len = class.get_eof?(file, H5FD_MEM_DEFAULT);
            Some(-herr_t::from(len == HADDR_UNDEF))
        })?;
        Ok(len)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        // Not every driver's truncation can lengthen a file: that of Python's `BytesIO` does not.
        if len > self.len()? {
            self.write(len - 1, &[0])?;
        }
        self.set_end(len)?;
        self.ask("truncate", |class, file| Some(class.truncate?(file, default_transfer(), false)))
    }

    fn flush(&self) -> io::Result<()> {
        self.ask("flush", |class, file| Some(class.flush?(file, default_transfer(), false)))
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        let asked = self.ask("lock", |class, file| Some(class.lock?(file, lock == Lock::Exclusive)));
        Ok(if asked.is_ok() { Locked::Held } else { Locked::Busy })
    }

    fn unlock(&self) -> io::Result<()> {
        self.ask("unlock", |class, file| Some(class.unlock?(file)))
    }

    fn close(&self) -> io::Result<()> {
        let file = std::mem::take(&mut *self.file.lock());
        let close = self.chosen.class.functions.close.filter(|_| file != Context::NULL);
        if close.is_some_and(|close| close(file.get().cast()) < 0) { Err(failed("close")) } else { Ok(()) }
    }

    fn traits(&self) -> Traits {
        // A file that is only read may be cached, since nothing can then be lost.
        Traits { calling_thread_only: true, unbuffered: self.is_writable, ..Traits::default() }
    }

    fn info(&self) -> Option<DriverInfo> {
        let (mut name, mut data) = ([0_u8; 9], Vec::new());
        let asked = self.ask("sb_encode", |class, file| {
            data.resize(class.sb_size?(file) as usize, 0);
            Some(class.sb_encode?(file, name.as_mut_ptr().cast(), data.as_mut_ptr()))
        });
        asked.ok().filter(|()| !data.is_empty()).and(Some(DriverInfo { name: *name.first_chunk()?, data }))
    }

    fn accept_info(&self, info: &DriverInfo) -> io::Result<()> {
        let name = c_string(info.name);
        self.ask("sb_decode", |class, file| Some(class.sb_decode?(file, name.as_ptr(), info.data.as_ptr())))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        // Only a failed open gets here unclosed, and its own error is the one to report.
        let _ = self.close();
    }
}
