//! What can be done with a group.

use pentad_format::Datatype;

use super::change::STRANDED;
use super::listing::{self, Members};
use super::{
    Change, Group, GroupSpec, GroupStatus, Link, LinkAccess, LinkSpec, NamedType, Object, ObjectSpec, Order, Target,
    external, links,
};
use crate::{Error, ErrorKind, File, Result};

impl File {
    /// Creates a group with no link. It is deleted with its last handle, unless it has been linked by then.
    pub fn create_anonymous_group(&self, spec: &GroupSpec) -> Result<Group> {
        self.create_object(Change::CreateGroup { place: None, spec }).map(Group)
    }

    /// Creates a named type with no link.
    pub fn commit_anonymous_type(&self, datatype: &Datatype, spec: &ObjectSpec) -> Result<NamedType> {
        self.create_object(Change::CommitType { place: None, datatype, spec })?.into_named_type()
    }
}

impl Group {
    /// The number of links.
    pub fn len(&self) -> Result<u64> {
        self.status().map(|status| status.links)
    }

    /// Whether there are no links.
    pub fn is_empty(&self) -> Result<bool> {
        self.len().map(|len| len == 0)
    }

    /// How many links there are, and how they are stored.
    pub fn status(&self) -> Result<GroupStatus> {
        self.file().view(|meta| links::status(meta, self.address()))
    }

    /// What it was created with.
    pub fn spec(&self) -> Result<GroupSpec> {
        let object = self.object_spec()?;
        self.file().view(|meta| links::spec(meta, self.address(), object))
    }

    /// All the links.
    pub fn links(&self, order: Order) -> Result<Vec<Link>> {
        self.file().view(|meta| links::list(meta, self.address(), order))
    }

    /// All the links: in creation order if that is tracked, and otherwise by name.
    pub fn links_in_order(&self) -> Result<Vec<Link>> {
        self.file().view(|meta| {
            let is_tracked = links::link_order(meta, self.address())?.is_tracked();
            links::list(meta, self.address(), if is_tracked { Order::Creation } else { Order::Name })
        })
    }

    /// The link at `index` in `order`. Going through a group this way sorts it only once.
    pub fn link_at(&self, order: Order, index: u64) -> Result<Link> {
        let group = self.address();
        self.file().view(|meta| {
            let mut names =
                |meta: &mut _| Ok(links::list(meta, group, order)?.into_iter().map(|link| link.name).collect());
            let name = listing::name_at(meta, (group, Members::Links), order, index, &mut names)?;
            let link = name.map(|name| links::find(meta, group, &name)).transpose()?.flatten();
            link.ok_or_else(|| Error::not_found("link number", index.to_string().as_bytes()))
        })
    }

    /// The link that `path` ends in, which is not followed.
    pub fn link(&self, path: &[u8]) -> Result<Link> {
        self.link_with(path, &LinkAccess::DEFAULT)
    }

    /// Like [`link`](Self::link), with a say in how the links before it are followed.
    pub fn link_with(&self, path: &[u8], access: &LinkAccess) -> Result<Link> {
        let at = self.locate(path, access)?;
        let group = at.group();
        group
            .file()
            .view(|meta| links::find(meta, group.address(), at.name())?.ok_or_else(|| Error::not_found("link", path)))
    }

    /// Whether `path` ends in a link, even one that leads nowhere.
    pub fn exists(&self, path: &[u8]) -> Result<bool> {
        self.exists_with(path, &LinkAccess::DEFAULT)
    }

    /// Like [`exists`](Self::exists), with a say in how the links before the last are followed.
    pub fn exists_with(&self, path: &[u8], access: &LinkAccess) -> Result<bool> {
        let at = match self.locate(path, access) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound { .. } | ErrorKind::WrongKind { .. }) => {
                return Ok(false);
            }
            outcome => outcome?,
        };
        let (group, name) = (at.group(), at.name());
        Ok(matches!(name, b"" | b".")
            || group.file().view(|meta| links::target(meta, group.address(), name))?.is_some())
    }

    /// Creates a group at `path`.
    pub fn create_group(&self, path: &[u8], spec: &GroupSpec, link: &LinkSpec) -> Result<Group> {
        let at = self.locate_new(path, link)?;
        at.group().file().create_object(Change::CreateGroup { place: Some(at.place(link)), spec }).map(Group)
    }

    /// Stores `datatype` at `path`, for datasets and attributes to share.
    pub fn commit_type(
        &self,
        path: &[u8],
        datatype: &Datatype,
        spec: &ObjectSpec,
        link: &LinkSpec,
    ) -> Result<NamedType> {
        let at = self.locate_new(path, link)?;
        at.group()
            .file()
            .create_object(Change::CommitType { place: Some(at.place(link)), datatype, spec })?
            .into_named_type()
    }

    /// Makes a link at `path`. A hard link's address must be that of an object in this group's file.
    pub fn add_link(&self, path: &[u8], target: &Target, link: &LinkSpec) -> Result<()> {
        self.add_link_in(self.file(), path, target, link)
    }

    /// Makes a hard link to `object` at `path`.
    pub fn link_object(&self, path: &[u8], object: &Object, link: &LinkSpec) -> Result<()> {
        self.add_link_in(object.file(), path, &Target::Hard(object.address()), link)
    }

    fn add_link_in(&self, home: &File, path: &[u8], target: &Target, link: &LinkSpec) -> Result<()> {
        let at = self.locate_new(path, link)?;
        let file = at.group().file();
        if matches!(target, Target::Hard(_)) && file != home {
            return Err(Error::invalid("a hard link cannot lead to another file").in_file(file.name()));
        }
        file.change_object(Change::AddLink { place: at.place(link), target })?;
        if let Target::External { file: name, .. } = target {
            external::trust_name(file, name);
        }
        Ok(())
    }

    /// Removes the link that `path` ends in. What only it led to is deleted, once nothing has that open.
    pub fn unlink(&self, path: &[u8]) -> Result<()> {
        self.unlink_with(path, &LinkAccess::DEFAULT)
    }

    /// Like [`unlink`](Self::unlink), with a say in how the links before the last are followed.
    pub fn unlink_with(&self, path: &[u8], access: &LinkAccess) -> Result<()> {
        let at = self.locate(path, access)?;
        at.group().file().change_object(Change::Unlink { group: at.group().address(), name: at.name() })
    }

    /// Moves the link at `path` to `new_path` from `destination`.
    pub fn move_link(&self, path: &[u8], destination: &Group, new_path: &[u8], link: &LinkSpec) -> Result<()> {
        self.transfer_link(path, destination, new_path, link, false)
    }

    /// Makes a link at `new_path` from `destination` like the one at `path`.
    pub fn copy_link(&self, path: &[u8], destination: &Group, new_path: &[u8], link: &LinkSpec) -> Result<()> {
        self.transfer_link(path, destination, new_path, link, true)
    }

    fn transfer_link(
        &self,
        path: &[u8],
        destination: &Group,
        new_path: &[u8],
        link: &LinkSpec,
        keep: bool,
    ) -> Result<()> {
        let from = self.locate(path, &link.access)?;
        let (source, name) = (from.group(), from.name());
        let target = source.link(name)?.target;
        if !keep && matches!(target, Target::Hard(_)) && destination.passes_through(new_path, source, &target)? {
            return Err(Error::invalid(STRANDED).in_file(source.file().name()));
        }
        let to = destination.locate_new(new_path, link)?;
        let file = to.group().file();
        if file == source.file() {
            return file.change_object(Change::MoveLink { group: source.address(), name, to: to.place(link), keep });
        }
        if matches!(target, Target::Hard(_)) {
            return Err(Error::invalid("a hard link cannot move to another file").in_file(source.file().name()));
        }
        if !keep {
            source.file().check_writable()?;
        }
        file.change_object(Change::AddLink { place: to.place(link), target: &target })?;
        if keep { Ok(()) } else { source.unlink(name) }
    }

    /// Whether the way to `path` leads through `target`, and the link in `source` is the only one to that.
    fn passes_through(&self, path: &[u8], source: &Group, target: &Target) -> Result<bool> {
        let mut here = if path.starts_with(b"/") { self.open(b"/")? } else { self.0.clone() };
        for name in path.split(|&byte| byte == b'/').filter(|name| !name.is_empty()) {
            if *target == Target::Hard(here.address()) && here.file() == source.file() {
                return Ok(here.info()?.link_count == 1);
            }
            let Ok(next) = here.open(name) else { break };
            here = next;
        }
        Ok(false)
    }
}
