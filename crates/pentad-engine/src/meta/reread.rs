//! Reading a structure again, since a SWMR writer may have been in the middle of it.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Access, ErrorKind, Result};

const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// For each kind of structure and number of retries, how many reads succeeded after that many.
pub type Retries = BTreeMap<(&'static str, u32), u32>;

pub(crate) struct Rereading {
    attempts: u32,
    retries: Mutex<Retries>,
}

impl Rereading {
    pub fn new(access: &Access) -> Self {
        Self { attempts: access.attempts(access.is_swmr_reader()), retries: Mutex::default() }
    }

    pub fn retries(&self) -> Retries {
        self.retries.lock().clone()
    }

    /// Calls `read` until it finds no damage, or the attempts are used up.
    #[inline]
    pub fn run<T>(&self, mut read: impl FnMut() -> Result<T>) -> Result<T> {
        let (mut failed, mut structure) = (0, "");
        loop {
            let outcome = read();
            match outcome.as_ref().map_err(|error| error.kind()) {
                Err(ErrorKind::Damaged { cause, .. }) if failed + 1 < self.attempts => structure = cause.structure(),
                Ok(_) if failed > 0 => {
                    *self.retries.lock().entry((structure, failed)).or_default() += 1;
                    return outcome;
                }
                _ => return outcome,
            }
            std::thread::sleep(Duration::from_micros(1 << failed.min(20)).min(LONGEST_PAUSE));
            failed += 1;
        }
    }
}
