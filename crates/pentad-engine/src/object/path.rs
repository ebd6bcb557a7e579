//! Following a path, through links of every kind and across mounts.

use std::borrow::Cow;

use bstr::{BString, ByteSlice};
use pentad_format::Address;

use super::{Group, GroupSpec, LinkAccess, LinkSpec, Object, Pinned, Place, Target, external, links};
use crate::meta::Meta;
use crate::{Error, ErrorKind, File, Result};

/// A path that is being followed.
struct Walk<'a> {
    path: Cow<'a, [u8]>,
    /// How much of it lies behind.
    done: usize,
    links_left: usize,
}

/// Why a walk leaves a file's lock.
enum Stop {
    Found(Pinned),
    /// It goes on at the root of another file.
    Mounted(File),
    /// It goes on through a link that only the outside world can follow.
    Link(Pinned, BString, Target),
}

impl Walk<'_> {
    /// Goes on along `path`, and then along what was left.
    fn divert(&mut self, path: &[u8]) {
        let rest = &self.path[self.done..];
        (self.path, self.done) = (Cow::Owned([if path.is_empty() { b"." } else { path }, b"/", rest].concat()), 0);
    }

    #[inline]
    fn within_file(&mut self, meta: &mut Meta, mut here: Address) -> Result<Stop> {
        loop {
            let rest = &self.path[self.done..];
            if self.done == 0 && rest.starts_with(b"/") {
                if let Some((parent, _)) = meta.objects.mounts.parent() {
                    return Ok(Stop::Mounted(parent));
                }
                here = meta.superblock.root;
            }
            if rest.is_empty() {
                return Pinned::open(meta, here).map(Stop::Found);
            }
            let name = &rest[..rest.iter().position(|&byte| byte == b'/').unwrap_or(rest.len())];
            self.done += rest.len().min(name.len() + 1);
            if name.is_empty() || name == b"." {
                continue;
            }
            let target = links::target(meta, here, name)?.ok_or_else(|| Error::not_found("object", name))?;
            if let Target::Hard(address) = target {
                here = address;
                match meta.objects.mounts.child_at(here) {
                    Some(child) => return Ok(Stop::Mounted(child)),
                    None => continue,
                }
            }
            let too_many = || Error::limit("the path passes through too many links; they may form a cycle");
            self.links_left = self.links_left.checked_sub(1).ok_or_else(too_many)?;
            match target {
                Target::Soft(path) => self.divert(&path),
                other => return Ok(Stop::Link(Pinned::open(meta, here)?, name.into(), other)),
            }
        }
    }

    /// Takes the step that `stop` asks for, in `file`.
    fn leave(&mut self, file: &File, stop: Stop, access: &LinkAccess) -> Result<Object> {
        match stop {
            Stop::Found(pinned) => Ok(pinned.into_object(file)),
            Stop::Mounted(other) => other.root().map(Object::from),
            Stop::Link(group, name, target) => {
                let group = Group(group.into_object(file));
                match (target, &access.hooks) {
                    (Target::External { file, path }, _) => {
                        let other = external::open(&group, &file, &path, access)?;
                        self.divert(&path);
                        other.root().map(Object::from)
                    }
                    (Target::User { class, data }, Some(hooks)) => {
                        hooks.follow(&group, &name, class, &data, self.links_left)
                    }
                    (other, _) => Err(Error::unsupported(format!("following a link of class {}", other.class()))),
                }
            }
        }
    }
}

/// Splits off a path's last part, which is empty for the root.
#[inline]
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let end = path.iter().rposition(|&byte| byte != b'/').map_or(path.len(), |last| last + 1);
    path[..end].split_at(path[..end].iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1))
}

/// The group that holds the last part of a path, and that part.
pub(crate) struct Located<'a> {
    group: Cow<'a, Group>,
    name: &'a [u8],
}

impl<'a> Located<'a> {
    /// The group, which may be in another file than the path started in.
    #[inline]
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The name in it. If it is empty or `.`, the path means the group itself.
    #[inline]
    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    /// The place for a new link.
    #[inline]
    pub fn place(&self, link: &LinkSpec) -> Place<'a> {
        Place { group: self.group.address(), name: self.name, charset: link.charset }
    }
}

impl Object {
    /// The object at `path`, which starts here or, with `/`, at the root.
    #[inline]
    pub fn open(&self, path: &[u8]) -> Result<Object> {
        self.open_with(path, &LinkAccess::DEFAULT)
    }

    /// Like [`open`](Self::open), with a say in how links are followed.
    pub fn open_with(&self, path: &[u8], access: &LinkAccess) -> Result<Object> {
        if path.is_empty() {
            return Err(Error::invalid("a path cannot be empty").in_file(self.file().name()));
        }
        let mut walk = Walk { path: Cow::Borrowed(path), done: 0, links_left: access.max_links };
        let mut here = Cow::Borrowed(self);
        let failed = |error: Error| if path.contains(&b'/') { error.in_object(path) } else { error };
        loop {
            let stop = here.file().view(|meta| walk.within_file(meta, here.address())).map_err(failed)?;
            let is_last = matches!(stop, Stop::Found(_));
            let next = walk.leave(here.file(), stop, access).map_err(|error| error.in_object(path))?;
            if is_last {
                return Ok(next);
            }
            here = Cow::Owned(next);
        }
    }

    /// This object as the start of paths. Only absolute paths and `.` lead anywhere from one that is no group.
    pub fn as_location(&self) -> Group {
        self.clone().into_location()
    }

    /// The same, taking over this handle.
    #[inline]
    pub fn into_location(self) -> Group {
        Group(self)
    }
}

impl Group {
    /// Follows all of `path` but its last part.
    #[inline]
    pub(crate) fn locate<'a>(&'a self, path: &'a [u8], access: &LinkAccess) -> Result<Located<'a>> {
        let (folder, name) = split(path);
        if folder.is_empty() && !name.is_empty() {
            return Ok(Located { group: Cow::Borrowed(self), name });
        }
        Ok(Located { group: Cow::Owned(self.open_with(folder, access)?.into_group()?), name })
    }

    /// Like [`locate`](Self::locate), for a link that is to be made: it creates missing groups if `link` says so.
    #[inline]
    pub(crate) fn locate_new<'a>(&'a self, path: &'a [u8], link: &LinkSpec) -> Result<Located<'a>> {
        match self.locate(path, &link.access) {
            Err(error) if link.create_intermediate && matches!(error.kind(), ErrorKind::NotFound { .. }) => {
                let (folder, name) = split(path);
                Ok(Located { group: Cow::Owned(self.create_all(folder, link)?), name })
            }
            outcome => outcome,
        }
    }

    /// Each new group is made like its parent.
    fn create_all(&self, path: &[u8], link: &LinkSpec) -> Result<Group> {
        let mut here = if path.starts_with(b"/") { self.open(b"/")?.into_group()? } else { self.clone() };
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            if !here.exists(name)? {
                let spec = GroupSpec { heap_size_hint: 0, ..here.spec()? };
                let link = LinkSpec {
                    charset: if name.is_ascii() { Default::default() } else { link.charset },
                    ..link.clone()
                };
                match here.create_group(name, &spec, &link) {
                    // Another thread was quicker.
                    Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists { .. }) => {}
                    outcome => drop(outcome?),
                }
            }
            here = here.open_with(name, &link.access)?.into_group()?;
        }
        Ok(here)
    }
}
