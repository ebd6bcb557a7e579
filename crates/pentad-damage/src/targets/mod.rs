//! The ways in which bytes from a stranger reach Pentad.

mod change;
pub(crate) mod filters;
mod read;

use pentad::Result;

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
    /// A chunk passes through filters, both ways.
    Filters,
}

impl Target {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Read, Self::Change, Self::Recover, Self::Filters];

    /// The name of its fuzzer, and of its folders.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Sound inputs to start from.
    pub fn seeds(self) -> Result<Vec<Vec<u8>>> {
        match self {
            Self::Read | Self::Change => seeds::files(),
            Self::Recover => seeds::crashed_files(),
            Self::Filters => seeds::chunks(),
        }
    }

    /// Gives Pentad `input`. An error says only that it did not get to the end.
    pub fn run(self, input: &[u8]) -> Result<()> {
        match self {
            Self::Read => read::thoroughly(&Disk::with(input).open()?),
            Self::Change => change::everything(&Disk::with(input)),
            Self::Recover => recover(&Disk::with(input)),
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
