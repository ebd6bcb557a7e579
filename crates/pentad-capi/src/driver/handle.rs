//! What `H5Fget_vfd_handle` gives.

use std::any::Any;
use std::os::fd::AsRawFd;

use pentad_engine::driver::Driver;

use super::user;
use crate::ffi::Context;
use crate::prelude::*;

/// Where the program can read what a driver holds its file by.
#[derive(Default)]
pub struct Handle {
    descriptor: c_int,
    image: Vec<u8>,
    image_start: Context,
}

impl Handle {
    /// A pointer to the file's descriptor, or whatever a program's own driver gives.
    pub fn of_driver(&mut self, driver: &dyn Driver, access: hid_t) -> Result<*mut c_void> {
        if let Some(file) = driver.system_file() {
            self.descriptor = file.as_raw_fd();
            return Ok((&raw mut self.descriptor).cast());
        }
        let open = (driver as &dyn Any).downcast_ref::<user::Open>();
        open.ok_or_else(|| Error::unsupported("a handle of this driver's file"))?.handle(access)
    }

    /// A pointer to the start of a file in memory, as it is now.
    pub fn of_image(&mut self, image: Vec<u8>) -> *mut c_void {
        self.image = image;
        self.image_start = Context::new(self.image.as_mut_ptr().cast());
        (&raw mut self.image_start).cast()
    }
}
