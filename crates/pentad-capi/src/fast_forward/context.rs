//! Read contexts (H5RC).

use std::sync::Arc;

use pentad_engine::{Context, Request};

use super::container::{self, OpenContainer};
use super::handles::{self, Datasets};
use super::properties::options;
use crate::event_set::{Backlog, Call};
use crate::file::version_name;
use crate::plist::Kind;
use crate::prelude::*;

pub struct ReadContext {
    pub context: Context,
    home: Arc<OpenContainer>,
    /// The queued work that makes its version.
    pub origin: Backlog,
    /// The queued work that uses it.
    backlog: Backlog,
    pub datasets: Datasets,
}

id::handle!(Arc<ReadContext>, H5I_RC, "a read context");

pub fn get(context: hid_t) -> Result<Arc<ReadContext>> {
    Ok(id::get::<Arc<ReadContext>>(context)?.clone())
}

impl ReadContext {
    pub fn new(context: Context, home: Arc<OpenContainer>) -> Arc<Self> {
        Self::after(context, home, Backlog::default())
    }

    pub fn after(context: Context, home: Arc<OpenContainer>, origin: Backlog) -> Arc<Self> {
        Arc::new(Self { context, home, origin, backlog: Backlog::default(), datasets: Datasets::default() })
    }

    /// Runs `work`, in the background if the call has a stack.
    pub fn perform(
        self: &Arc<Self>,
        call: Call,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let own = self.clone();
        call.after(&self.origin).later(&[&self.backlog, &self.home.backlog], move |go| go.and_then(|()| work(&own)))
    }

    fn release(&self) -> Result<()> {
        self.datasets.clear();
        Ok(self.context.release()?)
    }
}

/// The handles that were opened through it would keep the version.
impl Drop for ReadContext {
    fn drop(&mut self) {
        // A pin ends with the file's closing at the latest.
        _ = self.release();
    }
}

/// Has the ordinary `call` look at a context's version, through ids that stand for `ids` there.
pub fn read<T, const N: usize>(
    name: &'static CStr,
    (context, stack): (hid_t, hid_t),
    ids: [hid_t; N],
    call: impl FnOnce([hid_t; N]) -> Result<T>,
) -> Result<T> {
    let ReadContext { context, origin, .. } = &*get(context)?;
    Call::new(name, stack)?.after(origin).now(|| handles::with_reached(ids, |object| context.reach(object, None), call))
}

/// Pins the version that the list asks for, which by default is exactly `version`, and gives its number there.
#[api(H5E_FILE, H5E_CANTOPENOBJ, "unable to acquire read context")]
pub fn H5RCacquire(file: hid_t, version: Out<u64>, list: hid_t, stack: hid_t) -> Result<hid_t> {
    let (home, given) = (container::get(file)?, *In::from(version).get()?);
    let request = match options(list, Kind::ContextAcquire)?.request {
        H5RC_NEXT => Request::Next(given),
        H5RC_PREV => Request::Previous(given),
        H5RC_LAST => Request::Last,
        _ => Request::Exact(given),
    };
    Call::new(c"H5RCacquire", stack)?.now(|| {
        let context = home.container.acquire(request)?;
        version.set(context.version());
        id::create(ReadContext::new(context, home))
    })
}

/// Pins a version that need not exist yet. Whether it can be read shows when it is first used.
#[api(H5E_FILE, H5E_CANTCREATE, "unable to create read context")]
pub fn H5RCcreate(file: hid_t, version: u64) -> Result<hid_t> {
    let home = container::get(file)?;
    id::create(ReadContext::new(home.container.context(version)?, home))
}

/// Gives the version of a context.
#[api]
pub fn H5RCget_version(context: hid_t, version: Out<u64>) -> Result<()> {
    version.put(get(context)?.context.version())
}

/// Lets a context's version go, after the queued work that uses it.
#[api(H5E_FILE, H5E_CANTRELEASE, "unable to release read context")]
pub fn H5RCrelease(context: hid_t, stack: hid_t) -> Result<()> {
    let context = get(context)?;
    context.perform(Call::new(c"H5RCrelease", stack)?.after(&context.backlog), ReadContext::release)
}

/// Moves a version from the burst buffer into the file, durably.
#[api(H5E_FILE, H5E_CANTFLUSH, "unable to persist version")]
pub fn H5RCpersist(context: hid_t, stack: hid_t) -> Result<()> {
    get(context)?.perform(Call::new(c"H5RCpersist", stack)?, |it| Ok(it.context.persist()?))
}

/// Keeps a version in the file under a name. That persists the newest version too.
#[api(H5E_FILE, H5E_CANTCREATE, "unable to name a version")]
pub fn H5RCsnapshot(context: hid_t, name: Text, stack: hid_t) -> Result<()> {
    let name = version_name(name)?.to_owned();
    get(context)?.perform(Call::new(c"H5RCsnapshot", stack)?, move |it| Ok(it.context.name(&name)?))
}

/// Closes a context's handle. It is released once the queued work that uses it is over.
#[api(H5E_FILE, H5E_CANTCLOSEOBJ, "unable to close read context")]
pub fn H5RCclose(context: hid_t) -> Result<()> {
    id::close::<Arc<ReadContext>>(context)
}
