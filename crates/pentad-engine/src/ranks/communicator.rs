//! What the engine needs of MPI.

use std::any::Any;
use std::fmt::Debug;
use std::io;
use std::path::Path;
use std::sync::Arc;

use pentad_store::{Disk, Driver, Mode};

/// One rank's end of a group of processes. All of them make the calls that exchange something, in the same order.
pub trait Communicator: Any + Debug + Send + Sync {
    /// This rank's number, from zero.
    fn rank(&self) -> usize;

    /// How many ranks there are.
    fn size(&self) -> usize;

    /// Another communicator of the same ranks, whose messages never mix with this one's.
    fn duplicate(&self) -> io::Result<Arc<dyn Communicator>>;

    /// Replaces each value by the greatest that any rank has in its place. No rank returns before all have called.
    fn max(&self, values: &mut [u64]) -> io::Result<()>;

    /// Replaces `bytes` by those of the rank `root`.
    fn broadcast(&self, root: usize, bytes: &mut Vec<u8>) -> io::Result<()>;

    /// Gives every rank's `bytes`, in the order of the ranks.
    fn gather(&self, bytes: &[u8]) -> io::Result<Vec<Vec<u8>>>;

    /// Sends each rank its entry of `outgoing`, and replaces each entry of `incoming` by what that rank sent.
    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> io::Result<()>;

    /// Opens the shared file on this rank alone. A driver that is [`shared`](pentad_store::Traits::shared) is synced
    /// at every flush, since other ranks may not see its writes before that.
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(Box::new(Disk::open(name, mode)?))
    }
}
