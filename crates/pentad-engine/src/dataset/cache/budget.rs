//! The one budget that all caches without a size of their own share.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pentad_store::system::memory;

use super::Cache;

const MOST: usize = 256 << 20;
/// What any machine can spare. A process that stays below it never asks how much memory there is.
const LEAST: usize = 16 << 20;
/// A cache that has not been used for this long gives way even to a larger one.
const IDLE: Duration = Duration::from_millis(250);

static LIMIT: AtomicUsize = AtomicUsize::new(0);
static TAKEN: AtomicUsize = AtomicUsize::new(0);
/// The caches that may hold memory, in the order in which they are asked for some.
static HOLDERS: Mutex<VecDeque<Holder>> = Mutex::new(VecDeque::new());

struct Holder {
    cache: Weak<Mutex<Cache>>,
    /// The cache's latest request when it was last asked, and since when that has been its latest.
    seen: Option<(u64, Instant)>,
}

/// The bytes that the process's chunk caches may take together: 256 MiB, or an eighth of the memory of a
/// smaller machine or control group. Caches that were given a size of their own do not count.
pub fn chunk_cache_budget() -> usize {
    if LIMIT.load(Relaxed) == 0 {
        set_chunk_cache_budget(memory().map_or(MOST, |bytes| (bytes / 8).clamp(LEAST as u64, MOST as u64) as usize));
    }
    LIMIT.load(Relaxed)
}

/// Changes [`chunk_cache_budget`]. Caches shrink as they are used.
pub fn set_chunk_cache_budget(bytes: usize) {
    LIMIT.store(bytes.max(1), Relaxed);
}

/// Whether `bytes` are within the budget.
#[inline]
pub(super) fn allows(bytes: usize) -> bool {
    (bytes <= LEAST && LIMIT.load(Relaxed) == 0) || bytes <= chunk_cache_budget()
}

/// Whether `bytes` more are within the budget.
#[inline]
pub(super) fn has_room(bytes: usize) -> bool {
    allows(TAKEN.load(Relaxed).saturating_add(bytes))
}

pub(super) fn take(bytes: usize) {
    TAKEN.fetch_add(bytes, Relaxed);
}

pub(super) fn give_back(bytes: usize) {
    TAKEN.fetch_sub(bytes, Relaxed);
}

pub(super) fn enrol(cache: Weak<Mutex<Cache>>) {
    let mut holders = HOLDERS.lock();
    if holders.len() == holders.capacity() {
        holders.retain(|holder| holder.cache.strong_count() > 0);
        let live = holders.len();
        holders.reserve(live + 16);
    }
    holders.push_back(Holder { cache, seen: None });
}

/// Asks other caches to make room for `needed` bytes for one that holds `held`, and says whether there is room.
pub(super) fn reclaim(held: usize, needed: usize) -> bool {
    let turns = HOLDERS.lock().len().min(64);
    for _ in 0..turns {
        let Some(mut holder) = HOLDERS.lock().pop_front() else { break };
        let Some(shared): Option<Arc<_>> = holder.cache.upgrade() else { continue };
        // The asking cache is locked, and so is one in use. Never waiting rules out a deadlock.
        if let Some(mut cache) = shared.try_lock() {
            holder.seen = holder.seen.filter(|&(request, _)| request == cache.request);
            let is_idle = holder.seen.get_or_insert_with(|| (cache.request, Instant::now())).1.elapsed() > IDLE;
            if is_idle || cache.cost() > held + 2 * needed {
                cache.surrender(needed);
            }
            cache.is_enrolled = cache.cost() > 0;
            if !cache.is_enrolled {
                continue;
            }
        }
        HOLDERS.lock().push_back(holder);
        if has_room(needed) {
            break;
        }
    }
    has_room(needed)
}
