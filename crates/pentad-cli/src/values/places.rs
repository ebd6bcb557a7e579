//! Where references lead: the paths of objects, and the numbers of files.

use std::os::unix::ffi::OsStrExt;

use foldhash::HashMap;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use pentad_engine::{File, FirstPaths, Object, ObjectKind, Order};
use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::{Part, Reference};

use super::pen::FILLER;
use crate::console::{Name, Text};

/// The tools print a pointer where we print an address. Ours counts as wide, so that lines break at the same places.
const POINTER_DIGITS: usize = 14;

/// The files that have been met. It keeps them open.
#[derive(Default)]
pub struct Places(Mutex<Files>);

#[derive(Default)]
struct Files {
    known: HashMap<usize, Known>,
    count: usize,
}

struct Known {
    file: File,
    number: usize,
    paths: Option<FirstPaths>,
}

/// The word for an object in DDL.
fn keyword(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Group => "GROUP",
        ObjectKind::Dataset => "DATASET",
        ObjectKind::NamedType => "DATATYPE",
    }
}

impl Places {
    /// Lets go of all files. Those met later get new numbers.
    pub fn forget(&self) {
        self.0.lock().known.clear();
    }

    /// Counts files from one, in the order in which they are met.
    pub fn number(&self, file: &File) -> usize {
        self.known(file).number
    }

    fn known(&self, file: &File) -> MappedMutexGuard<'_, Known> {
        MutexGuard::map(self.0.lock(), |Files { known, count }| {
            known.entry(file.id()).or_insert_with(|| {
                *count += 1;
                Known { file: file.clone(), number: *count, paths: None }
            })
        })
    }

    /// Appends the path that libhdf5 would find first, if the object has one.
    fn write_path(&self, object: &Object, out: &mut Vec<u8>) {
        let Known { file, paths, .. } = &mut *self.known(object.file());
        let path = paths.get_or_insert_with(|| FirstPaths::find(file, Order::Native, false)).to(object.address());
        path.as_deref().map(Name).append_to(out);
    }

    /// Appends what `reference` leads to from `file`, with the file's name, and returns that object.
    pub fn write(&self, file: &File, reference: &Reference, out: &mut Vec<u8>) -> Option<Object> {
        if reference.object.is_none() {
            "NULL".append_to(out);
            return None;
        }
        let object = file.dereference(reference).ok();
        let word = match &reference.part {
            Part::Whole => object.as_ref().map_or("UNKNOWN", |object| keyword(object.kind())),
            Part::Region { .. } => "DATASET",
            Part::Attribute(_) => "ATTRIBUTE",
        };
        let name = reference.file.as_ref().map_or(file.name().as_os_str().as_bytes(), |name| name);
        (word, " \"", Name(name)).append_to(out);
        object.iter().for_each(|object| self.write_path(object, out));
        if let Part::Attribute(name) = &reference.part {
            ("/", Name(name)).append_to(out);
        }
        out.push(b'"');
        object
    }

    /// Like [`write`](Self::write), for a reference inside another type, where the older kinds look different.
    pub fn write_member(
        &self,
        file: &File,
        reference: &Reference,
        kind: ReferenceKind,
        numbers_files: bool,
        out: &mut Vec<u8>,
    ) {
        if kind == ReferenceKind::Revised || reference.object.is_none() {
            self.write(file, reference, out);
            return;
        }
        let object = file.dereference(reference).ok();
        match (kind, &object) {
            (ReferenceKind::Region, _) => "DATASET".append_to(out),
            (_, None) => return "<unknown>".append_to(out),
            (_, Some(object)) => {
                let file = numbers_files.then(|| ("-", self.number(file), ":"));
                (keyword(object.kind()), file, (!numbers_files).then_some(" ")).append_to(out);
                let end = out.len() + POINTER_DIGITS;
                object.address().append_to(out);
                out.resize(end.max(out.len()), FILLER);
            }
        }
        " \"".append_to(out);
        object.iter().for_each(|object| self.write_path(object, out));
        out.push(b'"');
    }
}
