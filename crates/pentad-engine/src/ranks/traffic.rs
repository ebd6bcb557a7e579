//! Counting what a rank sends and writes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// What one rank has sent and written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// The reductions, broadcasts, gatherings and exchanges that it has taken part in.
    pub collectives: u64,
    /// The messages that it has sent to single ranks in those exchanges.
    pub messages: u64,
    /// The bytes that it has handed to the communicator for other ranks.
    pub bytes_sent: u64,
    /// The bytes of other ranks that it has had from the communicator.
    pub bytes_received: u64,
    /// The runs of metadata, and of the journal, that it has written.
    pub metadata_writes: u64,
    /// The runs of elements that it has written.
    pub element_writes: u64,
}

#[derive(Default)]
pub(crate) struct Counters {
    collectives: AtomicU64,
    messages: AtomicU64,
    bytes_sent: AtomicU64,
    bytes_received: AtomicU64,
    pub metadata_writes: AtomicU64,
    pub element_writes: AtomicU64,
}

impl Counters {
    pub fn note_collective(&self, messages: usize, sent: usize, received: usize) {
        self.collectives.fetch_add(1, Relaxed);
        self.messages.fetch_add(messages as u64, Relaxed);
        self.bytes_sent.fetch_add(sent as u64, Relaxed);
        self.bytes_received.fetch_add(received as u64, Relaxed);
    }

    pub fn read(&self) -> Traffic {
        Traffic {
            collectives: self.collectives.load(Relaxed),
            messages: self.messages.load(Relaxed),
            bytes_sent: self.bytes_sent.load(Relaxed),
            bytes_received: self.bytes_received.load(Relaxed),
            metadata_writes: self.metadata_writes.load(Relaxed),
            element_writes: self.element_writes.load(Relaxed),
        }
    }
}
