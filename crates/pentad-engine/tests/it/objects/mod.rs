//! Groups, links, attributes and named types, checked against libhdf5.

mod attributes;
mod headers;
mod links;
mod model;

use std::path::{Path, PathBuf};

use pentad_array::{Arena, Memory, MemoryMut};
use pentad_engine::{
    Access, Attribute, AttributeSpec, Creation, File, Group, GroupSpec, IfExists, LinkSpec, Object, Result, TypeSpec,
};
use pentad_format::datatype::Charset;
use pentad_format::{Bounds, Dataspace, Datatype, Release};

use crate::fails;

pub const BYTE: Datatype = Datatype::U8;
pub const EARLIEST: Bounds = Bounds { low: Release::Earliest, high: Release::LATEST };

/// Gives a script `lib`, h5py's own libhdf5, for the calls that h5py lacks.
pub const CTYPES: &str = "import ctypes; lib = ctypes.CDLL(h5py.h5p.__file__); hid = lambda of: ctypes.c_int64(of.id)";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The root group of a new file.
    pub fn create(&self, name: &str, bounds: Bounds) -> Group {
        File::create(self.path(name), IfExists::Fail, &Creation::default(), &writable(bounds)).unwrap().root().unwrap()
    }
}

/// A test that fails leaves its files to look at.
impl Drop for Folder {
    fn drop(&mut self) {
        self.0.disable_cleanup(std::thread::panicking());
    }
}

pub fn writable(bounds: Bounds) -> Access {
    let mut access = Access { bounds, ..Access::writable() };
    access.store.sync = false;
    access
}

pub fn read(path: &Path) -> Group {
    File::open(path, &Access::default()).unwrap().root().unwrap()
}

pub fn modify(path: &Path) -> Group {
    File::open(path, &writable(EARLIEST)).unwrap().root().unwrap()
}

pub fn make_group(parent: &Group, path: &str) -> Group {
    let link = LinkSpec { create_intermediate: true, ..LinkSpec::default() };
    parent.create_group(path.as_bytes(), &GroupSpec::default(), &link).unwrap()
}

pub fn set_bytes(object: &Object, name: &str, datatype: TypeSpec, bytes: &[u8]) -> Result<Attribute> {
    let spec = AttributeSpec::new(datatype, Dataspace::fixed(&[bytes.len() as u64]));
    object.create_attribute(name.as_bytes(), &spec, Some(Memory::flat(&BYTE, bytes)))
}

pub fn bytes_of(attribute: &Attribute) -> Vec<u8> {
    let mut bytes = vec![0; attribute.dataspace().element_count() as usize];
    attribute.read(MemoryMut::flat(&BYTE, &mut bytes)).unwrap();
    bytes
}

pub fn set_text(object: &Object, name: &str, text: &str) -> Result<Attribute> {
    let (datatype, mut arena) = (Datatype::var_string(Charset::Utf8, Arena::PLACEMENT), Arena::new());
    let descriptor = arena.push(text.as_bytes());
    let spec = AttributeSpec::new(datatype.clone(), Dataspace::Scalar);
    object.create_attribute(name.as_bytes(), &spec, Some(Memory::flat(&datatype, &descriptor).with_source(&mut arena)))
}

pub fn text_of(attribute: &Attribute) -> String {
    let (datatype, mut arena, mut descriptor) = (attribute.datatype().placed(Arena::PLACEMENT), Arena::new(), [0; 16]);
    attribute.read(MemoryMut::flat(&datatype, &mut descriptor).with_sink(&mut arena)).unwrap();
    String::from_utf8(arena.get(&descriptor).unwrap().unwrap_or_default().to_vec()).unwrap()
}

/// Runs a script that has `lib`, and `path` for its first argument.
#[track_caller]
pub fn python(script: &str, path: &Path) -> String {
    pentad_testkit::h5py(&format!("{CTYPES}; path = args[1]; exec(textwrap.dedent(args[0]))"), &[&script, &path])
}
