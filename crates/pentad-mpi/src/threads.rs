//! Threads that stand in for ranks.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, thread};

use parking_lot::{Condvar, Mutex};

use crate::Communicator;

/// A rank that is a thread of this process. It lets a parallel program be tested without MPI.
#[derive(Clone, Debug)]
pub struct Threads {
    rank: usize,
    table: Arc<Table>,
}

/// Where the threads leave things for each other.
#[derive(Debug)]
struct Table {
    room: Arc<Room>,
    /// How often a thread has come here to wait.
    arrivals: AtomicUsize,
    places: Vec<Mutex<Vec<Vec<u8>>>>,
    duplicate: Mutex<Option<Arc<Table>>>,
}

/// What all the tables of one run share.
#[derive(Debug, Default)]
struct Room {
    has_ended: Mutex<bool>,
    changed: Condvar,
}

/// Tells the others when a rank has returned or panicked, so that they do not wait for it.
struct Presence<'a>(&'a Room);

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        *self.0.has_ended.lock() = true;
        self.0.changed.notify_all();
    }
}

impl Table {
    fn new(size: usize, room: Arc<Room>) -> Arc<Self> {
        let places = (0..size).map(|_| Mutex::default()).collect();
        Arc::new(Self { room, arrivals: 0.into(), places, duplicate: Mutex::default() })
    }

    fn wait(&self) -> io::Result<()> {
        let (mut has_ended, ended) = (self.room.has_ended.lock(), || Err(io::Error::other("another rank has ended")));
        if *has_ended {
            return ended();
        }
        let all = (self.arrivals.fetch_add(1, Relaxed) + 1).next_multiple_of(self.places.len());
        let is_complete = || self.arrivals.load(Relaxed) >= all;
        if is_complete() {
            self.room.changed.notify_all();
        }
        self.room.changed.wait_while(&mut has_ended, |has_ended| !*has_ended && !is_complete());
        if is_complete() { Ok(()) } else { ended() }
    }
}

impl Threads {
    /// Runs `program` on `size` ranks, and gives what each returned.
    pub fn run<T: Send>(size: usize, program: impl Fn(Self) -> T + Sync) -> Vec<T> {
        let table = Table::new(size, Arc::default());
        let rank = &|rank| {
            let _presence = Presence(&table.room);
            program(Self { rank, table: table.clone() })
        };
        thread::scope(|scope| {
            let ranks: Vec<_> = (0..size).map(|number| scope.spawn(move || rank(number))).collect();
            ranks.into_iter().map(|rank| rank.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    /// Leaves `own` on the table, and takes item `wanted` of what each rank left.
    fn swap(&self, own: Vec<Vec<u8>>, wanted: usize) -> io::Result<Vec<Vec<u8>>> {
        *self.table.places[self.rank].lock() = own;
        self.table.wait()?;
        let taken = self.table.places.iter().map(|place| place.lock()[wanted].clone()).collect();
        self.table.wait().map(|()| taken)
    }
}

impl Communicator for Threads {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.table.places.len()
    }

    fn duplicate(&self) -> io::Result<Arc<dyn Communicator>> {
        self.table.wait()?;
        if self.rank == 0 {
            *self.table.duplicate.lock() = Some(Table::new(self.size(), self.table.room.clone()));
        }
        self.table.wait()?;
        let table = self.table.duplicate.lock().clone().expect("one thread has made it");
        Ok(Arc::new(Self { rank: self.rank, table }))
    }

    fn max(&self, values: &mut [u64]) -> io::Result<()> {
        let own: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        for theirs in self.gather(&own)? {
            let theirs = theirs.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
            values.iter_mut().zip(theirs).for_each(|(value, theirs)| *value = theirs.max(*value));
        }
        Ok(())
    }

    fn broadcast(&self, root: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
        *bytes = self.gather(if root == self.rank { bytes } else { &[] })?.swap_remove(root);
        Ok(())
    }

    fn gather(&self, bytes: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.swap(vec![bytes.to_vec()], 0)
    }

    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> io::Result<()> {
        incoming.swap_with_slice(&mut self.swap(outgoing.to_vec(), self.rank)?);
        Ok(())
    }
}
