//! One file that the ranks of a parallel program share.

mod communicator;

pub use self::communicator::Communicator;
