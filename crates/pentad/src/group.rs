//! Groups, and the links in them.

use std::borrow::Cow;

use bstr::BStr;
use pentad_engine::{self as engine, CreationOrder, Flow, GroupSpec, LinkAccess, LinkSpec, ObjectSpec, Visited};

use crate::object::charset;
use crate::types::Element;
use crate::{Dataset, DatasetBuilder, Datatype, ErrorKind, Link, NamedType, Object, ObjectKind, Order, Result, Target};

/// A folder of named links to datasets, named types and other groups.
///
/// Paths are names joined by `/`, and one that starts with `/` starts at the root. Creating something also creates
/// the missing groups on the way to it. Names are UTF-8, but any bytes will do, since old files hold other encodings.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let file = pentad::File::create(folder.path().join("runs.h5"))?;
/// let run = file.create_group("runs/7")?;
/// run.new_dataset::<u16>().shape(100).create("counts")?;
/// file.link_soft("/runs/7", "latest")?;
///
/// assert_eq!(file.member_names()?, ["latest", "runs"]);
/// assert_eq!(file.dataset("latest/counts")?.shape(), [100]);
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone)]
pub struct Group {
    pub(crate) inner: engine::Group,
}

object_traits!(Group);

#[inline]
pub(crate) fn link_spec(path: &[u8]) -> LinkSpec {
    LinkSpec { charset: charset(path), create_intermediate: true, access: LinkAccess::DEFAULT }
}

impl Group {
    /// Opens whatever is at `path`.
    #[inline]
    pub fn object(&self, path: impl AsRef<[u8]>) -> Result<Object> {
        self.object_with(path, &LinkAccess::DEFAULT)
    }

    /// Opens whatever is at `path`, with a choice of where external links may lead.
    #[inline]
    pub fn object_with(&self, path: impl AsRef<[u8]>, access: &LinkAccess) -> Result<Object> {
        let path = path.as_ref();
        let inner = self.inner.open_with(path, access)?;
        inner.note_trail(&self.inner, path);
        Ok(Object { inner })
    }

    /// Opens the group at `path`.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Self> {
        self.object(path)?.into_group()
    }

    /// Opens the dataset at `path`.
    #[inline]
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset> {
        self.object(path)?.into_dataset()
    }

    /// Opens the named type at `path`.
    pub fn named_type(&self, path: impl AsRef<[u8]>) -> Result<NamedType> {
        self.object(path)?.into_named_type()
    }

    /// Creates a group.
    pub fn create_group(&self, path: impl AsRef<[u8]>) -> Result<Self> {
        self.new_group().create(path)
    }

    /// Begins a group with options.
    pub fn new_group(&self) -> GroupBuilder<'_> {
        GroupBuilder { parent: self, spec: group_spec() }
    }

    /// Begins a dataset of the type `T`, a scalar unless it is given a shape.
    #[inline]
    pub fn new_dataset<T: Element>(&self) -> DatasetBuilder<'_> {
        self.new_dataset_builder().empty::<T>()
    }

    /// Begins a dataset, whose type and shape usually come from its data.
    #[inline]
    pub fn new_dataset_builder(&self) -> DatasetBuilder<'_> {
        DatasetBuilder::new(self)
    }

    /// Stores a type under a name.
    pub fn commit_type(&self, path: impl AsRef<[u8]>, datatype: &Datatype) -> Result<NamedType> {
        let path = path.as_ref();
        let inner = self.inner.commit_type(path, datatype, &ObjectSpec::bare(), &link_spec(path))?;
        inner.note_trail(&self.inner, path);
        Ok(NamedType { inner })
    }

    /// The number of its links.
    pub fn len(&self) -> Result<usize> {
        Ok(self.inner.len()? as usize)
    }

    /// Whether it has no links.
    pub fn is_empty(&self) -> Result<bool> {
        self.inner.is_empty()
    }

    /// The names of its links, sorted. [`links`](Self::links) has the exact bytes of those that are not UTF-8.
    pub fn member_names(&self) -> Result<Vec<String>> {
        Ok(self.links(Order::Name)?.iter().map(|link| link.name.to_string()).collect())
    }

    /// Its links.
    pub fn links(&self, order: Order) -> Result<Vec<Link>> {
        self.inner.links(order).map_err(|error| self.inner.blame(error))
    }

    /// The link at `path`, not followed.
    pub fn link(&self, path: impl AsRef<[u8]>) -> Result<Link> {
        self.inner.link(path.as_ref())
    }

    /// Whether there is a link at `path`, even one that leads nowhere.
    pub fn link_exists(&self, path: impl AsRef<[u8]>) -> Result<bool> {
        self.inner.exists(path.as_ref())
    }

    /// The groups that its links lead to, by name.
    pub fn groups(&self) -> Result<Vec<Self>> {
        self.members(ObjectKind::Group, Object::into_group)
    }

    /// The datasets that its links lead to, by name.
    pub fn datasets(&self) -> Result<Vec<Dataset>> {
        self.members(ObjectKind::Dataset, Object::into_dataset)
    }

    fn members<T>(&self, kind: ObjectKind, narrow: fn(Object) -> Result<T>) -> Result<Vec<T>> {
        let open = |link: Link| match self.object(&link.name) {
            Ok(object) => (object.kind() == kind).then(|| narrow(object)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound { .. }) => None,
            Err(error) => Some(Err(error)),
        };
        self.links(Order::Name)?.into_iter().filter_map(open).collect()
    }

    /// Calls `each` once for every object below it, by name, depth first. Soft and external links are not followed.
    pub fn visit(&self, mut each: impl FnMut(Member) -> Result<()>) -> Result<()> {
        let finished = self.inner.visit(Order::Name, &mut |visit| match visit.object {
            Some(object) if object.is_first => {
                each(Member { start: self, path: visit.path, object }).map(|()| Flow::Continue)
            }
            _ => Ok(Flow::Continue),
        });
        finished.map(drop)
    }

    /// Makes `path` another name of the object at `target`.
    pub fn link_hard(&self, target: impl AsRef<[u8]>, path: impl AsRef<[u8]>) -> Result<()> {
        let path = path.as_ref();
        self.inner.link_object(path, &self.inner.open(target.as_ref())?, &link_spec(path))
    }

    /// Makes `path` lead to whatever is at `target` when it is followed.
    pub fn link_soft(&self, target: impl AsRef<[u8]>, path: impl AsRef<[u8]>) -> Result<()> {
        self.add_link(path.as_ref(), &Target::Soft(target.as_ref().into()))
    }

    /// Makes `path` lead to `target` in another file, whose name may be relative to this file's folder.
    pub fn link_external(
        &self,
        file: impl AsRef<[u8]>,
        target: impl AsRef<[u8]>,
        path: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.add_link(path.as_ref(), &Target::External { file: file.as_ref().into(), path: target.as_ref().into() })
    }

    fn add_link(&self, path: &[u8], target: &Target) -> Result<()> {
        self.inner.add_link(path, target, &link_spec(path))
    }

    /// Renames or moves a link.
    pub fn relink(&self, path: impl AsRef<[u8]>, new_path: impl AsRef<[u8]>) -> Result<()> {
        self.inner.move_link(path.as_ref(), &self.inner, new_path.as_ref(), &link_spec(new_path.as_ref()))
    }

    /// Removes a link. An object is deleted once it has no links and no handles.
    pub fn unlink(&self, path: impl AsRef<[u8]>) -> Result<()> {
        self.inner.unlink(path.as_ref())
    }

    object_methods!();
}

/// An object that [`Group::visit`] has come to.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    start: &'a Group,
    path: &'a BStr,
    object: Visited<'a>,
}

impl<'a> Member<'a> {
    /// Its path from where the visit began.
    pub fn path(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.path)
    }

    /// What it is.
    pub fn kind(&self) -> ObjectKind {
        self.object.kind
    }

    /// Opens it.
    pub fn open(&self) -> Result<Object> {
        let inner = self.object.open()?;
        inner.note_trail(&self.start.inner, self.path);
        Ok(Object { inner })
    }
}

/// No times, so that the same program writes the same bytes.
pub(crate) fn group_spec() -> GroupSpec {
    GroupSpec { object: ObjectSpec::bare(), ..GroupSpec::default() }
}

pub(crate) fn creation_order(is_tracked: bool) -> CreationOrder {
    if is_tracked { CreationOrder::Indexed } else { CreationOrder::Untracked }
}

/// The options of a new group.
#[must_use]
pub struct GroupBuilder<'a> {
    parent: &'a Group,
    spec: GroupSpec,
}

impl GroupBuilder<'_> {
    /// Whether its links and attributes can be listed in [`Order::Creation`].
    pub fn track_order(mut self, track: bool) -> Self {
        self.spec.link_order = creation_order(track);
        self.spec.object.attribute_order = self.spec.link_order;
        self
    }

    /// Whether its times are recorded.
    pub fn track_times(mut self, track: bool) -> Self {
        self.spec.object.track_times = track;
        self
    }

    /// Creates it.
    pub fn create(self, path: impl AsRef<[u8]>) -> Result<Group> {
        let path = path.as_ref();
        let inner = self.parent.inner.create_group(path, &self.spec, &link_spec(path))?;
        inner.note_trail(&self.parent.inner, path);
        Ok(Group { inner })
    }
}
