//! File images: whole files in the program's memory, which it may manage through callbacks.

use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use pentad_engine::driver::{Driver, Mode, OpenDriver, Traits};

use crate::ffi::{Context, heap};
use crate::plist::file_access::FileAccess;
use crate::plist::{edit, read};
use crate::prelude::*;

/// The program's functions, with the library's own copy of their context.
struct Callbacks(H5FD_file_image_callbacks_t);

// SAFETY: the context is only ever handed back to the program.
unsafe impl Send for Callbacks {}
// SAFETY: as above.
unsafe impl Sync for Callbacks {}

impl Callbacks {
    /// `given`, with a new copy of its context.
    fn duplicate(given: &H5FD_file_image_callbacks_t) -> H5FD_file_image_callbacks_t {
        let copy = given.udata_copy.filter(|_| !given.udata.is_null());
        H5FD_file_image_callbacks_t { udata: copy.map_or(given.udata, |copy| copy(given.udata)), ..*given }
    }

    fn copy(&self, bytes: &[u8], occasion: H5FD_file_image_op_t) -> Result<*mut c_void> {
        let H5FD_file_image_callbacks_t { image_malloc, image_memcpy, udata, .. } = self.0;
        let (source, size) = (bytes.as_ptr().cast::<c_void>(), bytes.len());
        // SAFETY: any size may be asked for, and the new block is as long as what is copied into it.
        let block = unsafe {
            let block = image_malloc.map_or_else(|| libc::malloc(size), |malloc| malloc(size, occasion, udata));
            match image_memcpy {
                _ if block.is_null() => block,
                Some(copy) => copy(block, source, size, occasion, udata),
                None => libc::memmove(block, source, size),
            }
        };
        if block.is_null() { Err(Error::callback("file image's")) } else { Ok(block) }
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        self.0.udata_free.filter(|_| !self.0.udata.is_null()).map(|free| free(self.0.udata));
    }
}

/// Memory that the callbacks gave.
struct Block {
    start: Context,
    size: usize,
    callbacks: Arc<Callbacks>,
    /// The occasion on which it is freed.
    ending: H5FD_file_image_op_t,
}

impl Block {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the block has that many bytes.
        unsafe { In::new(self.start.get()) }.bytes(self.size).unwrap_or_default()
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the block has that many bytes, and the loan is exclusive.
        unsafe { Out::new(self.start.get()) }.bytes(self.size).unwrap_or_default()
    }

    fn grow(&mut self, size: usize) -> io::Result<()> {
        let (H5FD_file_image_callbacks_t { image_realloc, udata, .. }, old) = (self.callbacks.0, self.start.get());
        let start = match image_realloc {
            Some(realloc) => realloc(old, size, H5FD_FILE_IMAGE_OP_FILE_RESIZE, udata),
            // SAFETY: with no callback to resize it, the block is null or libc's.
            None => unsafe { libc::realloc(old, size) },
        };
        if start.is_null() {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, "the file image cannot grow"));
        }
        self.start = Context::new(start);
        let old_size = std::mem::replace(&mut self.size, size);
        self.bytes_mut()[old_size..].fill(0);
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.callbacks.0.image_free {
            _ if self.start == Context::NULL => {}
            Some(free) => _ = free(self.start.get(), self.ending, self.callbacks.0.udata),
            // SAFETY: with no callback to free it, the block is libc's.
            None => unsafe { libc::free(self.start.get()) },
        }
    }
}

/// The image in a file access list, if it has one.
#[derive(Clone, Default)]
pub struct Image {
    plain: Option<Arc<Vec<u8>>>,
    managed: Option<Arc<Block>>,
    callbacks: Option<Arc<Callbacks>>,
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
            && self.callbacks.as_ref().map(Arc::as_ptr) == other.callbacks.as_ref().map(Arc::as_ptr)
    }
}

impl Image {
    fn bytes(&self) -> Option<&[u8]> {
        self.plain.as_deref().map(Vec::as_slice).or(self.managed.as_deref().map(Block::bytes))
    }

    pub fn is_set(&self) -> bool {
        self.bytes().is_some()
    }

    /// What the engine's own core driver needs, unless the program manages the memory.
    pub fn plain(&self) -> Option<Option<Arc<Vec<u8>>>> {
        self.callbacks.is_none().then(|| self.plain.clone())
    }
}

/// Opens files in memory that the program manages.
pub struct Opener {
    pub image: Image,
    pub increment: usize,
}

impl std::fmt::Debug for Opener {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a file image")
    }
}

impl OpenDriver for Opener {
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        let callbacks = self.image.callbacks.clone().ok_or(io::ErrorKind::InvalidInput)?;
        let stored;
        let content = match self.image.bytes() {
            _ if matches!(mode, Mode::Create | Mode::CreateNew) => &[],
            Some(image) => image,
            None => {
                stored = std::fs::read(name)?;
                &stored[..]
            }
        };
        let start = (!content.is_empty()).then(|| callbacks.copy(content, H5FD_FILE_IMAGE_OP_FILE_OPEN)).transpose()?;
        let start = start.map_or(Context::NULL, |start| Context::new(start));
        let block = Block { start, size: content.len(), callbacks, ending: H5FD_FILE_IMAGE_OP_FILE_CLOSE };
        Ok(Box::new(Managed { state: Mutex::new((block, content.len())), increment: self.increment.max(1) }))
    }
}

struct Managed {
    /// The memory, and how much of it is the file.
    state: Mutex<(Block, usize)>,
    increment: usize,
}

impl Driver for Managed {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let state = self.state.lock();
        let source = state.0.bytes().get(offset as usize..).and_then(|rest| rest.get(..buffer.len()));
        buffer.copy_from_slice(source.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let ((block, len), end) = (&mut *self.state.lock(), offset as usize + data.len());
        if end > block.size {
            block.grow(end.next_multiple_of(self.increment))?;
        }
        block.bytes_mut()[offset as usize..end].copy_from_slice(data);
        *len = end.max(*len);
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.state.lock().1 as u64)
    }

    fn set_len(&self, new_len: u64) -> io::Result<()> {
        self.write(new_len, &[])?;
        let (block, len) = &mut *self.state.lock();
        block.bytes_mut()[new_len as usize..*len].fill(0);
        *len = new_len as usize;
        Ok(())
    }

    /// The program takes the image over as it is freed, and expects that before the file's close returns.
    fn close(&self) -> io::Result<()> {
        let (block, _) = &mut *self.state.lock();
        *block = Block { start: Context::NULL, size: 0, callbacks: block.callbacks.clone(), ending: block.ending };
        Ok(())
    }

    fn traits(&self) -> Traits {
        Traits { in_memory: true, calling_thread_only: true, ..Traits::default() }
    }
}

fn replace(list: hid_t, image: Image) -> Result<()> {
    // The old image ends outside the list's loan, since that may call the program.
    edit(list, |it: &mut FileAccess| std::mem::replace(&mut it.image, image)).map(drop)
}

/// Sets the content of the file that the core driver will open.
#[api]
pub fn H5Pset_file_image(list: hid_t, buffer: In<c_void>, size: usize) -> Result<()> {
    ensure!(buffer.is_null() == (size == 0), "inconsistent buf_ptr and buf_len");
    let callbacks = read::<FileAccess>(list)?.image.callbacks.clone();
    let (bytes, mut image) = (buffer.bytes(size)?, Image { callbacks, ..Image::default() });
    replace(list, image.clone())?;
    match image.callbacks.clone() {
        _ if size == 0 => {}
        None => image.plain = Some(Arc::new(bytes.to_vec())),
        Some(callbacks) => {
            let start = Context::new(callbacks.copy(bytes, H5FD_FILE_IMAGE_OP_PROPERTY_LIST_SET)?);
            image.managed =
                Some(Arc::new(Block { start, size, callbacks, ending: H5FD_FILE_IMAGE_OP_PROPERTY_LIST_CLOSE }));
        }
    }
    replace(list, image)
}

/// Gives a copy of the image, for the caller to free.
#[api]
pub fn H5Pget_file_image(list: hid_t, buffer: Out<*mut c_void>, size: Out<usize>) -> Result<()> {
    let image = &read::<FileAccess>(list)?.image;
    size.set(image.bytes().map_or(0, <[u8]>::len));
    buffer.set(match (image.bytes().filter(|_| !buffer.is_null()), &image.callbacks) {
        (None, _) => std::ptr::null_mut(),
        (Some(bytes), None) => heap::copy(bytes)?,
        (Some(bytes), Some(callbacks)) => callbacks.copy(bytes, H5FD_FILE_IMAGE_OP_PROPERTY_LIST_GET)?,
    });
    Ok(())
}

/// Sets the functions that manage the memory of an image.
#[api]
pub fn H5Pset_file_image_callbacks(list: hid_t, callbacks: In<H5FD_file_image_callbacks_t>) -> Result<()> {
    let given = callbacks.get()?;
    ensure!(!read::<FileAccess>(list)?.image.is_set(), "setting callbacks when an image is already set is forbidden");
    let can_keep = given.udata.is_null() || (given.udata_copy.is_some() && given.udata_free.is_some());
    ensure!(can_keep, "udata callbacks must be set if udata is set");
    replace(list, Image { callbacks: Some(Arc::new(Callbacks(Callbacks::duplicate(given)))), ..Image::default() })
}

/// Gives the functions that manage the memory of an image, with a copy of their context.
#[api]
pub fn H5Pget_file_image_callbacks(list: hid_t, callbacks: Out<H5FD_file_image_callbacks_t>) -> Result<()> {
    let own = read::<FileAccess>(list)?.image.callbacks.clone();
    callbacks.put(own.map_or_else(Zeroable::zeroed, |own| Callbacks::duplicate(&own.0)))
}
