//! Streaming findings: made on any thread, and delivered in order.

use std::sync::atomic::{AtomicU64, Ordering};

use bstr::BStr;
use pentad_engine::Error;
use pentad_format::{Dataspace, Datatype};

use crate::{Difference, Kind, Outcome, Totals};

/// A name that is being compared.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// The object's path from where the comparison began; empty for that place itself.
    pub path: &'a BStr,
    /// The name of one of its attributes, if that is meant.
    pub attribute: Option<&'a BStr>,
    /// What it is on each side that has it.
    pub kinds: [Option<Kind>; 2],
    /// The two arrays, once both are open.
    pub arrays: Option<[Array<'a>; 2]>,
    /// Whether [`Event::Listing`] came for it. This is set for [`Event::Compared`] alone.
    pub is_listed: bool,
}

/// The form of a dataset or an attribute.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a> {
    /// The type of its elements.
    pub datatype: &'a Datatype,
    /// Its shape.
    pub dataspace: &'a Dataspace,
}

/// One step of a comparison.
#[derive(Debug)]
pub enum Event<'a> {
    /// The subject's differences follow.
    Listing,
    /// One of them.
    Difference(&'a Difference),
    /// The subject is done.
    Compared(Outcome),
    /// The subject's attributes follow. These are their names, and which sides have them.
    Attributes(&'a [(&'a BStr, [bool; 2])]),
}

/// Turns events into batches of its own, such as text.
pub trait Listener: Sync {
    /// What a run of consecutive events becomes. One may be dropped, and its events heard again.
    type Batch: Default + Send;

    /// Adds an event to `batch`.
    fn hear(&self, subject: &Subject, event: Event, batch: &mut Self::Batch);

    /// Learns roughly how much of the work is done, from 0 to 1.
    fn progress(&self, _fraction: f64) {}
}

/// Ignores everything.
impl Listener for () {
    type Batch = ();

    fn hear(&self, _: &Subject, _: Event, (): &mut ()) {}
}

/// Why a subject was not finished.
pub(crate) enum Halt {
    /// It is too large to be compared beside others, and must wait for its turn.
    Deferred,
    /// It could not be read.
    Unreadable(Error),
    /// A batch could not be delivered, which ends the comparison.
    Undelivered(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Unreadable(error)
    }
}

/// Whether output can be delivered yet.
pub(crate) enum Turn<'a, B> {
    /// All before it has been, so it goes out as it is made.
    Now(&'a mut dyn FnMut(B) -> Result<(), Error>),
    /// It is held, and this is how many more differences all that is held may list.
    Later(&'a AtomicU64),
}

/// Where the events of one entry go.
pub(crate) struct Output<'a, L: Listener> {
    pub listener: &'a L,
    pub batch: L::Batch,
    pub totals: Totals,
    turn: Turn<'a, L::Batch>,
    is_listing: bool,
}

impl<'a, L: Listener> Output<'a, L> {
    pub fn new(listener: &'a L, turn: Turn<'a, L::Batch>) -> Self {
        Self { listener, batch: L::Batch::default(), totals: Totals::default(), turn, is_listing: false }
    }

    pub fn tell(&mut self, subject: &Subject, event: Event) {
        let is_listed = std::mem::replace(&mut self.is_listing, matches!(event, Event::Listing));
        if let Event::Compared(outcome) = &event {
            self.totals.count(outcome);
        }
        self.listener.hear(&Subject { is_listed, ..*subject }, event, &mut self.batch);
    }

    pub fn is_held(&self) -> bool {
        matches!(self.turn, Turn::Later(_))
    }

    /// Asks for room to list `count` differences.
    pub fn reserve(&self, count: u64) -> Result<(), Halt> {
        let Turn::Later(room) = self.turn else { return Ok(()) };
        let taken = room.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(count));
        taken.map(drop).map_err(|_| Halt::Deferred)
    }

    /// Delivers what has been told and then `batches`, if it is this output's turn.
    pub fn flush(&mut self, batches: impl IntoIterator<Item = L::Batch>) -> Result<(), Halt> {
        let Turn::Now(deliver) = &mut self.turn else { return Ok(()) };
        [std::mem::take(&mut self.batch)].into_iter().chain(batches).try_for_each(deliver).map_err(Halt::Undelivered)
    }
}
