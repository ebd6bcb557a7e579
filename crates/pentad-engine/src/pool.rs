//! The worker threads of the process.
//!
//! They start when first needed, and the caller always works too: a task that no worker has begun is
//! run by whoever waits for it. So nothing depends on a worker being free, or on there being one.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{env, mem, ptr, thread};

use smallvec::SmallVec;

/// How long a thread polls before it sleeps. Waking one costs about as much as decoding a small chunk.
const PATIENCE: Duration = Duration::from_micros(150);

static THREADS: AtomicUsize = AtomicUsize::new(0);
static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

/// How many threads one call may use, the caller included: `PENTAD_THREADS`, or the cores that we may run on.
pub fn threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        let chosen = env::var("PENTAD_THREADS").ok().and_then(|text| text.parse().ok()).filter(|&count| count > 0);
        set_threads(chosen.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from)));
    }
    THREADS.load(Relaxed)
}

/// Changes [`threads`] for later calls.
pub fn set_threads(count: usize) {
    THREADS.store(count.max(1), Relaxed);
}

/// Whether any work has been offered to the workers.
pub(crate) fn has_started() -> bool {
    Pool::existing().is_some()
}

/// Whether a worker pays for itself by copying for requests of `bytes` each. With the first one in a process, the
/// allocator and the C library's ids need atomic operations, which cost a tiny request more than its copy.
pub(crate) fn serves_requests_of(bytes: u64) -> bool {
    bytes >= 512 || has_started()
}

/// Locks what the threads of one call hold in turn, each for less time than sleeping and waking would take.
#[inline]
pub(crate) fn take_turn<T>(mutex: &parking_lot::Mutex<T>) -> parking_lot::MutexGuard<'_, T> {
    mutex.try_lock().unwrap_or_else(|| {
        poll(|| !mutex.is_locked());
        mutex.lock()
    })
}

/// Calls `work` on this thread and on up to `helpers` workers that come free before this thread's call
/// returns. Returns once every call has, with the first error.
pub fn share<E: Send + 'static>(helpers: usize, work: &(dyn Fn() -> Result<(), E> + Sync)) -> Result<(), E> {
    if helpers == 0 {
        return work();
    }
    // SAFETY: each task below is finished or withdrawn before this function returns or unwinds, since
    // dropping a `Task` does that and none is leaked. So no worker uses `work` past its life.
    let work: &'static (dyn Fn() -> Result<(), E> + Sync) = unsafe { mem::transmute(work) };
    let tasks: SmallVec<[_; 4]> = (0..helpers.min(threads() - 1)).map(|_| Task::post(true, work)).collect();
    let outcome = work();
    tasks.into_iter().filter_map(Task::withdraw).fold(outcome, Result::and)
}

/// Calls `own` on this thread, and `other` on a worker meanwhile, or else afterwards.
pub fn beside<A, B: Send + 'static>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    let other: Box<dyn FnOnce() -> B + Send + '_> = Box::new(other);
    // SAFETY: the task is finished or withdrawn before this function returns or unwinds, and `other` is gone by then.
    let other: Box<dyn FnOnce() -> B + Send> = unsafe { mem::transmute(other) };
    let task = Task::post(true, other);
    (own(), task.join())
}

/// Calls `work` with each number below `count`, begun in order, on as many threads as help. It stops at an error.
pub fn try_for_each<E: Send + 'static>(count: usize, work: impl Fn(usize) -> Result<(), E> + Sync) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    share(count.saturating_sub(1), &|| {
        let mut claims = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&number| number < count);
        claims.try_for_each(&work).inspect_err(|_| next.store(count, Relaxed))
    })
}

/// The same, but on this thread alone unless `is_shared`.
#[inline]
pub(crate) fn try_for_each_if<E: Send + 'static>(
    is_shared: bool,
    count: usize,
    work: impl Fn(usize) -> Result<(), E> + Sync,
) -> Result<(), E> {
    if is_shared { try_for_each(count, work) } else { (0..count).try_for_each(work) }
}

/// Offers `work` to the workers. It must take no lock that a thread which joins a task may hold.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
    Task::post(false, work)
}

/// Work that a worker may do. Dropping it withdraws the work, or waits if it has begun.
pub struct Task<T>(Arc<Cell<T>>);

struct Cell<T> {
    stage: Mutex<Stage<T>>,
    is_done: AtomicBool,
    done: Condvar,
}

enum Stage<T> {
    Waiting(Box<dyn FnOnce() -> T + Send>),
    Running { is_awaited: bool },
    Done(thread::Result<T>),
    Gone,
}

impl<T: Send + 'static> Task<T> {
    fn post(is_urgent: bool, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let stage = Mutex::new(Stage::Waiting(Box::new(work)));
        let cell = Arc::new(Cell { stage, is_done: AtomicBool::new(false), done: Condvar::new() });
        if threads() > 1 {
            Pool::current().post(is_urgent, cell.clone());
        }
        Self(cell)
    }

    /// The result. This thread does the work if nobody has begun it, and other tasks while somebody else does.
    pub fn join(self) -> T {
        self.0.run();
        while !self.0.is_done.load(Acquire) && Pool::current().help() {
            std::hint::spin_loop();
        }
        self.withdraw().expect("the task has begun")
    }

    /// The result, if the work has begun.
    fn withdraw(self) -> Option<T> {
        self.0.finish().map(|outcome| outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.finish();
    }
}

impl<T> Cell<T> {
    fn finish(&self) -> Option<thread::Result<T>> {
        let mut stage = lock(&self.stage);
        if matches!(*stage, Stage::Running { .. }) {
            drop(stage);
            poll(|| self.is_done.load(Acquire));
            stage = lock(&self.stage);
        }
        while let Stage::Running { is_awaited } = &mut *stage {
            *is_awaited = true;
            stage = self.done.wait(stage).unwrap_or_else(PoisonError::into_inner);
        }
        if let Stage::Done(outcome) = mem::replace(&mut *stage, Stage::Gone) { Some(outcome) } else { None }
    }
}

trait Job: Send + Sync {
    /// Does the work, unless it was begun or withdrawn.
    fn run(&self);
}

impl<T: Send> Job for Cell<T> {
    fn run(&self) {
        let mut stage = lock(&self.stage);
        let work = match mem::replace(&mut *stage, Stage::Running { is_awaited: false }) {
            Stage::Waiting(work) => work,
            other => return *stage = other,
        };
        drop(stage);
        let outcome = Stage::Done(panic::catch_unwind(AssertUnwindSafe(work)));
        let before = mem::replace(&mut *lock(&self.stage), outcome);
        self.is_done.store(true, Release);
        if matches!(before, Stage::Running { is_awaited: true }) {
            self.done.notify_one();
        }
    }
}

/// These are the standard library's locks, which share no table with other locks, so a forked child can abandon them.
#[derive(Default)]
struct Pool {
    queue: Mutex<Queue>,
    /// The number of jobs in `queue`, for polling.
    waiting: AtomicUsize,
    posted: Condvar,
    /// Shared by workers while they work, and taken alone across a fork.
    working: RwLock<()>,
}

#[derive(Default)]
struct Queue {
    /// Shares of calls that are under way.
    urgent: VecDeque<Arc<dyn Job>>,
    background: VecDeque<Arc<dyn Job>>,
    workers: usize,
    sleepers: usize,
}

impl Pool {
    fn existing() -> Option<&'static Self> {
        // SAFETY: the pointer is null or comes from a leaked box.
        unsafe { POOL.load(Acquire).as_ref() }
    }

    fn current() -> &'static Self {
        loop {
            if let Some(pool) = Self::existing() {
                return pool;
            }
            fork::prepare();
            // The loser of a race leaks an empty pool.
            let _ = POOL.compare_exchange(ptr::null_mut(), Box::leak(Box::default()), AcqRel, Acquire);
        }
    }

    fn post(&'static self, is_urgent: bool, job: Arc<dyn Job>) {
        let mut queue = lock(&self.queue);
        let is_short_handed = queue.sleepers == 0 && queue.workers + 1 < threads();
        if is_short_handed && let Ok(worker) = thread::Builder::new().name("pentad".into()).spawn(|| self.serve()) {
            pentad_store::system::send_elsewhere(&worker);
            queue.workers += 1;
        }
        if queue.workers == 0 {
            return;
        }
        if is_urgent { &mut queue.urgent } else { &mut queue.background }.push_back(job);
        self.waiting.fetch_add(1, Relaxed);
        let has_sleepers = queue.sleepers > 0;
        drop(queue);
        if has_sleepers {
            self.posted.notify_one();
        }
    }

    /// Runs one background job, if there is one.
    fn help(&self) -> bool {
        let Some(job) = lock(&self.queue).background.pop_front() else { return false };
        self.waiting.fetch_sub(1, Relaxed);
        job.run();
        true
    }

    fn serve(&self) {
        loop {
            poll(|| self.waiting.load(Relaxed) > 0);
            let mut queue = lock(&self.queue);
            let Some(job) = queue.urgent.pop_front().or_else(|| queue.background.pop_front()) else {
                queue.sleepers += 1;
                self.posted.wait(queue).unwrap_or_else(PoisonError::into_inner).sleepers -= 1;
                continue;
            };
            self.waiting.fetch_sub(1, Relaxed);
            drop(queue);
            let _working = self.working.read();
            job.run();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, which uses no worker, on a thread of our own. A fork waits for it, as for a worker's.
pub(crate) fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    let _working = Pool::current().working.read();
    work()
}

/// Waits a little for `is_ready`, without sleeping.
pub(crate) fn poll(is_ready: impl Fn() -> bool) {
    let mut since = None;
    while !is_ready() && since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
        (0..16).for_each(|_| std::hint::spin_loop());
        // The thread that we wait for may need this very core.
        thread::yield_now();
    }
}

/// A child has none of its parent's workers. So no task may be halfway at a fork, and the child starts a new pool.
mod fork {
    use std::cell::Cell;
    use std::sync::{Once, RwLockWriteGuard};

    use pentad_store::system::{ForkHandlers, on_fork};

    use super::{POOL, Pool, Release};

    thread_local! {
        static PAUSE: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
    }

    pub fn prepare() {
        static ONCE: Once = Once::new();
        let handlers = ForkHandlers { before: Some(before), in_parent: Some(in_parent), in_child: Some(in_child) };
        ONCE.call_once(|| on_fork(handlers));
    }

    extern "C" fn before() {
        PAUSE.set(Pool::existing().and_then(|pool| pool.working.write().ok()));
    }

    extern "C" fn in_parent() {
        PAUSE.take();
    }

    extern "C" fn in_child() {
        std::mem::forget(PAUSE.take());
        POOL.store(std::ptr::null_mut(), Release);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_number_is_visited_once_and_errors_come_back() {
        let sum = AtomicUsize::new(0);
        try_for_each::<()>(1000, |number| {
            sum.fetch_add(number, Relaxed);
            Ok(())
        })
        .unwrap();
        assert_eq!(sum.into_inner(), 499_500);
        assert_eq!(try_for_each(1000, |number| if number == 700 { Err(number) } else { Ok(()) }), Err(700));
    }

    #[test]
    fn a_panic_reaches_the_thread_that_joins() {
        let task = spawn(|| panic::resume_unwind(Box::new(7)));
        let payload = panic::catch_unwind(AssertUnwindSafe(|| task.join())).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&7));
    }

    #[test]
    #[cfg(unix)]
    fn a_forked_child_finishes_inherited_tasks_and_gets_new_workers() {
        set_threads(threads().max(2));
        let slow = |number| {
            spawn(move || {
                thread::sleep(Duration::from_millis(2));
                number
            })
        };
        let tasks: Vec<Task<i32>> = (0..8).map(slow).collect();
        // SAFETY: the child uses only the pool and the allocator, and leaves by `_exit`.
        let child = unsafe { libc::fork() };
        let sum: i32 = tasks.into_iter().map(Task::join).sum();
        if child == 0 {
            let both = Barrier::new(2);
            let met = share::<()>(1, &|| {
                both.wait();
                Ok(())
            });
            // SAFETY: ends the child without running the parent's exit handlers.
            unsafe { libc::_exit(if met.is_ok() { sum } else { 1 }) };
        }
        let mut status = 0;
        // SAFETY: `status` is valid for writing.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!((sum, libc::WEXITSTATUS(status)), (28, 28));
    }
}
