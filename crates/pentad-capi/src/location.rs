//! What the ids of files, objects and attributes have in common: an object, and how it was reached.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use pentad_engine::{Group, Object, ObjectKind, Target};
use smallvec::SmallVec;

use crate::attribute::OpenAttribute;
use crate::dataset::{self, OpenDataset};
use crate::fast_forward::OpenContainer;
use crate::file::{OpenFile, Opening};
use crate::group::OpenGroup;
use crate::prelude::*;
use crate::{datatype, plist};

const SHORT_PATH: usize = 48;

type Path = SmallVec<[u8; SHORT_PATH]>;

/// An open object, from which paths can start.
pub struct Location {
    object: Group,
    opening: Arc<Opening>,
    /// The path that led to it, or nothing. Links may have changed since.
    path: Path,
}

impl Clone for Location {
    #[inline]
    fn clone(&self) -> Self {
        Self { object: self.object.clone(), opening: self.opening.clone(), path: Path::from_slice(&self.path) }
    }
}

impl Deref for Location {
    type Target = Object;

    #[inline]
    fn deref(&self) -> &Object {
        &self.object
    }
}

/// For an object that was reached through no id.
impl From<Object> for Location {
    fn from(object: Object) -> Self {
        Self { opening: Opening::adopt(object.file(), None), object: object.into_location(), path: Path::new() }
    }
}

/// `path` from `base` as an absolute path with no `.` in it, or nothing if `base` is needed and unknown.
#[inline]
fn join(base: &[u8], path: &[u8]) -> Path {
    let (mut short, len) = ([b'/'; SHORT_PATH], base.len() + 1 + path.len());
    if base.len() > 1 && len <= SHORT_PATH && !matches!(path, b"" | b".") && !path.contains(&b'/') {
        short[..base.len()].copy_from_slice(base);
        short[base.len() + 1..len].copy_from_slice(path);
        return Path::from_buf_and_len(short, len);
    }
    let mut joined = match base {
        _ if path.starts_with(b"/") => Path::new(),
        b"" => return Path::new(),
        b"/" => Path::new(),
        _ => Path::from_slice(base),
    };
    for name in path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b".")) {
        joined.push(b'/');
        joined.extend_from_slice(name);
    }
    if joined.is_empty() {
        joined.push(b'/');
    }
    joined
}

/// Where links have moved lately. Without that, finding the name of a moved object takes a search of the file.
#[derive(Default)]
pub struct Moves(BTreeMap<Path, Path>);

impl Moves {
    const MOST: usize = 1 << 16;
    const LONGEST_CHAIN: usize = 16;

    /// What became of `path` in the move of its last link that has had one.
    fn follow(&self, path: &[u8]) -> Option<Path> {
        let mut ends = std::iter::once(path.len()).chain(path.rfind_iter("/"));
        ends.find_map(|end| Some(self.0.get(&path[..end])?.iter().chain(&path[end..]).copied().collect()))
    }
}

impl Location {
    pub fn root(opening: Arc<Opening>) -> Result<Self> {
        Ok(Self { object: opening.file.root()?, opening, path: Path::from_slice(b"/") })
    }

    /// It as the start of paths. Only absolute ones and `.` lead anywhere from an object that is no group.
    #[inline]
    pub fn group(&self) -> &Group {
        &self.object
    }

    /// The call of `H5Fopen` or the like through which it was reached.
    #[inline]
    pub fn opening(&self) -> &Arc<Opening> {
        &self.opening
    }

    /// What `path` leads to, under a link access list.
    #[inline]
    pub fn open(&self, path: &[u8], access: hid_t) -> Result<Self> {
        Ok(self.child(path, self.object.open_with(path, &plist::link_access(access)?)?))
    }

    /// `object`, which `path` led to.
    #[inline]
    pub fn child(&self, path: &[u8], object: Object) -> Self {
        let mut child = self.at(object);
        child.path = join(&self.path, path);
        // As in libhdf5, an object that lies past an external link has its path in its own file.
        if child.file() != self.file()
            && let Ok(Target::External { path, .. }) = self.object.link(path).map(|link| link.target)
        {
            child.path = join(b"/", &path);
        }
        child
    }

    /// `object`, which was reached from here by no path.
    #[inline]
    pub fn at(&self, object: Object) -> Self {
        let is_here = object.file() == self.file();
        let opening = if is_here { self.opening.clone() } else { Opening::adopt(object.file(), Some(&self.opening)) };
        Self { object: object.into_location(), opening, path: Path::new() }
    }

    /// The same object, as `object` shows it in another version or transaction of a container.
    pub fn moved_to(&self, object: Object) -> Self {
        Self { object: object.into_location(), opening: self.opening.clone(), path: self.path.clone() }
    }

    /// Itself, unless it shows a version of a container that has been let go. It then lies in the newest.
    #[inline]
    pub fn refreshed(self) -> Self {
        self.opening.container.get().and_then(|container| container.refresh(&self)).unwrap_or(self)
    }

    /// Whether both lie in one file, or in versions of one container.
    pub fn shares_file_with(&self, other: &Self) -> bool {
        let shows = |open: &Arc<OpenContainer>| open.container.shows(other.file());
        self.file() == other.file() || self.opening.container.get().is_some_and(shows)
    }

    /// The path that led to it if that still does, or else any that does.
    pub fn name(&self) -> Result<Option<BString>> {
        let guesses = std::iter::successors(Some(self.path.clone()), |path| self.opening.moves.lock().follow(path));
        let leads_here = |path: &Path| self.object.open(path).is_ok_and(|found| found == **self);
        if let Some(path) = guesses.take(Moves::LONGEST_CHAIN).find(leads_here) {
            return Ok(Some(path.as_bstr().into()));
        }
        let Some(path) = self.object.path()? else { return Ok(None) };
        let Some(mount_point) = self.file().mount_point()? else { return Ok(Some(path)) };
        Ok(self.at(mount_point.into()).name()?.map(|base| join(&base, &path[1..]).as_bstr().into()))
    }

    /// Records that the link at `path` from here has moved to `new_path` from `destination`.
    pub fn note_move(&self, path: &[u8], destination: &Self, new_path: &[u8]) {
        let moves = &mut self.opening.moves.lock().0;
        if moves.len() >= Moves::MOST {
            moves.clear();
        }
        moves.insert(join(&self.path, path), join(&destination.path, new_path));
    }

    /// Lets go. If nothing else keeps the file open, it closes, and a failure of that is reported.
    #[inline]
    pub fn close(self) -> Result<()> {
        drop(self.object);
        Arc::into_inner(self.opening).map_or(Ok(()), Opening::close)
    }
}

/// Lends `look` the location of an id, if it has one. It must not call the program.
#[inline]
pub fn view<T>(id: hid_t, look: impl FnOnce(&Location) -> T) -> Option<T> {
    Some(match id::kind(id) {
        H5I_FILE => look(&id::find::<OpenFile>(id)?.0),
        H5I_GROUP => look(&id::find::<OpenGroup>(id)?.0),
        H5I_DATASET => look(&id::find::<OpenDataset>(id)?.location),
        H5I_ATTR => look(&id::find::<OpenAttribute>(id)?.owner),
        H5I_DATATYPE => look(id::find::<datatype::Type>(id)?.location()?),
        _ => return None,
    })
}

/// The object that an id stands for: a file stands for its root, and an attribute for its owner.
#[inline]
#[track_caller]
pub fn get(id: hid_t) -> Result<Location> {
    match view(id, Location::clone) {
        Some(location) => Ok(location.refreshed()),
        None => Err(Error::bad_type("invalid location identifier")),
    }
}

/// The same, lent to `body`, which may call the program.
#[inline]
#[track_caller]
pub fn with<T>(id: hid_t, body: impl FnOnce(&Location) -> Result<T>) -> Result<T> {
    let (file, group, other);
    let is_plain = |location: &Location| location.opening.container.get().is_none();
    body(if let Some(open) = id::find::<OpenGroup>(id).filter(|open| is_plain(&open.0)) {
        group = open;
        &group.0
    } else if let Some(open) = id::find::<OpenFile>(id).filter(|open| is_plain(&open.0)) {
        file = open;
        &file.0
    } else {
        other = get(id)?;
        &other
    })
}

/// What `path` leads to from the object that `id` stands for.
#[inline]
pub fn find(id: hid_t, path: Text, access: hid_t) -> Result<Location> {
    match path.name()? {
        b"." => get(id),
        path => with(id, |start| start.open(path, access)),
    }
}

/// Gives an object of any kind an id.
pub fn id(location: Location) -> Result<hid_t> {
    match location.kind() {
        ObjectKind::Group => id::create(OpenGroup(location)),
        ObjectKind::Dataset => dataset::open(location, H5P_DEFAULT),
        ObjectKind::NamedType => {
            datatype::create(Object::clone(&location).into_named_type()?.datatype(), Some(location))
        }
    }
}

/// Gives a path to an object, and returns its length, which is zero if no path leads there.
#[api(H5E_ID, H5E_CANTGET, "can't retrieve object name")]
pub fn H5Iget_name(object: hid_t, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, &get(object)?.name()?.unwrap_or_default()))
}

/// Gives an id of the file that holds an object.
#[api(H5E_ID, H5E_CANTGET, "can't retrieve file ID")]
pub fn H5Iget_file_id(object: hid_t) -> Result<hid_t> {
    get(object)?.opening.id()
}
