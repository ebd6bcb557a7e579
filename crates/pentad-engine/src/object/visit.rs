//! Walking a tree of groups, depth first as libhdf5 does.

use std::ops::Range;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashSet;
use pentad_format::Address;

use super::links::LinkList;
use super::survey::{Facts, survey};
use super::{Group, Link, Object, ObjectKind, Order, Pinned, Target, header, lifetime, links};
use crate::meta::Meta;
use crate::{File, Result};

/// What a walk does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// It goes on, into the group if this link is the first to reach one.
    Continue,
    /// It goes on, but not into this group.
    Skip,
    /// It ends.
    Stop,
}

/// One link on a walk.
#[derive(Clone, Copy, Debug)]
pub struct Visit<'a> {
    /// The path from the group where the walk began.
    pub path: &'a BStr,
    /// The number of groups between the two.
    pub depth: usize,
    /// The group that holds the link.
    pub parent: &'a Group,
    /// The link.
    pub link: &'a Link,
    /// What it leads to, if it is hard.
    pub object: Option<Visited<'a>>,
}

/// An object on a walk.
#[derive(Clone, Copy, Debug)]
pub struct Visited<'a> {
    /// The file that holds it, which differs from the link's at a mount point.
    pub file: &'a File,
    /// The address of its header.
    pub address: Address,
    /// What it is.
    pub kind: ObjectKind,
    /// The number of hard links to it.
    pub link_count: u32,
    /// Whether no earlier link led to it, and the walk did not begin at it.
    pub is_first: bool,
}

impl Visited<'_> {
    /// Opens it.
    pub fn open(&self) -> Result<Object> {
        self.file.object_at(self.address)
    }
}

/// A group whose links are being visited.
struct Level {
    group: Group,
    links: LinkList,
    /// The numbers of those that are left.
    left: Range<usize>,
    /// What is known of their objects already.
    surveyed: Vec<Option<Facts>>,
    /// The file's count of changes when they were listed.
    changes: u64,
    path_len: usize,
}

impl Level {
    fn new(group: Group, order: Order, path_len: usize) -> Result<Self> {
        let (links, changes) = group.file().view(|meta| {
            let is_tracked = links::link_order(meta, group.address())?.is_tracked();
            let order = if order == Order::Creation && !is_tracked { Order::Name } else { order };
            Ok((links::packed_list(meta, group.address(), order)?, meta.changes()))
        })?;
        Ok(Self { left: 0..links.len(), surveyed: survey(group.file(), &links)?, group, links, changes, path_len })
    }

    /// Brings `link` up to date, since the callback may have changed the file, and looks at what it leads to.
    fn examine(&self, meta: &mut Meta, link: &mut Link) -> Result<Sight> {
        if meta.changes() != self.changes {
            let Some(current) = links::find(meta, self.group.address(), &link.name)? else { return Ok(Sight::Gone) };
            *link = current;
        }
        let Target::Hard(address) = link.target else { return Ok(Sight::Symbolic) };
        meta.objects.mounts.child_at(address).map_or_else(|| look_at(meta, address), |child| Ok(Sight::Mounted(child)))
    }
}

enum Sight {
    Gone,
    Symbolic,
    Mounted(File),
    /// A group comes open, so that it is still there after the callback.
    Object(Address, ObjectKind, u32, Option<Pinned>),
}

fn look_at(meta: &mut Meta, address: Address) -> Result<Sight> {
    let header = header::peek(meta, address)?;
    let (kind, count) = (ObjectKind::of(header)?, lifetime::stored_count(header)?);
    Ok(Sight::Object(address, kind, count, (kind == ObjectKind::Group).then(|| Pinned::known(meta, address, kind))))
}

impl Group {
    /// Calls `callback` for each link in this group and below, entering each group once and following only hard
    /// links. Groups that do not track creation order go by name. Returns whether the walk reached its end.
    pub fn visit(&self, order: Order, callback: &mut dyn FnMut(Visit) -> Result<Flow>) -> Result<bool> {
        self.visit_with(order, false, callback)
    }

    /// Like [`visit`](Self::visit), and from each group's last link to its first if `reversed`.
    pub fn visit_with(
        &self,
        order: Order,
        reversed: bool,
        callback: &mut dyn FnMut(Visit) -> Result<Flow>,
    ) -> Result<bool> {
        // Every group is remembered, whatever its count says, so that a damaged file cannot make us go round.
        let mut seen = HashSet::from_iter([(self.file().id(), self.address())]);
        let mut levels = vec![Level::new(self.clone(), order, 0)?];
        let mut path = Vec::new();
        let mut link = Link {
            name: BString::default(),
            charset: Default::default(),
            creation_order: None,
            target: Target::Hard(0),
        };
        while let Some(depth) = levels.len().checked_sub(1) {
            let left = &mut levels[depth].left;
            let Some(index) = (if reversed { left.next_back() } else { left.next() }) else {
                levels.pop();
                continue;
            };
            let level = &levels[depth];
            level.links.get(index)?.copy_to(&mut link)?;
            path.truncate(level.path_len);
            path.extend_from_slice(&link.name);

            let (mut file, mounted) = (level.group.file(), &mut None);
            let mut sight = match (level.surveyed.get(index), &link.target) {
                // A group may be a mount point.
                (Some(&Some((kind, count))), &Target::Hard(address)) if kind != ObjectKind::Group => {
                    Sight::Object(address, kind, count, None)
                }
                _ => file.view(|meta| level.examine(meta, &mut link)).map_err(|error| error.in_object(&path))?,
            };
            if let Sight::Mounted(child) = sight {
                file = mounted.insert(child);
                sight = file.view(|meta| look_at(meta, file.root_address()))?;
            }
            let (object, group) = match sight {
                Sight::Gone => continue,
                Sight::Symbolic | Sight::Mounted(_) => (None, None),
                Sight::Object(address, kind, link_count, group) => {
                    let is_first = (link_count == 1 && group.is_none()) || seen.insert((file.id(), address));
                    let group = group.map(|group| Group(group.into_object(file))).filter(|_| is_first);
                    (Some(Visited { file, address, kind, link_count, is_first }), group)
                }
            };
            match (callback(Visit { path: path.as_bstr(), depth, parent: &level.group, link: &link, object })?, group) {
                (Flow::Stop, _) => return Ok(false),
                (Flow::Continue, Some(group)) => {
                    let below = Level::new(group, order, path.len() + 1);
                    levels.push(below.map_err(|error| error.in_object(&path))?);
                    path.push(b'/');
                }
                _ => {}
            }
        }
        Ok(true)
    }
}
