//! Files that are open for numbered transactions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bstr::ByteSlice;
use parking_lot::Mutex;
use pentad_engine::driver::DriverSpec;
use pentad_engine::{Access, Container, Context, File, Request};

use super::context::ReadContext;
use crate::event_set::{Backlog, Call};
use crate::file::{self, Opening};
use crate::location::{self, Location};
use crate::plist::{self, Parts, file_access};
use crate::prelude::*;

pub struct OpenContainer {
    pub container: Container,
    /// All the queued work on it.
    pub(super) backlog: Backlog,
    /// The version that was newest when it was last asked for.
    newest: Mutex<Option<(Context, File)>>,
    is_closing: AtomicBool,
    process: u32,
}

impl OpenContainer {
    /// The newest version, which is not pinned.
    pub fn newest(&self) -> Result<(Context, File)> {
        let (mut newest, version) = (self.newest.lock(), self.container.versions()?.pop());
        if let Some(known) = newest.as_ref().filter(|known| Some(known.0.version()) == version) {
            return Ok(known.clone());
        }
        let context = self.container.acquire(Request::Last)?;
        let file = context.file()?.unbound();
        context.release()?;
        Ok(newest.insert((context, file)).clone())
    }

    /// `location` in the newest version, if what it shows has been let go and its object is there.
    #[cold]
    pub fn refresh(&self, location: &Location) -> Option<Location> {
        let (context, file) = Container::has_let_go(location.file()).then(|| self.newest().ok())??;
        Some(location.moved_to(context.find(&file, location).ok()?))
    }

    pub(super) fn is_closing(&self) -> bool {
        self.is_closing.load(Relaxed)
    }

    /// Persists the newest version and leaves the buffer, unless `H5Fclose_ff` sees to that.
    pub fn close(&self) -> Result<()> {
        if self.is_closing.swap(true, Relaxed) || self.process != std::process::id() {
            return Ok(());
        }
        self.backlog.wait();
        Ok(self.container.close(true)?)
    }
}

/// The container that an id belongs to.
pub(super) fn get(id: hid_t) -> Result<Arc<OpenContainer>> {
    let found = location::view(id, |location| location.opening().container.get().cloned()).flatten();
    found.ok_or_else(|| Error::bad_type("not an ID from a file that was opened for numbered transactions"))
}

fn access_of(settings: &Parts, flags: c_uint) -> Result<Access> {
    let access = settings.access(flags)?;
    // Its functions would be called from other threads.
    let is_foreign = matches!(access.driver, DriverSpec::Custom(_));
    if is_foreign { Err(Error::unsupported("a burst buffer with a driver of the program's")) } else { Ok(access) }
}

fn give_id(container: Container, settings: Parts) -> Result<hid_t> {
    let (name, process) = (container.name().to_owned(), std::process::id());
    let (backlog, newest, is_closing) = Default::default();
    let open = OpenContainer { container, backlog, newest, is_closing, process };
    let opening = Opening::new(open.newest()?.1, name, settings);
    opening.container.get_or_init(|| Arc::new(open));
    opening.id()
}

/// Opens a file with the versions in its buffer.
pub fn open_container(name: Text, flags: c_uint, access: hid_t) -> Result<hid_t> {
    ensure!(flags & !H5F_ACC_RDWR == 0, "invalid file open flags");
    let settings = file_access::settings(access)?;
    give_id(Container::open(name.name()?.to_path_lossy(), &access_of(&settings, flags)?)?, settings)
}

/// Creates a file at version 1. All ranks of the access list call this.
#[api(H5E_FILE, H5E_CANTCREATE, "unable to create file", always)]
pub fn H5Fcreate_ff(name: Text, flags: c_uint, creation: hid_t, access: hid_t, stack: hid_t) -> Result<hid_t> {
    Call::new(c"H5Fcreate_ff", stack)?.now(|| {
        let (path, if_exists, settings) =
            (name.name()?.to_path_lossy(), file::if_exists(flags)?, file_access::settings(access)?);
        let (creation, access) = (plist::file_create::creation(creation)?, access_of(&settings, flags | H5F_ACC_RDWR)?);
        give_id(Container::create(path, if_exists, &creation, &access)?, settings)
    })
}

/// Opens a file with the versions in its buffer, and acquires the newest if asked to. All ranks call this.
#[api(H5E_FILE, H5E_CANTOPENFILE, "unable to open file", always)]
pub fn H5Fopen_ff(name: Text, flags: c_uint, access: hid_t, context: Out<hid_t>, stack: hid_t) -> Result<hid_t> {
    Call::new(c"H5Fopen_ff", stack)?.now(|| {
        let file = id::Owned::new(open_container(name, flags, access)?);
        if !context.is_null() {
            let home = get(file.get())?;
            context.set(id::create(ReadContext::new(home.container.acquire(Request::Last)?, home))?);
        }
        Ok(file.into_id())
    })
}

/// Closes a file after its queued work. If it is not to persist the newest version, that stays in the buffer.
#[api(H5E_FILE, H5E_CANTCLOSEFILE, "unable to close file")]
pub fn H5Fclose_ff(file: hid_t, persist: bool, stack: hid_t) -> Result<()> {
    let (call, home) = (Call::new(c"H5Fclose_ff", stack)?, file::get(file).and_then(|_| get(file))?);
    if id::references(file) != Some(1) || home.is_closing.swap(true, Relaxed) {
        return call.at_once(|| file::H5Fclose(file));
    }
    file::H5Fclose(file).inspect_err(|_| home.is_closing.store(false, Relaxed))?;
    let container = home.container.clone();
    call.after(&home.backlog).later(&[], move |go_ahead| Ok(container.close(persist && go_ahead.is_ok())?))
}
