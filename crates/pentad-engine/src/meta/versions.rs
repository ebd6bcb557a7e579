//! Moving the metadata to another version of the file: back to a savepoint, or on to what a SWMR writer has written.

use foldhash::HashSet;
use pentad_format::Address;
use pentad_format::superblock::Superblock;

use super::Meta;
use crate::Result;
use crate::object::ObjectsMark;
use crate::space::Space;

/// What a commit left in memory, and the file does not say.
pub(crate) struct Savepoint {
    /// The store's epoch that follows the commit.
    pub epoch: u64,
    superblock: Superblock,
    space: Space,
    objects: ObjectsMark,
}

impl Meta {
    /// Marks the state of the commit that has just been made.
    pub fn savepoint(&mut self) -> Result<Savepoint> {
        // Until it is read, free space counts as allocated.
        self.read_ledger()?;
        self.storage.store.savepoint()?;
        let (epoch, objects) = (self.storage.store.epoch(), self.objects.mark());
        Ok(Savepoint { epoch, superblock: self.superblock.clone(), space: self.space.clone(), objects })
    }

    /// Undoes all that has changed since `savepoint`.
    pub fn revert(&mut self, Savepoint { epoch, superblock, space, objects }: Savepoint) -> Result<()> {
        self.forget_all();
        (self.superblock, self.space) = (superblock, space);
        let existed = |address| self.space.is_allocated(&(address..address + 1));
        self.objects.revert(objects, existed);
        self.storage.store.rollback()?;
        self.space_committed();
        self.revert_history(epoch)
    }

    /// Forgets all that was read, since someone else has written to the file.
    pub fn refresh(&mut self) -> Result<()> {
        self.forget_all();
        self.storage.store.refresh()?;
        self.space.follow(self.storage.store.len().saturating_sub(self.storage.base));
        Ok(())
    }

    fn forget_all(&mut self) {
        self.note_change();
        (self.cache, self.global_heap, self.fractal_heaps) = Default::default();
        self.objects.forget_listings();
    }

    /// From here on, readers in other processes follow each write.
    pub fn start_publishing(&mut self) {
        self.space.stop_reuse();
        self.unpublished = Some(HashSet::default());
    }

    /// Whether there may be such readers.
    #[inline]
    pub fn has_readers(&self) -> bool {
        self.unpublished.is_some()
    }

    /// Whether such a reader may know the node at `address`.
    #[inline]
    pub fn is_published(&self, address: Address) -> bool {
        self.unpublished.as_ref().is_some_and(|unpublished| !unpublished.contains(&address))
    }
}
