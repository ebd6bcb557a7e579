//! Pentad's own calls, which `pentad.h` declares: burst buffers, and following a live writer.

use std::time::Duration;

use bstr::ByteSlice;
use pentad_engine::BurstBuffer;

use super::{Opening, get};
use crate::fast_forward::open_container;
use crate::plist::file_access::FileAccess;
use crate::plist::{edit, read};
use crate::prelude::*;

/// Where an access list has commits land.
#[derive(Clone, Default, PartialEq)]
pub enum BufferChoice {
    #[default]
    FromEnvironment,
    Off,
    /// An empty path means beside the file.
    In(std::path::PathBuf),
}

impl BufferChoice {
    pub fn buffer(&self) -> BurstBuffer {
        match self {
            Self::FromEnvironment => BurstBuffer::FromEnvironment,
            Self::Off => BurstBuffer::Off,
            Self::In(folder) if folder.as_os_str().is_empty() => BurstBuffer::Beside,
            Self::In(folder) => BurstBuffer::In(folder.clone()),
        }
    }
}

/// Has flushes land in a burst buffer inside a folder, or beside the file if that is empty, or in none if it is NULL.
#[api]
pub fn pentad_set_burst_buffer(list: hid_t, folder: Text) -> Result<()> {
    let choice = folder.optional().map_or(BufferChoice::Off, |folder| BufferChoice::In(folder.to_path_lossy().into()));
    edit(list, |it: &mut FileAccess| it.buffer = choice)
}

/// Gives the folder that a list names for burst buffers, and returns its length, which is zero if it names none.
#[api]
pub fn pentad_get_burst_buffer(list: hid_t, folder: Out<c_char>, size: usize) -> Result<isize> {
    let access = read::<FileAccess>(list)?;
    Ok(folder.path(size, if let BufferChoice::In(path) = &access.buffer { Some(path) } else { None }))
}

/// Begins to follow whoever writes to a file through the burst buffer that the list names. `H5Fclose` ends that.
#[api(H5E_FILE, H5E_CANTOPENFILE, "unable to follow the file", always)]
pub fn pentad_follow(name: Text, access: hid_t) -> Result<hid_t> {
    open_container(name, H5F_ACC_RDONLY, access)
}

/// Waits for a version after `version`, opens the newest as a read-only file, and gives its number there. It returns 0
/// at the timeout, or if no writer is left to make one, which `is_over` then tells.
#[api(H5E_FILE, H5E_CANTOPENFILE, "unable to open the next version")]
pub fn pentad_open_next(follower: hid_t, version: Out<u64>, milliseconds: u64, is_over: Out<bool>) -> Result<hid_t> {
    let (opening, last) = (get(follower)?, *In::from(version).get()?);
    let container = &opening.container.get().ok_or_else(|| Error::bad_type("not an ID from pentad_follow"))?.container;
    let mut next = container.acquire_after(last, Duration::from_millis(milliseconds))?;
    let is_alone = next.is_none() && !container.has_writers()?;
    if is_alone {
        // The writer may have made its last version since the timeout.
        next = container.acquire_after(last, Duration::ZERO)?;
    }
    is_over.set(is_alone && next.is_none());
    let Some(context) = next else { return Ok(0) };
    let file = Opening::new(context.file()?, opening.name.clone(), opening.settings.clone()).id()?;
    version.set(context.version());
    Ok(file)
}
