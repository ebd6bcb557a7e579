//! Running a call under an event set, or under none.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::thread;

use super::{Backlog, Event, EventSet, find};
use crate::prelude::*;

pub(super) type Job = Box<dyn FnOnce() + Send>;

static HAS_FOREIGN_CODE: AtomicBool = AtomicBool::new(false);

/// Notes that the program has brought a filter or a conversion, which must run on the thread that calls.
pub fn note_foreign_code() {
    HAS_FOREIGN_CODE.store(true, Relaxed);
}

/// Whether filtering and converting may happen on a set's thread.
pub fn may_convert_later() -> bool {
    !HAS_FOREIGN_CODE.load(Relaxed)
}

/// A call that has been given a set, which then holds an event for it.
pub struct Call<'a> {
    name: &'static CStr,
    set: Option<(hid_t, id::Ref<EventSet>)>,
    after: [Option<&'a Backlog>; 2],
}

impl<'a> Call<'a> {
    pub fn new(name: &'static CStr, set: hid_t) -> Result<Self> {
        Ok(Self { name, set: find(set)?.map(|found| (set, found)), after: [None; 2] })
    }

    /// Has it wait for this work too, whichever sets that is in.
    pub fn after(self, backlog: &'a Backlog) -> Self {
        Self { after: [Some(backlog), self.after[0]], ..self }
    }

    pub fn has_set(&self) -> bool {
        self.set.is_some()
    }

    /// Runs `work` on this thread, after the set's earlier events. Its failure is both the call's and the event's.
    pub fn now<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.set.iter().for_each(|(_, set)| set.queued.wait());
        self.after.iter().flatten().for_each(|backlog| backlog.wait());
        self.at_once(work)
    }

    /// The same with no wait, for work whose order cannot show.
    pub fn at_once<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some((id, set)) = &self.set else { return work() };
        let event = set.insert(self.name, *id, |_, _| Ok(()))?;
        set.announce(&event);
        event.run(|go_ahead| go_ahead.and_then(|()| work()))
    }

    /// Queues `work` for the set's thread, and in the `backlogs`. It is given an error if it has been cancelled.
    pub fn later(
        self,
        backlogs: &[&Backlog],
        work: impl FnOnce(Result<()>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let Some((id, set)) = &self.set else { return self.now(|| work(Ok(()))) };
        let after = self.after.map(|backlog| backlog.map(Backlog::snapshot));
        let event = set.insert(self.name, *id, |state, event| {
            let own = event.clone();
            state.send(Box::new(move || {
                after.iter().flatten().for_each(Backlog::wait);
                _ = own.run(work);
            }))?;
            backlogs.iter().chain([&&set.queued]).for_each(|backlog| backlog.add(event));
            Ok(())
        })?;
        set.announce(&event);
        Ok(())
    }
}

impl EventSet {
    fn insert(
        &self,
        name: &'static CStr,
        id: hid_t,
        queue: impl FnOnce(&mut super::State, &Arc<Event>) -> Result<()>,
    ) -> Result<Arc<Event>> {
        let mut state = self.state.lock();
        let event = Event::new(name, id, state.counter);
        queue(&mut state, &event)?;
        state.counter += 1;
        state.events.push_back(event.clone());
        Ok(event)
    }

    fn announce(&self, event: &Event) {
        let (callback, context) = self.state.lock().on_insert;
        // The operation cannot be taken back.
        callback.inspect(|callback| _ = callback(&event.info(), context.get()));
    }
}

impl super::State {
    fn send(&mut self, job: Job) -> Result<()> {
        let process = std::process::id();
        if self.worker.is_none() {
            let (sender, jobs) = channel::<Job>();
            thread::Builder::new().name("pentad-events".into()).spawn(move || jobs.iter().for_each(|job| job()))?;
            self.worker = Some((process, sender));
        }
        let sent = self.worker.as_ref().filter(|worker| worker.0 == process).and_then(|worker| worker.1.send(job).ok());
        sent.ok_or_else(|| Error::bad_value("the event set belongs to the parent of this process"))
    }
}
