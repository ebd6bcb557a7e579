//! The ways in which bytes from a stranger reach Pentad.

mod change;
pub(crate) mod filters;
mod read;

use std::sync::Arc;

use pentad::Result;
use pentad::tiers::Request;

use crate::folder::Buffered;
use crate::{Disk, seeds};

/// What is done with an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A file is checked, read, copied and compared, with its named versions.
    Read,
    /// A file is changed in every way, and read again.
    Change,
    /// A dead writer's file is read, recovered and changed.
    Recover,
    /// The burst buffer that a dead writer has left is read, added to and persisted.
    Logs,
    /// A chunk passes through filters, both ways.
    Filters,
}

impl Target {
    /// All of them.
    pub const ALL: [Self; 5] = [Self::Read, Self::Change, Self::Recover, Self::Logs, Self::Filters];

    /// The name of its fuzzer, and of its folders.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Sound inputs to start from.
    pub fn seeds(self) -> Result<Vec<Vec<u8>>> {
        match self {
            Self::Read | Self::Change => seeds::files(),
            Self::Recover => seeds::crashed_files(),
            Self::Logs => seeds::buffers(),
            Self::Filters => seeds::chunks(),
        }
    }

    /// Gives Pentad `input`. An error says only that it did not get to the end.
    pub fn run(self, input: &[u8]) -> Result<()> {
        match self {
            Self::Read => read::thoroughly(&Disk::with(input).open()?),
            Self::Change => change::everything(&Disk::with(input)),
            Self::Recover => recover(&Disk::with(input)),
            Self::Logs => resume(&Buffered::unpack(input)),
            Self::Filters => filters::both_ways(input),
        }
    }
}

fn recover(disk: &Disk) -> Result<()> {
    _ = disk.open().and_then(|file| file.check());
    let Ok(file) = disk.open_rw() else { return disk.options().recover(Disk::PATH, true).map(drop) };
    file.set_attr("recovered", &1)?;
    file.close()
}

fn resume(buffered: &Arc<Buffered>) -> Result<()> {
    if let Ok(reader) = buffered.options().open_container(Disk::PATH) {
        for &version in reader.versions().iter().flatten() {
            _ = reader.acquire(Request::Exact(version)).and_then(|context| context.check());
        }
    }
    let container = buffered.options().open_container_rw(Disk::PATH)?;
    let (oldest, last) = (container.acquire(Request::Next(0))?, container.acquire(Request::Last)?);
    let added = container.start(&last, last.version().saturating_add(1)).and_then(|next| {
        next.create_group("resumed")?;
        next.finish()
    });
    let moved = last.persist().and(container.evict_persisted()).and(oldest.check());
    container.close().and(added).and(moved).map(drop)
}
