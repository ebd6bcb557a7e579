//! Where the command finds Pentad's C libraries.

use std::path::{Path, PathBuf};
use std::{env, io};

pub const CORE: &str = "libhdf5.so.320";
pub const HIGH_LEVEL: &str = "libhdf5_hl.so.320";

/// Added to either name, it gives one that no libhdf5 has. The dist has both names, and the wheel only this one.
pub const OWN_EXTENSION: &str = "pentad";

/// The folder where they are installed.
pub fn folder() -> io::Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name("../lib"))
}

/// The library `name` in `folder`, under its own name if it has that there.
pub fn path(folder: &Path, name: &str) -> PathBuf {
    let own = folder.join(name).with_added_extension(OWN_EXTENSION);
    if own.exists() { own } else { folder.join(name) }
}
