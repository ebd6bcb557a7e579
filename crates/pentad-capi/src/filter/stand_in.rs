//! Keeps a plugin from loading the libhdf5 that it was built with.
//!
//! The loader takes a library that it already has for any dependency of the same name. So each name that a plugin
//! may ask for is first given to an empty library that depends on this one.

use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;
use std::path::Path;

use bstr::ByteSlice;

use crate::ffi::heap::c_string;

const OWN_NAME: &[u8] = b"libhdf5.so.320";

/// The high-level library, which a plugin's own dependencies may name.
const HIGH_LEVEL_NAME: &[u8] = b"libhdf5_hl.so.320";

/// Readies the process to load `plugin`, unless that is no library for a 64-bit machine.
pub fn prepare(plugin: &Path) -> Option<()> {
    let image = std::fs::read(plugin).ok().filter(|image| image.starts_with(b"\x7fELF\x02"))?;
    let header = image.get(..64)?;
    let names = image.find_iter(b"\0libhdf5").filter_map(|at| image[at + 1..].split_str("\0").next());
    names.filter(|name| is_libhdf5(name)).chain([HIGH_LEVEL_NAME]).try_for_each(|name| claim(name, header))
}

/// Whether this is one of the names under which systems and wheels install libhdf5 or its high-level library.
fn is_libhdf5(name: &[u8]) -> bool {
    let Some((stem, _)) = name.split_once_str(".so") else { return false };
    let mut words = stem.split_str("-").next().unwrap_or(stem).split_str("_");
    words.next() == Some(b"libhdf5") && words.all(|word| matches!(word, b"hl" | b"serial" | b"openmpi" | b"mpich"))
}

fn claim(name: &[u8], header: &[u8]) -> Option<()> {
    // SAFETY: the names are C strings, the descriptor is new, and the library that is loaded has no code.
    unsafe {
        if !libc::dlopen(c_string(name).as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD).is_null() {
            return Some(());
        }
        let descriptor = Some(libc::memfd_create(c"pentad".as_ptr(), libc::MFD_CLOEXEC)).filter(|&made| made >= 0)?;
        // The loader remembers the path, so the descriptor's number must never be used again.
        let mut file = std::mem::ManuallyDrop::new(File::from_raw_fd(descriptor));
        file.write_all(&empty_library(name, header)).ok()?;
        let path = c_string(format!("/proc/self/fd/{descriptor}"));
        (!libc::dlopen(path.as_ptr(), libc::RTLD_LAZY).is_null()).then_some(())
    }
}

/// A library with no symbols, for the machine of the one that starts with `header`.
fn empty_library(name: &[u8], header: &[u8]) -> Vec<u8> {
    // The file: its header, three segments, five dynamic entries, the null symbol, and the strings.
    const DYNAMIC: u64 = 64 + 3 * 56;
    const SYMBOLS: u64 = DYNAMIC + 5 * 16;
    const STRINGS: u64 = SYMBOLS + 24;
    const NEEDED: u64 = 1;
    const STRING_TABLE: u64 = 5;
    const SYMBOL_TABLE: u64 = 6;
    const SONAME: u64 = 14;

    let strings = [b"", OWN_NAME, name, b""].join(&0);
    let size = STRINGS + strings.len() as u64;
    let mut image = header.to_vec();
    // No entry point and no sections; the segments follow the header.
    image[24..48].copy_from_slice(bytemuck::bytes_of(&[0_u64, 64, 0]));
    image[56..].copy_from_slice(bytemuck::bytes_of(&[3_u16, 0, 0, 0]));
    let segments =
        [(libc::PT_LOAD, 0, size, 1 << 16), (libc::PT_DYNAMIC, DYNAMIC, 5 * 16, 8), (libc::PT_GNU_STACK, 0, 0, 16)];
    for (kind, start, len, alignment) in segments {
        image.extend(bytemuck::bytes_of(&[kind, libc::PF_R | libc::PF_W]));
        image.extend(bytemuck::bytes_of(&[start, start, start, len, len, alignment]));
    }
    let dynamic = [[NEEDED, 1], [SONAME, 2 + OWN_NAME.len() as u64], [STRING_TABLE, STRINGS], [SYMBOL_TABLE, SYMBOLS]];
    image.extend(bytemuck::bytes_of(&dynamic));
    image.resize(STRINGS as usize, 0);
    image.extend(strings);
    image
}
