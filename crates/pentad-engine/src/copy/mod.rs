//! Copying objects, within a file or between files.
//!
//! Each object is made anew under the destination's widths and version bounds. Elements that hold references wait
//! until every link has been followed, so that they can point to the copies.

mod blocks;
mod datasets;
mod references;
mod stream;
mod types;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashMap;
use pentad_format::{Address, Datatype};

use self::types::KnownTypes;
use crate::object::Remainder;
use crate::{
    Attribute, AttributeSpec, Dataset, DatasetCreation, Error, ErrorKind, File, Group, GroupSpec, Link, LinkAccess,
    LinkSpec, Object, ObjectChange, ObjectKind, Order, Place, Result, Target,
};

/// How objects are copied. The default copies everything, and resolves nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CopyOptions {
    /// Copy a group's members, but not theirs.
    pub shallow: bool,
    /// Copy what soft links lead to.
    pub expand_soft_links: bool,
    /// Copy what external links lead to.
    pub expand_external_links: bool,
    /// Copy what references lead to, linking it into the root group as `~obj_pointed_by_ADDRESS` if nothing else does.
    /// Otherwise references stay as they are within a file, and in another become null unless their object is copied.
    pub expand_references: bool,
    /// Leave attributes out.
    pub without_attributes: bool,
    /// Use an equal named type that the destination has already, rather than copy one.
    pub merge_named_types: bool,
}

/// A program's say in a copy. A commit of the destination waits for the copy, so a hook must not ask for one.
pub trait CopyHooks {
    /// How to store the copy of `dataset`, which lies at `path` from the start of the copy.
    /// With `None` it is stored alike, and its chunks are not decoded.
    fn dataset(&mut self, _dataset: &Dataset, _path: &BStr) -> Result<Option<DatasetCreation>> {
        Ok(None)
    }

    /// Whether a dataset's copy gets [checksums](DatasetCreation::checksums), where it can have them.
    fn checksums(&mut self, has_them: bool) -> bool {
        has_them
    }

    /// Hears why the dataset at `path` cannot be stored as [`dataset`](Self::dataset) chose. Unless this fails, it is
    /// stored alike.
    fn refused(&mut self, _path: &BStr, why: Error) -> Result<()> {
        Err(why)
    }

    /// The type that elements of `datatype` are converted to.
    fn datatype(&mut self, datatype: &Datatype) -> Datatype {
        datatype.clone()
    }

    /// Whether to copy a soft, external or user-defined link that is not expanded.
    fn keeps_link(&mut self, _target: &Target) -> bool {
        true
    }

    /// Whether elements may get their space in any order. Several datasets, or parts of one, are then copied at once.
    fn is_order_free(&self) -> bool {
        false
    }

    /// May change what the copy of a group is created with.
    fn group(&mut self, _spec: &mut GroupSpec) {}

    /// Hears that `bytes` more of elements, as the source has them, have been copied. An error stops the copy.
    fn progress(&mut self, _bytes: u64) -> Result<()> {
        Ok(())
    }

    /// Where in the destination to look first for named types to merge with.
    fn named_type_paths(&mut self) -> Vec<BString> {
        Vec::new()
    }

    /// Whether to go on to the whole destination, when those paths have no match.
    fn search_whole_file(&mut self) -> Result<bool> {
        Ok(true)
    }
}

/// No say.
impl CopyHooks for () {}

impl Group {
    /// Copies `source`, which may be in any file, to `path`. If that fails, no link is made.
    pub fn copy_object(&self, path: &[u8], source: &Object, options: &CopyOptions, link: &LinkSpec) -> Result<()> {
        self.copy_with(path, source, options, link, &mut ())
    }

    /// Like [`copy_object`](Self::copy_object), with `hooks`.
    pub fn copy_with(
        &self,
        path: &[u8],
        source: &Object,
        options: &CopyOptions,
        link: &LinkSpec,
        hooks: &mut dyn CopyHooks,
    ) -> Result<()> {
        let file = self.home_of(path, link)?;
        if self.exists_with(path, &link.access)? {
            return Err(Error::already_exists("link", path).in_file(file.name()));
        }
        file.change_in_step("copying an object", || {
            let mut copier = Copier::new(&file, *options, hooks);
            // It has no link until the end, so a group can be copied into itself.
            let copy = copier.object(source, None, 0)?;
            let _kept = file.object_at(copy)?;
            copier.run()?;
            self.link_object(path, &file.object_at(copy)?, link)?;
            copier.link_strays()
        })
    }

    /// Copies the links, attributes and comment of `source` into this group, which stands for it in the copy.
    pub fn copy_contents(&self, source: &Group, options: &CopyOptions, hooks: &mut dyn CopyHooks) -> Result<()> {
        if self.file() == source.file() {
            return Err(
                Error::invalid("a group's contents can be copied only to another file").in_file(self.file().name())
            );
        }
        self.file().change_in_step("copying a group's contents", || {
            let mut copier = Copier::new(self.file(), *options, hooks);
            copier.remember(source, self);
            copier.enter(Pair::new(source, self, Remainder::of(source)?), 0)?;
            copier.run()?;
            copier.link_strays()
        })
    }

    /// The file that a new link at `path` would be in.
    fn home_of(&self, mut path: &[u8], link: &LinkSpec) -> Result<File> {
        loop {
            match (self.locate(path, &link.access), path.trim_end_with(|c| c == '/').rsplit_once_str("/")) {
                (Err(error), Some((folder, _))) if link.create_intermediate && is_absent(&error) => path = folder,
                (outcome, _) => return outcome.map(|at| at.group().file().clone()),
            }
        }
    }
}

fn is_absent(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound { .. })
}

/// An object and its copy, which still lacks its attributes.
struct Pair {
    source: Object,
    copy: Object,
    remainder: Remainder,
}

impl Pair {
    fn new(source: &Object, copy: &Object, remainder: Remainder) -> Self {
        Self { source: source.clone(), copy: copy.clone(), remainder }
    }
}

/// A group whose links are being copied.
struct Level {
    pair: Pair,
    links: std::vec::IntoIter<Link>,
    depth: usize,
    path_len: usize,
}

/// What waits until no group is left to go through.
enum Waiting {
    Attributes(Pair),
    Elements(Dataset, Dataset),
}

struct Copier<'a> {
    file: &'a File,
    options: CopyOptions,
    hooks: &'a mut dyn CopyHooks,
    /// The copy of each object, by its file's id and its address.
    copies: HashMap<(usize, Address), Address>,
    /// The files that those ids stand for.
    sources: HashMap<usize, File>,
    /// Copies that have no link yet, and would be deleted without a handle.
    unlinked: Vec<Object>,
    /// The copies that were made for the sake of a reference.
    strays: Vec<Address>,
    known_types: KnownTypes,
    levels: Vec<Level>,
    waiting: Vec<Waiting>,
    loads: Vec<stream::Load>,
    /// The buffers that carried the last loads.
    spare: Vec<Vec<u8>>,
    path: Vec<u8>,
}

impl<'a> Copier<'a> {
    fn new(file: &'a File, options: CopyOptions, hooks: &'a mut dyn CopyHooks) -> Self {
        Self {
            file,
            options,
            hooks,
            copies: HashMap::default(),
            sources: HashMap::default(),
            unlinked: Vec::new(),
            strays: Vec::new(),
            known_types: KnownTypes::default(),
            levels: Vec::new(),
            waiting: Vec::new(),
            loads: Vec::new(),
            spare: Vec::new(),
            path: Vec::new(),
        }
    }

    fn run(&mut self) -> Result<()> {
        loop {
            if let Some(level) = self.levels.last_mut() {
                self.path.truncate(level.path_len);
                match level.links.next() {
                    Some(link) => {
                        let (from, into, depth) = (level.pair.source.clone(), level.pair.copy.address(), level.depth);
                        self.path.extend([&b"/"[..], &link.name].into_iter().flatten());
                        self.link(&from, &link, into, depth + 1).map_err(|error| error.in_object(&self.path))?;
                    }
                    None => self.levels.pop().map_or(Ok(()), |level| self.finish(level.pair, false))?,
                }
                continue;
            }
            match self.waiting.pop() {
                Some(Waiting::Attributes(pair)) => self.finish(pair, true)?,
                Some(Waiting::Elements(source, copy)) => self.stream(&source, &copy)?,
                None => return self.unload(),
            }
        }
    }

    fn link(&mut self, from: &Object, link: &Link, into: Address, depth: usize) -> Result<()> {
        let place = Place { group: into, name: &link.name, charset: link.charset };
        let source = match link.target {
            Target::Hard(address) => Some(from.file().object_at(address)?),
            Target::Soft(_) if self.options.expand_soft_links => follow(from, &link.name)?,
            Target::External { .. } if self.options.expand_external_links => follow(from, &link.name)?,
            _ => None,
        };
        match source {
            Some(source) => self.object(&source, Some(place), depth).map(drop),
            None if !self.hooks.keeps_link(&link.target) => Ok(()),
            // Not through `add_link`, which would vouch for the name of an external file.
            None => self.file.change_object(ObjectChange::AddLink { place, target: &link.target }),
        }
    }

    fn copy_of(&self, file: &File, address: Address) -> Option<Address> {
        self.copies.get(&(file.id(), address)).copied()
    }

    fn remember(&mut self, source: &Object, copy: &Object) {
        self.sources.entry(source.file().id()).or_insert_with(|| source.file().clone());
        self.copies.insert((source.file().id(), source.address()), copy.address());
    }

    /// Links the copy of `source` at `place`, making it first if need be. What it holds may follow later.
    fn object(&mut self, source: &Object, place: Option<Place>, depth: usize) -> Result<Address> {
        if let Some(copy) =
            self.copy_of(source.file(), source.address()).map_or_else(|| self.merge(source), |copy| Ok(Some(copy)))?
        {
            let target = &Target::Hard(copy);
            place.map_or(Ok(()), |place| self.file.change_object(ObjectChange::AddLink { place, target }))?;
            return Ok(copy);
        }
        let remainder = Remainder::of(source)?;
        let copy = match source.kind() {
            ObjectKind::Group => {
                let mut spec = GroupSpec { object: remainder.spec, ..source.as_location().spec()? };
                self.hooks.group(&mut spec);
                self.file.create_object(ObjectChange::CreateGroup { place, spec: &spec })?
            }
            ObjectKind::Dataset => self.dataset(source, place, remainder.spec)?,
            ObjectKind::NamedType => self.named_type(source, place, &remainder.spec)?,
        };
        self.remember(source, &copy);
        self.unlinked.extend(place.is_none().then(|| copy.clone()));
        let pair = Pair::new(source, &copy, remainder);
        match source.kind() {
            ObjectKind::Group => self.enter(pair, depth)?,
            ObjectKind::Dataset => self.finish(pair, false)?,
            // Its attributes may use another named type, and so on without bound.
            ObjectKind::NamedType => self.waiting.push(Waiting::Attributes(pair)),
        }
        Ok(copy.address())
    }

    fn enter(&mut self, pair: Pair, depth: usize) -> Result<()> {
        let links =
            if self.options.shallow && depth > 0 { Vec::new() } else { pair.source.as_location().links_in_order()? };
        self.levels.push(Level { pair, links: links.into_iter(), depth, path_len: self.path.len() });
        Ok(())
    }

    /// Copies the attributes and the rest of the header, or puts that off if they need objects that may yet be copied.
    fn finish(&mut self, pair: Pair, is_due: bool) -> Result<()> {
        if pair.remainder.has_attributes && !self.options.without_attributes {
            let attributes = pair.source.attributes(Order::Creation).map_err(|error| pair.source.blame(error))?;
            if !is_due && attributes.iter().any(|attribute| attribute.datatype().has_references()) {
                self.waiting.push(Waiting::Attributes(pair));
                return Ok(());
            }
            let outcome = attributes.iter().try_for_each(|attribute| self.attribute(attribute, &pair.copy));
            outcome.map_err(|error| pair.source.blame(error))?;
        }
        pair.remainder.give_to(&pair.copy)
    }

    fn attribute(&mut self, attribute: &Attribute, owner: &Object) -> Result<()> {
        let spec = attribute.spec()?;
        let spec = AttributeSpec { datatype: self.type_spec(spec.datatype)?, ..spec };
        let mut elements = attribute.elements()?;
        self.redirect(attribute.owner().file(), elements.arena.references_mut())?;
        elements.with_memory(|value| owner.create_attribute(attribute.name(), &spec, Some(value))).map(drop)
    }
}

/// What the soft or external link `name` leads to, unless that is nowhere.
fn follow(group: &Object, name: &[u8]) -> Result<Option<Object>> {
    match group.open_with(name, &LinkAccess { external_writable: Some(false), ..LinkAccess::DEFAULT }) {
        Err(error) if error.is_dangling() => Ok(None),
        outcome => outcome.map(Some),
    }
}
