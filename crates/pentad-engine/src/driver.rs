//! Where a file's bytes live: the choice among the drivers, and the trait for writing one.

pub use pentad_store::spec::*;
pub use pentad_store::{Disk, Driver, DriverInfo, Identity, Lock, Locked, Memory, Mode, Traits};
