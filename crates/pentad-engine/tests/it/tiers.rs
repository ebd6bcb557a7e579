//! Numbered transactions, with a participant acting at a chosen point of the commit.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::Mutex;
use pentad_array::Memory;
use pentad_engine::{Access, BurstBuffer, Container, GroupSpec, LinkSpec, Request};
use pentad_store::buffer::{DiskFolder, Folder};
use pentad_store::{Driver, Mode};

use crate::fails;
use crate::objects::{self, BYTE, EARLIEST, make_group, set_bytes, writable};

/// A folder that runs something when the steps of some part are read for the second time.
struct Watched {
    folder: DiskFolder,
    read: Mutex<Vec<String>>,
    action: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl fmt::Debug for Watched {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.folder.fmt(out)
    }
}

impl Folder for Watched {
    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn Driver>> {
        if mode == Mode::Read && name.ends_with(".operations") {
            let action = self.action.lock().take_if(|_| self.read.lock().iter().any(|read| read == name));
            self.read.lock().push(name.into());
            action.into_iter().for_each(|action| action());
        }
        self.folder.open(name, mode)
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn create(&self) -> io::Result<()> {
        self.folder.create()
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.folder.remove(name)
    }

    fn list(&self) -> io::Result<Vec<String>> {
        self.folder.list()
    }

    fn delete(&self) -> io::Result<()> {
        self.folder.delete()
    }
}

#[test]
fn a_change_that_comes_during_the_commit_does_not_count() {
    let home = objects::Folder::new();
    drop(home.create("a.h5", EARLIEST));
    let folder = DiskFolder::of(&home.path("a.h5"), None).unwrap();
    let watched = Arc::new(Watched { folder, read: Mutex::default(), action: Mutex::default() });
    let access = Access { buffer: BurstBuffer::Custom(watched.clone()), ..writable(EARLIEST) };
    let container = Container::open(home.path("a.h5"), &access).unwrap();
    let base = container.acquire(Request::Last).unwrap();
    let [leader, other] = [0, 1].map(|rank| container.participate(&base, 2, Some(rank)).unwrap());
    leader.start(1).unwrap();

    // More steps than a commit holds in memory.
    let attribute = set_bytes(&leader.file().unwrap().root().unwrap(), "a", BYTE.into(), &[0; 16_000]).unwrap();
    (0..1100).for_each(|_| attribute.write(Memory::flat(&BYTE, &[1; 16_000])).unwrap());
    let root = other.file().unwrap().root().unwrap();
    make_group(&root, "early");
    let too_late = move || fails(root.create_group(b"late", &GroupSpec::default(), &LinkSpec::default()), "finished");
    *watched.action.lock() = Some(Box::new(too_late));
    leader.finish().unwrap();

    let file = container.acquire(Request::Exact(2)).unwrap().file().unwrap();
    assert!(watched.action.lock().is_none() && file.check().unwrap().is_sound());
    assert_eq!([&b"early"[..], b"late"].map(|name| file.root().unwrap().exists(name).unwrap()), [true, false]);
}
