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

enum Event {
    /// A renaming, or a deletion.
    Rename { object: Address, name: BString, new_name: Option<BString>, next: Renames },
    /// A transaction began. If it was rolled back, history goes on at `after` instead of `inside`.
    Fork { inside: Renames, after: OnceLock<Renames> },
    /// The transaction that this point lies in was rolled back.
    Abandoned,
}

/// The point at which a transaction began.
pub(in crate::object) struct Branch(Renames);

impl Renames {
    /// The history of a writable file. The default, for a read-only one, costs nothing to clone.
    pub fn begin() -> Self {
        Self(Some(Arc::default()))
    }

    /// Appends a renaming, or a deletion.
    pub fn record(&mut self, object: Address, name: &[u8], new_name: Option<&[u8]>) {
        if let Some(end) = self.0.take_if(|end| Arc::strong_count(end) > 1) {
            *self = Self::begin();
            let (name, new_name) = (name.into(), new_name.map(Into::into));
            end.0.get_or_init(|| Event::Rename { object, name, new_name, next: self.clone() });
        }
    }

    /// Appends the beginning of a transaction.
    pub fn branch(&mut self) -> Branch {
        let start = std::mem::replace(self, Self::begin());
        start.set(Event::Fork { inside: self.clone(), after: OnceLock::new() });
        Branch(start)
    }

    /// Goes back to `branch`. Attributes that were opened since then count as deleted.
    pub fn abandon(&mut self, Branch(start): Branch) {
        std::mem::replace(self, Self::begin()).set(Event::Abandoned);
        if let Some(Event::Fork { after, .. }) = start.event() {
            after.get_or_init(|| self.clone());
        }
    }

    fn set(&self, event: Event) {
        _ = self.0.as_ref().map(|point| point.0.set(event));
    }

    #[inline]
    fn event(&self) -> Option<&Event> {
        self.0.as_ref()?.0.get()
    }

    /// What the attribute that was then called `name` is called now, unless it has been deleted.
    #[inline]
    pub fn follow<'a>(&'a self, owner: Address, mut current: &'a [u8]) -> Option<&'a [u8]> {
        let mut point = self;
        while let Some(event) = point.event() {
            point = match event {
                Event::Rename { object, name, new_name, next } => {
                    if *object == owner && name == current {
                        current = new_name.as_ref()?;
                    }
                    next
                }
                Event::Fork { inside, after } => after.get().unwrap_or(inside),
                Event::Abandoned => return None,
            };
        }
        Some(current)
    }
}

impl Event {
    fn into_next(self) -> Option<Arc<Point>> {
        match self {
            Self::Rename { next, .. } => next.0,
            Self::Fork { inside, after } => after.into_inner().unwrap_or(inside).0,
            Self::Abandoned => None,
        }
    }
}

impl Drop for Point {
    /// In a loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut event = self.0.take();
        while let Some(mut point) = event.and_then(|event| Arc::into_inner(event.into_next()?)) {
            event = point.0.take();
        }
    }
}
