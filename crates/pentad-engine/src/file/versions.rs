//! Named versions: naming, listing, opening and dropping them.

use std::any::Any;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use pentad_store::{Options, Store};

use super::commit::Occasion;
use super::{File, driver};
use crate::history::{self, Image};
use crate::{Error, Result};

/// A named state of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version {
    /// Its name.
    pub name: String,
    /// When it was named, to the second.
    pub time: SystemTime,
}

impl File {
    /// Flushes, and keeps the result in the file under `name`.
    pub fn name_version(&self, name: &str) -> Result<()> {
        self.change_history("no version can be named", || {
            let checksums = self.view(|meta| history::checksums(meta, name))?;
            self.edit(|meta| history::add(meta, checksums))
        })
    }

    /// Flushes, and keeps under `name` what `older` shows: an earlier state of this file, which does not change.
    pub(crate) fn name_image(&self, name: &str, older: &Self) -> Result<()> {
        self.change_history("no version can be named", || {
            let present = self.view(|meta| history::checksums(meta, name))?;
            let earlier = older.view(|meta| history::Earlier::read(meta, &present))?;
            self.edit(|meta| history::add_earlier(meta, present, earlier))
        })
    }

    /// Flushes, and frees the space that only this version needs. Files that are open on it go on working.
    pub fn drop_version(&self, name: &str) -> Result<()> {
        self.change_history("no version can be dropped", || self.edit(|meta| history::remove(meta, name)))
    }

    fn change_history(&self, consequence: &str, change: impl FnOnce() -> Result<()>) -> Result<()> {
        self.check_writable()?;
        let mut committed = self.between_transactions(consequence)?;
        if self.is_swmr() {
            return Err(Error::unsupported("a named version of a file in SWMR mode").in_file(self.name()));
        }
        if self.ranks().is_some() {
            return Err(Error::unsupported("a named version of a file that ranks share").in_file(self.name()));
        }
        self.commit(&mut committed, Occasion::Flush)?;
        change()?;
        self.commit(&mut committed, Occasion::Flush)
    }

    /// The named versions, oldest first.
    pub fn versions(&self) -> Result<Vec<Version>> {
        let time = |seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds));
        self.view(|meta| {
            let all = meta.history()?.into_iter().flat_map(|history| &history.versions);
            Ok(all
                .map(|it| Version { name: it.name.clone(), time: time(it.time).unwrap_or(SystemTime::UNIX_EPOCH) })
                .collect())
        })
    }

    /// A read-only file that shows a named version. It keeps this one open.
    pub fn open_version(&self, name: &str) -> Result<Self> {
        let holder = self.snapshot()?;
        let image = holder.view(|meta| Image::new(meta, name))?;
        holder.show(Store::open(Box::new(image), &Options::default()).map_err(Error::from), driver::load)
    }

    /// Whether both files are named versions whose checksums show the same bytes at these offsets. Nothing is read.
    pub fn shares_bytes_with(&self, other: &Self, offsets: Range<u64>) -> bool {
        self.as_image().zip(other.as_image()).is_some_and(|(first, second)| first.agrees_with(second, offsets))
    }

    /// Whether this file shows a named version of another.
    pub fn is_version(&self) -> bool {
        self.as_image().is_some()
    }

    fn as_image(&self) -> Option<&Image> {
        (self.driver() as &dyn Any).downcast_ref()
    }
}
