//! The HDF5 engine behind every face of Pentad.
//!
//! It works on run-time types and byte buffers. Most programs want the `pentad` crate instead.

#![warn(missing_docs)]

pub mod check;
mod confine;
mod copy;
mod dataset;
pub mod driver;
mod elements;
mod error;
mod file;
mod heap;
mod history;
mod index;
mod limits;
mod meta;
mod object;
mod operation;
mod options;
pub mod pool;
mod ranks;
mod scales;
mod space;
mod storage;
mod tiers;

pub use confine::expand_origin;
pub use copy::{CopyHooks, CopyOptions};
pub use dataset::{
    Allocated, CacheStats, Change as DatasetChange, ChecksumState, ChunkInfo, Dataset, DatasetAccess, DatasetCreation,
    DatasetSpec, Element, ExternalFile, FillSpec, LayoutSpec, Origin, Unverified, VirtualView, check_mapping,
    chunk_cache_budget, set_chunk_cache_budget,
};
pub use error::{Error, ErrorKind, Result};
pub use file::{Core, File, Recovered, Transaction, Version, recover};
pub use object::{
    Attribute, AttributeSpec, Change as ObjectChange, CreationOrder, ExtensionSize, FirstPaths, Flow, Group, GroupInfo,
    GroupSpec, GroupStatus, IndexSize, Link, LinkAccess, LinkHooks, LinkSpec, LinkStorage, NamedType, Object,
    ObjectInfo, ObjectKind, ObjectSpec, Order, Phases, Place, Remainder, SharedIndexSpec, Target, Times, TypeSpec,
    Usage, Visit, Visited,
};
pub use operation::{Operation, Outcome};
pub use options::{Access, Creation, IfExists};
pub use pentad_store::Recovery;
pub use ranks::{Communicator, Traffic};
pub use space::{Alignment, FreeSection, Kind};
pub use tiers::{BurstBuffer, Container, Context, Participant, Pending, Replica, Request};
