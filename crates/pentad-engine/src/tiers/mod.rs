//! Numbered transactions, read contexts and the burst buffer. `docs/tiers.md` describes the whole.
//!
//! A participant makes each change on a trial copy of its base version, and logs it as a step. Whoever finds a
//! transaction due replays its steps on the newest version, and the bytes that this writes are the next.

mod commit;
mod container;
mod context;
mod front;
mod participant;
mod pending;
mod recorder;
mod steps;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

pub use pentad_store::buffer::Request;
use pentad_store::buffer::{Buffer, DiskFolder, Folder};

pub use self::container::Container;
pub use self::context::{Context, Replica};
pub(crate) use self::front::{Front, drain, interpose};
pub use self::participant::Participant;
pub use self::pending::Pending;
pub(crate) use self::recorder::Recorder;
use crate::{File, Result};

/// Where a file's commits land before they reach the file.
#[derive(Clone, Debug, Default)]
pub enum BurstBuffer {
    /// In the folder that `PENTAD_BURST_BUFFER` names. Without that it is `Beside` for a [`Container`], else `Off`.
    #[default]
    FromEnvironment,
    /// Nowhere: they go straight to the file. For a [`Container`] it means `Beside`.
    Off,
    /// In a folder beside the file, whose name ends in `.buffer`.
    Beside,
    /// In a folder inside this one.
    In(PathBuf),
    /// In storage of the user's own, which serves this file alone.
    Custom(Arc<dyn Folder>),
}

impl BurstBuffer {
    /// The same, with the environment's choice filled in, unless there is no buffer.
    pub(crate) fn chosen(&self) -> Option<Self> {
        match self {
            Self::FromEnvironment => {
                env::var_os("PENTAD_BURST_BUFFER").filter(|root| !root.is_empty()).map(|root| Self::In(root.into()))
            }
            Self::Off => None,
            other => Some(other.clone()),
        }
    }

    /// Has `create` make the file at `path` anew, and discards the buffer of what it held.
    pub(crate) fn start_anew(&self, path: &Path, create: impl FnOnce() -> Result<File>) -> Result<File> {
        // A buffer that cannot be made must show before a file is emptied.
        if !matches!(self, Self::Custom(_)) && path.exists() {
            Buffer::try_out(&*self.folder(path)?)?;
        }
        let file = create()?;
        Buffer::discard(&*self.folder(path)?)?;
        Ok(file)
    }

    /// The folder for the file at `path`, which exists.
    pub(crate) fn folder(&self, path: &Path) -> io::Result<Arc<dyn Folder>> {
        Ok(match self.chosen() {
            Some(Self::Custom(folder)) => folder,
            Some(Self::In(root)) => Arc::new(DiskFolder::of(path, Some(&root))?),
            _ => Arc::new(DiskFolder::of(path, None)?),
        })
    }
}
