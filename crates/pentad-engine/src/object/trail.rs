//! Naming an object: by the way that its handle was reached, or else by a search of its file.

use bstr::{BString, ByteSlice};

use super::{Flow, Object, Order, Target};
use crate::{Error, Result};

impl Object {
    /// Notes that `path` led here from `start`, which saves [`name`](Self::name) its search.
    #[inline]
    pub fn note_trail(&self, start: &Object, path: &[u8]) {
        let trail = match start.trail().get() {
            _ if path.starts_with(b"/") => path.into(),
            Some(trail) => [trail, &b"/"[..], path].concat(),
            None if start.address() == start.file().root_address() => [b"/", path].concat(),
            None => return,
        };
        _ = self.trail().set(trail.into());
    }

    /// Its trail while that leads to it, and otherwise its [`path`](Self::path), or nothing.
    pub fn name(&self) -> BString {
        match self.trail().get().filter(|trail| self.open(trail).is_ok_and(|found| found == *self)) {
            Some(trail) => {
                let names = trail.split_str("/").filter(|name| !matches!(name, [] | [b'.']));
                [&b"/"[..], &bstr::join("/", names)].concat().into()
            }
            None => self.path().ok().flatten().unwrap_or_default(),
        }
    }

    /// A path of hard links to it from its file's root, if there is one. This searches the file.
    pub fn path(&self) -> Result<Option<BString>> {
        let root = self.file().root()?;
        let mut found = (*root == *self).then(|| "/".into());
        if found.is_none() {
            root.visit(Order::Native, &mut |visit| {
                if visit.link.target != Target::Hard(self.address()) {
                    let is_elsewhere = visit.object.is_some_and(|object| object.file != self.file());
                    return Ok(if is_elsewhere { Flow::Skip } else { Flow::Continue });
                }
                found = Some([b"/", visit.path.as_bytes()].concat().into());
                Ok(Flow::Stop)
            })?;
        }
        Ok(found)
    }

    /// Names the file and this object in `error`. It may search for the path, so call it outside the lock.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        let error = error.in_file(self.file().name());
        match error.object().is_none().then(|| self.name()) {
            Some(name) if !name.is_empty() => error.in_object(&name),
            _ => error,
        }
    }
}
