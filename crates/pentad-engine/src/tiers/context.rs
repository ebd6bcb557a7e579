//! Read contexts: a pinned version, and moving its bytes between the tiers.

use std::sync::Arc;

use parking_lot::Mutex;
use pentad_array::Selection;
use pentad_store::buffer::{Buffer, Damage, Life, Pin, View};

use super::{Container, commit};
use crate::{Dataset, DatasetAccess, Error, ErrorKind, File, Flow, Object, ObjectKind, Order, Result};

/// Names a copy in the buffer of some of a dataset. Every process that has the container open can use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Replica(pub u64);

/// A version that stays readable until it is released, or this and all that was opened through it are dropped.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    container: Container,
    pin: Arc<Pin>,
    files: Mutex<Files>,
}

#[derive(Default)]
struct Files {
    plain: Option<File>,
    /// Through the replica that was used last.
    replicated: Option<(Replica, File)>,
}

impl Context {
    pub(super) fn new(container: &Container, pin: Pin) -> Self {
        Self(Arc::new(Shared { container: container.clone(), pin: Arc::new(pin), files: Mutex::default() }))
    }

    /// The version's number.
    pub fn version(&self) -> u64 {
        self.0.pin.version()
    }

    /// The container that it is a version of.
    pub fn container(&self) -> &Container {
        &self.0.container
    }

    fn buffer(&self) -> &Arc<Buffer> {
        &self.container().0.buffer
    }

    /// Runs `work` unless it has been released.
    fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.container().0.attempt(|| match self.0.pin.is_released() {
            true => Err(Error::invalid(format!("the read context of version {} has been released", self.version()))),
            false => work(),
        })
    }

    fn view(&self, replica: Option<Replica>) -> Result<View> {
        self.attempt(|| self.container().0.view(&self.0.pin, replica))
    }

    /// The version, as a read-only file.
    pub fn file(&self) -> Result<File> {
        self.attempt(|| match &mut self.0.files.lock().plain {
            Some(file) => Ok(file.clone()),
            vacant => Ok(vacant.insert(self.container().0.file_on(self.view(None)?, false)?).clone()),
        })
    }

    /// The same, but what `replica` holds is read from there. One that is gone, or of another version, is ignored.
    pub fn file_through(&self, replica: Replica) -> Result<File> {
        if self.attempt(|| Ok(self.buffer().replica_version(replica.0)?))? != Some(self.version()) {
            return self.file();
        }
        self.attempt(|| match &mut self.0.files.lock().replicated {
            Some((known, file)) if *known == replica => Ok(file.clone()),
            other => {
                Ok(other.insert((replica, self.container().0.file_on(self.view(Some(replica))?, false)?)).1.clone())
            }
        })
    }

    /// What `object`, which comes from any version or transaction of the container, is in this version.
    pub fn reach(&self, object: &Object, replica: Option<Replica>) -> Result<Object> {
        let file = replica.map_or_else(|| self.file(), |replica| self.file_through(replica))?;
        self.attempt(|| self.find(&file, object))
    }

    /// The same in `file`, which this context has given. That works after a release, while the version is kept.
    pub fn find(&self, file: &File, object: &Object) -> Result<Object> {
        self.container().0.check_reachable(object, self.version())?;
        match self.buffer().life(file.user_block().saturating_add(object.address())) {
            Life::Between(birth, death) if (birth..death).contains(&self.version()) => file.object_at(object.address()),
            _ => Err(Error::invalid(format!("the object does not exist in version {}", self.version()))),
        }
    }

    fn own(&self, dataset: &Dataset) -> Result<Dataset> {
        self.reach(dataset, None)?.into_dataset(dataset.access())
    }

    /// Moves the version into the file, in one durable commit, unless the file has a later one.
    /// Older versions that nobody has pinned are dropped.
    pub fn persist(&self) -> Result<()> {
        let persist = || Ok(self.buffer().persist(Some(self.version()), true)?);
        self.view(None).and_then(|_| self.attempt(persist)).map_err(|error| self.blame_damage(error))
    }

    /// Names the dataset whose bytes `error` says are damaged.
    fn blame_damage(&self, error: Error) -> Error {
        let ErrorKind::Io(cause) = error.kind() else { return error };
        let Some(Damage(bytes)) = cause.get_ref().and_then(|cause| cause.downcast_ref()) else { return error };
        let mut path = None;
        // The damage may hide its owner.
        _ = self.file().and_then(|file| {
            file.root()?.visit(Order::Native, &mut |visit| {
                let Some(found) = visit.object.filter(|it| it.kind == ObjectKind::Dataset) else {
                    return Ok(Flow::Continue);
                };
                let ranges =
                    found.open()?.into_unmeasured_dataset(&DatasetAccess::DEFAULT)?.stored_ranges(&Selection::All)?;
                let is_hit = ranges.iter().any(|range| range.start < bytes.end && bytes.start < range.end);
                path = is_hit.then(|| [&b"/"[..], visit.path].concat());
                Ok(if is_hit { Flow::Stop } else { Flow::Continue })
            })
        });
        if let Some(path) = path { error.in_object(&path) } else { error }
    }

    /// Keeps the version in the file under `name`. That persists the newest version too.
    pub fn name(&self, name: &str) -> Result<()> {
        let older = self.file()?;
        self.attempt(|| {
            let head = commit::revise(&self.container().0, |file, version| match version == self.version() {
                true => file.name_version(name),
                false => file.name_image(name, &older),
            })?;
            Ok(self.buffer().persist(Some(head), true)?)
        })
    }

    /// Frees what the buffer holds of the dataset's elements in this version. They are then read from the file, so
    /// it is an error if they have not been persisted.
    pub fn evict(&self, dataset: &Dataset) -> Result<()> {
        let (dataset, key) = (self.own(dataset)?, self.view(None)?.key());
        let evicted = dataset.stored_ranges(&Selection::All).and_then(|it| Ok(self.buffer().evict(key, &it)?));
        evicted.map_err(|error| dataset.blame(error))
    }

    /// Copies into the buffer the stored bytes that hold the selected elements. The replica lasts until it is
    /// evicted, or the version is dropped.
    pub fn prefetch(&self, dataset: &Dataset, selection: &Selection) -> Result<Replica> {
        let (dataset, view) = (self.own(dataset)?, self.view(None)?);
        let copy = |ranges: Vec<_>| Ok(Replica(self.buffer().prefetch(&view, &ranges, !dataset.has_sums())?));
        dataset.stored_ranges(selection).and_then(copy).map_err(|error| dataset.blame(error))
    }

    /// Lets the version go. What was opened through it works for as long as the buffer keeps it all the same.
    pub fn release(&self) -> Result<()> {
        let files = std::mem::take(&mut *self.0.files.lock());
        drop(files);
        self.container().0.attempt(|| Ok(self.0.pin.release()?))
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "<version {} of {:?}>", self.version(), self.container().name())
    }
}
