//! The metadata of files that were read and closed, since many programs open a file anew for each access.
//!
//! It is used again only if the time of the file's last change proves that there has been no other.

use std::any::Any;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use pentad_store::{Disk, Driver, Identity, Recovery, system};

use super::Core;
use crate::meta::Cache;

/// The memory for the nodes of all closed files.
const BUDGET: usize = 16 << 20;
const MOST_FILES: usize = 256;

/// Longer than a tick of the clock that file systems use: two changes within one may be given the same time.
const TICK: Duration = Duration::from_millis(25);

/// What shows whether a file has been changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    len: u64,
    modified: SystemTime,
    changed: Option<SystemTime>,
}

impl Stamp {
    pub fn of(driver: &dyn Driver) -> Option<Self> {
        let facts = driver.system_file()?.metadata().ok()?;
        Some(Self { len: facts.len(), modified: facts.modified().ok()?, changed: system::last_change(&facts) })
    }

    /// Whether the bytes may differ from those that `self` was taken of.
    pub fn is_outdated(self, driver: &dyn Driver) -> bool {
        Self::of(driver).is_none_or(|now| (now.len, now.modified) != (self.len, self.modified))
    }

    /// Whether any later change will give another stamp.
    fn is_settled(self) -> bool {
        self.changed.is_some_and(|changed| changed.elapsed().is_ok_and(|age| age > TICK))
    }
}

struct Closed {
    identity: Identity,
    stamp: Stamp,
    /// A file that was opened only once is unlikely to be opened again, and leaves none.
    nodes: Option<Box<Cache>>,
}

struct Files {
    /// The oldest first.
    closed: Vec<Closed>,
    cost: usize,
}

/// Nobody waits for it, since a forked child may find it held.
static FILES: Mutex<Files> = Mutex::new(Files { closed: Vec::new(), cost: 0 });

impl Files {
    fn take(&mut self, index: usize) -> Closed {
        let closed = self.closed.remove(index);
        self.cost -= closed.nodes.as_ref().map_or(0, |nodes| nodes.cost());
        closed
    }
}

/// An open file's claim to be remembered.
pub(super) struct Memory(Mutex<Option<Closed>>);

impl Core {
    /// Takes over what earlier readers of this file left, if it is still true.
    pub(super) fn recall(&mut self, identity: Option<Identity>) -> Option<Memory> {
        let (identity, stamp) = (identity?, self.stamp.filter(|stamp| stamp.is_settled())?);
        let (store, is_plain) = (&self.storage.store, (self.driver() as &dyn Any).is::<Disk>());
        if !is_plain || store.recovery() != Recovery::Clean || store.len() != stamp.len {
            return None;
        }
        let mut files = FILES.try_lock()?;
        let earlier = files.closed.iter().rposition(|it| it.identity == identity).map(|index| files.take(index));
        drop(files);
        let meta = self.meta.get_mut();
        let nodes = match earlier.filter(|earlier| earlier.stamp == stamp).map(|earlier| earlier.nodes) {
            None => None,
            Some(None) => system::has_own_times(self.storage.store.driver().system_file()?).then(Box::default),
            Some(Some(mut nodes)) => {
                meta.swap_nodes(&mut nodes);
                Some(nodes)
            }
        };

        Some(Memory(Some(Closed { identity, stamp, nodes }).into()))
    }

    /// Leaves the nodes to the next reader, as the file closes.
    pub(super) fn remember(&self) -> Option<()> {
        let mut closed = self.memory.as_ref()?.0.lock().take()?;
        closed.nodes.iter_mut().for_each(|nodes| self.meta.lock().swap_nodes(nodes));
        let mut files = FILES.try_lock()?;
        files.cost += closed.nodes.as_ref().map_or(0, |nodes| nodes.cost());
        files.closed.push(closed);
        while files.cost > BUDGET || files.closed.len() > MOST_FILES {
            files.take(0);
        }
        Some(())
    }
}
