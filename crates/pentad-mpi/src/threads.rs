//! Threads that stand in for ranks.

use std::sync::{Arc, Barrier};
use std::{io, thread};

use parking_lot::Mutex;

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
    barrier: Barrier,
    places: Vec<Mutex<Vec<Vec<u8>>>>,
    duplicate: Mutex<Option<Arc<Table>>>,
}

impl Table {
    fn new(size: usize) -> Arc<Self> {
        let places = (0..size).map(|_| Mutex::default()).collect();
        Arc::new(Self { barrier: Barrier::new(size), places, duplicate: Mutex::default() })
    }
}

impl Threads {
    /// Runs `program` on `size` ranks, and gives what each returned.
    pub fn run<T: Send>(size: usize, program: impl Fn(Self) -> T + Sync) -> Vec<T> {
        let (table, program) = (&Table::new(size), &program);
        thread::scope(|scope| {
            let start = |rank| scope.spawn(move || program(Self { rank, table: table.clone() }));
            let ranks: Vec<_> = (0..size).map(start).collect();
            ranks.into_iter().map(|rank| rank.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    /// Leaves `own` on the table, and takes item `wanted` of what each rank left.
    fn swap(&self, own: Vec<Vec<u8>>, wanted: usize) -> Vec<Vec<u8>> {
        *self.table.places[self.rank].lock() = own;
        self.table.barrier.wait();
        let taken = self.table.places.iter().map(|place| place.lock()[wanted].clone()).collect();
        self.table.barrier.wait();
        taken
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
        if self.table.barrier.wait().is_leader() {
            *self.table.duplicate.lock() = Some(Table::new(self.size()));
        }
        self.table.barrier.wait();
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
        Ok(self.swap(vec![bytes.to_vec()], 0))
    }

    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> io::Result<()> {
        incoming.swap_with_slice(&mut self.swap(outgoing.to_vec(), self.rank));
        Ok(())
    }
}
