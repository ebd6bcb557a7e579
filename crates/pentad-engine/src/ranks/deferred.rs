//! The independent writes that a rank cannot make alone, and keeps until the ranks next meet over them.

use std::collections::BTreeMap;
use std::time::SystemTime;

use parking_lot::Mutex;
use pentad_format::{Address, Dims};

/// For each block of a dataset, the pieces that were written, packed as they are sent.
pub(crate) type Pieces = BTreeMap<Dims, Vec<u8>>;

#[derive(Default)]
pub(crate) struct Deferred(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    datasets: BTreeMap<Address, Pieces>,
    stamp: u64,
}

impl Deferred {
    pub fn is_empty(&self) -> bool {
        self.0.lock().datasets.is_empty()
    }

    pub fn has(&self, dataset: Address) -> bool {
        self.0.lock().datasets.contains_key(&dataset)
    }

    pub fn datasets(&self) -> Vec<Address> {
        self.0.lock().datasets.keys().copied().collect()
    }

    pub fn take(&self, dataset: Address) -> Pieces {
        self.0.lock().datasets.remove(&dataset).unwrap_or_default()
    }

    /// A copy of the pieces of one block, if it has any.
    pub fn of_block(&self, dataset: Address, coords: &[u64]) -> Option<Vec<u8>> {
        self.0.lock().datasets.get(&dataset)?.get(coords).cloned()
    }

    /// Lets `add` append to the pieces of a block. It is given the time, by which overlapping pieces are ordered.
    pub fn add<T>(&self, dataset: Address, coords: &[u64], add: impl FnOnce(&mut Vec<u8>, u64) -> T) -> T {
        let Kept { datasets, stamp } = &mut *self.0.lock();
        *stamp = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64).max(*stamp + 1);
        add(datasets.entry(dataset).or_default().entry(coords.into()).or_default(), *stamp)
    }
}
