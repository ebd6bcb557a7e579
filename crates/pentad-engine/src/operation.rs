//! Changes as values. Every change to a file is one of these, and passes through [`File::apply`].

use crate::{Attribute, Dataset, File, Object, Result, dataset, object};

/// One change to a file. It is applied whole, and a commit never holds part of one.
pub enum Operation<'a> {
    /// A change to links, attributes or an object's header.
    Object(object::Change<'a>),
    /// A change to a dataset's shape or elements.
    Dataset(dataset::Change<'a>),
    /// New bytes in the user block, from this offset on.
    UserBlock(u64, &'a [u8]),
}

/// What an [`Operation`] gives back.
pub enum Outcome {
    /// Nothing.
    Done,
    /// The object that it made.
    Object(Object),
    /// The attribute that it made.
    Attribute(Attribute),
    /// The dataset that it made.
    Dataset(Dataset),
    /// The length that an axis had before it grew.
    Length(u64),
}

impl File {
    /// Makes several changes with no commit between them. Those that succeed stay, whatever follows.
    #[inline]
    pub fn together<T>(&self, changes: impl FnOnce() -> Result<T>) -> Result<T> {
        self.change(changes)
    }

    /// Makes a change. Operations run side by side; a commit waits for those under way.
    pub fn apply(&self, operation: Operation) -> Result<Outcome> {
        // Dropping a handle must not wait for another thread's transaction.
        if let Operation::Object(change @ object::Change::DeleteOrphan { .. }) = operation {
            return self.change_at_once(|| object::apply(self, change));
        }
        self.change(|| match (self.ranks(), self.recorder()) {
            (Some(ranks), _) => ranks.mirror(operation, |operation| self.carry_out(operation)),
            (None, Some(recorder)) => recorder.record(self, operation),
            (None, None) => self.carry_out(operation),
        })
    }

    /// The caller shares the gate.
    #[inline]
    pub(crate) fn carry_out(&self, operation: Operation) -> Result<Outcome> {
        match operation {
            Operation::Object(change) => object::apply(self, change),
            Operation::Dataset(change) => dataset::apply(self, change),
            Operation::UserBlock(offset, bytes) => self.store_user_block(offset, bytes).map(|()| Outcome::Done),
        }
    }
}
