//! Numbered transactions (H5TR).

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pentad_engine::Participant;

use super::container::{self, OpenContainer};
use super::context::{self, ReadContext};
use super::handles::{self, Datasets};
use super::properties::options;
use crate::event_set::{Backlog, Call, may_convert_later};
use crate::plist::Kind;
use crate::prelude::*;

/// This process's part in a transaction. Unless that has been finished, the transaction is aborted when it goes.
pub struct Transaction {
    pub participant: Participant,
    home: Arc<OpenContainer>,
    base: u64,
    /// The queued work that makes its base.
    pub origin: Backlog,
    /// Its own queued work, which takes effect in the order of the calls whatever their stacks.
    backlog: Backlog,
    pub datasets: Datasets,
    /// Whether the program has asked to finish or abort it.
    is_ending: AtomicBool,
}

id::handle!(Arc<Transaction>, H5I_TR, "a transaction");

pub fn get(transaction: hid_t) -> Result<Arc<Transaction>> {
    Ok(id::get::<Arc<Transaction>>(transaction)?.clone())
}

impl Transaction {
    /// Runs `work` in its turn: in the background, if the call has a stack and that `is_safe`.
    fn perform(
        self: &Arc<Self>,
        call: Call,
        is_safe: bool,
        work: impl FnOnce(&Self, Result<()>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (own, call) = (self.clone(), call.after(&self.origin).after(&self.backlog));
        match is_safe {
            true => call.later(&[&self.backlog, &self.home.backlog], move |go_ahead| work(&own, go_ahead)),
            false => call.now(|| work(self, Ok(()))),
        }
    }

    /// The program may have queued the finish by the time that it hears of a failure, so that must not commit the rest.
    fn abort_on<T>(&self, has_stack: bool, outcome: Result<T>) -> Result<T> {
        if let Some(error) = outcome.as_ref().err().filter(|_| has_stack) {
            // If this fails too, the part is never finished.
            _ = self.home.container.abort_because(self.participant.number(), &error.to_string());
            _ = self.participant.abort();
        }
        outcome
    }

    /// Makes a change on this thread.
    pub fn change_now<T>(&self, call: Call, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let has_stack = call.has_set();
        call.after(&self.origin).after(&self.backlog).now(|| self.abort_on(has_stack, change()))
    }

    /// Makes a change, in the background if the call has a stack.
    pub fn change_later(
        self: &Arc<Self>,
        call: Call,
        change: impl FnOnce(&Participant) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let has_stack = call.has_set();
        self.perform(call, true, move |it, go| it.abort_on(has_stack, go.and_then(|()| change(&it.participant))))
    }

    /// Ends the part through `end`, which may commit transactions.
    fn end(self: &Arc<Self>, call: Call, end: fn(&Participant) -> pentad_engine::Result<()>) -> Result<()> {
        self.is_ending.store(true, Relaxed);
        self.perform(call, may_convert_later(), move |it, go_ahead| {
            it.datasets.clear();
            it.abort_on(true, go_ahead).and_then(|()| Ok(end(&it.participant)?))
        })
    }
}

/// Has the ordinary `call` make its change in a transaction, on ids that stand for `ids` there.
pub fn change<T, const N: usize>(
    name: &'static CStr,
    (transaction, stack): (hid_t, hid_t),
    ids: [hid_t; N],
    call: impl FnOnce([hid_t; N]) -> Result<T>,
) -> Result<T> {
    let transaction = get(transaction)?;
    let reach = |object: &_| transaction.participant.reach(object);
    transaction.change_now(Call::new(name, stack)?, || handles::with_reached(ids, reach, call))
}

/// Makes a handle for transaction `number`, which resolves names in `context`. Nobody learns of it until it is used.
#[api(H5E_FILE, H5E_CANTCREATE, "unable to create transaction")]
pub fn H5TRcreate(file: hid_t, context: hid_t, number: u64) -> Result<hid_t> {
    let (home, base) = (container::get(file)?, context::get(context)?);
    let participant = home.container.participate(&base.context, number, None)?;
    let (origin, base, (backlog, datasets, is_ending)) =
        (base.origin.snapshot(), base.context.version(), Default::default());
    id::create(Arc::new(Transaction { participant, home, base, origin, backlog, datasets, is_ending }))
}

/// Gives the number of a transaction.
#[api]
pub fn H5TRget_trans_num(transaction: hid_t, number: Out<u64>) -> Result<()> {
    number.put(get(transaction)?.participant.number())
}

/// Gives the version in which a transaction resolves names.
#[api]
pub fn H5TRget_version_num(transaction: hid_t, version: Out<u64>) -> Result<()> {
    version.put(get(transaction)?.base)
}

/// Starts a transaction as one of its leaders. Other ranks may write under its number with no start.
#[api(H5E_FILE, H5E_CANTINIT, "unable to start transaction")]
pub fn H5TRstart(transaction: hid_t, list: hid_t, stack: hid_t) -> Result<()> {
    let (call, peers) = (Call::new(c"H5TRstart", stack)?, options(list, Kind::TransactionStart)?.peers);
    get(transaction)?
        .perform(call, true, move |it, go_ahead| go_ahead.and_then(|()| Ok(it.participant.start(peers)?)))
}

/// Ends this leader's part after its queued writes. The context can be read once the transaction has been committed.
#[api(H5E_FILE, H5E_CANTFLUSH, "unable to finish transaction")]
pub fn H5TRfinish(transaction: hid_t, list: hid_t, context: Out<hid_t>, stack: hid_t) -> Result<()> {
    options(list, Kind::TransactionFinish)?;
    let (call, transaction) = (Call::new(c"H5TRfinish", stack)?, get(transaction)?);
    let Transaction { participant, home, backlog, .. } = &*transaction;
    // It is pinned first, or another rank's persist could drop it.
    let pinned = (!context.is_null()).then(|| home.container.context(participant.number())).transpose()?;
    transaction.end(call, Participant::finish)?;
    pinned
        .map_or(Ok(()), |pinned| context.put(id::create(ReadContext::after(pinned, home.clone(), backlog.snapshot()))?))
}

/// Retires `count` numbers from `first` on, so that later transactions need not wait for them.
#[api(H5E_FILE, H5E_CANTSET, "unable to skip transactions")]
pub fn H5TRskip(file: hid_t, first: u64, count: u64, stack: hid_t) -> Result<()> {
    let home = container::get(file)?;
    Call::new(c"H5TRskip", stack)?.now(|| Ok(home.container.skip(first, count)?))
}

/// Has a transaction aborted if the `lower` one is.
#[api(H5E_FILE, H5E_CANTSET, "unable to set dependency")]
pub fn H5TRset_dependency(transaction: hid_t, lower: u64, stack: hid_t) -> Result<()> {
    get(transaction)?.change_later(Call::new(c"H5TRset_dependency", stack)?, move |it| Ok(it.depend_on(lower)?))
}

/// Discards a transaction, and those that depend on it.
#[api(H5E_FILE, H5E_CANTRESTORE, "unable to abort transaction")]
pub fn H5TRabort(transaction: hid_t, stack: hid_t) -> Result<()> {
    get(transaction)?.end(Call::new(c"H5TRabort", stack)?, Participant::abort)
}

/// Closes a transaction's handle. That ends the part of a rank that does not lead, and aborts a leader's unfinished one.
#[api(H5E_FILE, H5E_CANTCLOSEOBJ, "unable to close transaction")]
pub fn H5TRclose(transaction: hid_t) -> Result<()> {
    let (part, is_last) = (get(transaction)?, id::references(transaction) == Some(1));
    id::close::<Arc<Transaction>>(transaction)?;
    if !is_last || part.is_ending.load(Relaxed) || part.home.is_closing() {
        return Ok(());
    }
    part.backlog.wait();
    // A change that failed on a stack has ended it.
    if part.participant.leads() || part.participant.has_ended() { Ok(()) } else { Ok(part.participant.finish()?) }
}
