//! How an open attribute learns that it has been renamed or deleted.
//!
//! The events form a chain. The file holds only its end, and a handle the end at the time that it was opened,
//! so an event is kept just as long as some handle may need it, and opening and closing need no bookkeeping.

use std::sync::{Arc, OnceLock};

use bstr::BString;
use pentad_format::Address;

/// A point in a file's history of attribute names.
#[derive(Clone, Default)]
pub(in crate::object) struct Renames(Option<Arc<Point>>);

#[derive(Default)]
struct Point(OnceLock<Event>);

struct Event {
    object: Address,
    name: BString,
    new_name: Option<BString>,
    next: Renames,
}

impl Renames {
    /// The history of a writable file. The default, for a read-only one, costs nothing to clone.
    pub fn begin() -> Self {
        Self(Some(Arc::default()))
    }

    /// Appends a renaming, or a deletion.
    pub fn record(&mut self, object: Address, name: &[u8], new_name: Option<&[u8]>) {
        if let Some(end) = self.0.take_if(|end| Arc::strong_count(end) > 1) {
            *self = Self::begin();
            end.0.get_or_init(|| Event {
                object,
                name: name.into(),
                new_name: new_name.map(Into::into),
                next: self.clone(),
            });
        }
    }

    /// What the attribute that was then called `name` is called now, unless it has been deleted.
    #[inline]
    pub fn follow<'a>(&'a self, object: Address, mut name: &'a [u8]) -> Option<&'a [u8]> {
        let mut point = self;
        while let Some(event) = point.0.as_ref().and_then(|point| point.0.get()) {
            if event.object == object && event.name == name {
                name = event.new_name.as_ref()?;
            }
            point = &event.next;
        }
        Some(name)
    }
}

impl Drop for Point {
    /// In a loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut event = self.0.take();
        while let Some(mut point) = event.and_then(|event| Arc::into_inner(event.next.0?)) {
            event = point.0.take();
        }
    }
}
