//! What a file can say of itself.

use std::sync::atomic::Ordering::Relaxed;

use pentad_format::file_space::Usage;

use super::{Opening, current, get};
use crate::location;
use crate::object::index_size;
use crate::plist::file_access::FileAccess;
use crate::plist::file_hints::FileHints;
use crate::plist::{self, Kind};
use crate::prelude::*;

/// Gives the name that the file of an object was opened by.
#[api]
pub fn H5Fget_name(object: hid_t, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.path(size, Some(&location::get(object)?.opening().name)))
}

/// Tells how a file is open.
#[api]
pub fn H5Fget_intent(file: hid_t, intent: Out<c_uint>) -> Result<()> {
    let Opening { file, container, .. } = &*get(file)?;
    let is_writable = container.get().map_or(file.is_writable(), |open| open.container.access().store.writable);
    intent.set(super::intent(is_writable, file.is_swmr()));
    Ok(())
}

/// Gives a number that is the same for all ids of one open file, and for no other.
#[api]
pub fn H5Fget_fileno(file: hid_t, number: Out<c_ulong>) -> Result<()> {
    get(file).map(|opening| number.set(opening.file.id() as c_ulong))
}

/// Gives what a file was created with.
#[api(H5E_FILE, H5E_CANTGET, "unable to retrieve file creation properties")]
pub fn H5Fget_create_plist(file: hid_t) -> Result<hid_t> {
    plist::file_create::of(&current(file)?)
}

/// Gives how a file is open.
#[api(H5E_FILE, H5E_CANTGET, "can't get file access property list")]
pub fn H5Fget_access_plist(file: hid_t) -> Result<hid_t> {
    let opening = get(file)?;
    let mut parts = opening.settings.clone().with::<FileHints>(opening.hints.lock().clone());
    let access = parts.get_mut::<FileAccess>();
    (access.bounds, access.close_degree) = (opening.file.bounds(), opening.close_degree());
    (access.image, access.page_buffer.size) = (Default::default(), opening.file.access().page_buffer);
    if opening.file.read_attempts() > 1 {
        parts.get_mut::<FileHints>().read_attempts = opening.file.read_attempts();
    }
    plist::create(Kind::FileAccess, parts)
}

/// Gives the size of a file.
#[api]
pub fn H5Fget_filesize(file: hid_t, size: Out<hsize_t>) -> Result<()> {
    size.put(current(file)?.stored_size())
}

/// Gives the first address past all that is allocated.
#[api]
pub fn H5Fget_eoa(file: hid_t, end: Out<haddr_t>) -> Result<()> {
    current(file).map(|file| end.set(file.size() - file.user_block()))
}

/// Commits a file, copies it into a buffer, and returns its size.
#[api(H5E_FILE, H5E_CANTGET, "unable to get file image")]
pub fn H5Fget_file_image(file: hid_t, buffer: Out<c_void>, size: usize) -> Result<isize> {
    let file = &current(file)?;
    if buffer.is_null() {
        file.flush()?;
        return Ok((file.size() - file.user_block()) as isize);
    }
    let image = file.image()?;
    ensure!(image.len() <= size, "supplied buffer too small");
    buffer.set_bytes(size, &image);
    Ok(image.len() as isize)
}

/// Gives what the driver holds a file by: for an ordinary file, a pointer to its descriptor.
#[api(H5E_FILE, H5E_CANTGET, "unable to get VFD handle")]
pub fn H5Fget_vfd_handle(file: hid_t, access: hid_t, handle: Out<*mut c_void>) -> Result<()> {
    let opening = get(file)?;
    let (file, mut cell) = (&opening.file, opening.handle.lock());
    let is_in_memory = file.driver().traits().in_memory;
    handle.put(if is_in_memory { cell.of_image(file.image()?) } else { cell.of_driver(file.driver(), access)? })
}

/// Gives the bytes of a file that are free for reuse.
#[api(H5E_FILE, H5E_CANTGET, "unable to get file free space")]
pub fn H5Fget_freespace(file: hid_t) -> Result<hssize_t> {
    Ok(current(file)?.free_space()? as hssize_t)
}

/// Lists the free ranges of a file, and counts them.
#[api(H5E_FILE, H5E_CANTGET, "unable to get file free sections")]
pub fn H5Fget_free_sections(
    file: hid_t,
    kind: H5F_mem_t,
    room: usize,
    sections: Out<H5F_sect_info_t>,
) -> Result<isize> {
    ensure!(sections.is_null() || room > 0, "nsects must be > 0");
    let is_raw = kind == H5FD_MEM_DRAW || kind == H5FD_MEM_GHEAP;
    let mut all = current(file)?.free_sections()?;
    all.retain(|section| kind == H5FD_MEM_DEFAULT || is_raw == (section.usage != Usage::Metadata));
    let given: Vec<_> = all.iter().take(room).map(|it| H5F_sect_info_t { addr: it.address, size: it.size }).collect();
    sections.set_all(&given);
    Ok(all.len() as isize)
}

fn info(object: hid_t) -> Result<H5F_info2_t> {
    let location = location::get(object)?;
    let file = location.file();
    let (superblock, extension) = (file.superblock(), file.extension_size()?);
    Ok(H5F_info2_t {
        super_: H5F_info2_super_t {
            version: superblock.version.into(),
            super_size: superblock.size() as hsize_t,
            super_ext_size: extension.header,
        },
        free: H5F_info2_free_t { version: 0, meta_size: file.free_space_overhead()?, tot_space: file.free_space()? },
        sohm: H5F_info2_sohm_t {
            version: 0,
            hdr_size: extension.shared_table,
            msgs_info: index_size(extension.shared),
        },
    })
}

/// Gives the sizes of a file's superblock, free space and shared messages.
#[api(H5E_FILE, H5E_CANTGET, "unable to retrieve file info")]
pub fn H5Fget_info2(object: hid_t, file_info: Out<H5F_info2_t>) -> Result<()> {
    file_info.put(info(object)?)
}

/// Gives the sizes of a file's superblock extension and shared messages.
#[api(H5E_FILE, H5E_CANTGET, "unable to retrieve file info")]
pub fn H5Fget_info1(object: hid_t, file_info: Out<H5F_info1_t>) -> Result<()> {
    let H5F_info2_t { super_, sohm: H5F_info2_sohm_t { hdr_size, msgs_info, .. }, .. } = info(object)?;
    file_info.put(H5F_info1_t { super_ext_size: super_.super_ext_size, sohm: H5F_info1_sohm_t { hdr_size, msgs_info } })
}

/// Sets whether new datasets' headers are made with no room to spare for attributes.
#[api]
pub fn H5Fset_dset_no_attrs_hint(file: hid_t, minimize: bool) -> Result<()> {
    get(file).map(|opening| opening.minimal_headers.store(minimize, Relaxed))
}

/// Tells whether new datasets' headers are made with no room to spare for attributes.
#[api]
pub fn H5Fget_dset_no_attrs_hint(file: hid_t, minimize: Out<bool>) -> Result<()> {
    minimize.put(get(file)?.minimal_headers.load(Relaxed))
}
