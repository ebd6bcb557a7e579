//! Reading a structure again, since a SWMR writer may have been in the middle of it.

use std::time::Duration;

use crate::{Access, ErrorKind, Result};

const LONGEST_PAUSE: Duration = Duration::from_millis(10);

pub(crate) struct Rereading {
    attempts: u32,
}

impl Rereading {
    pub fn new(access: &Access) -> Self {
        Self { attempts: access.attempts(access.is_swmr_reader()) }
    }

    /// Calls `read` until it finds no damage, or the attempts are used up.
    #[inline]
    pub fn run<T>(&self, mut read: impl FnMut() -> Result<T>) -> Result<T> {
        let mut failed = 0;
        loop {
            match read() {
                Err(error) if matches!(error.kind(), ErrorKind::Damaged { .. }) && failed + 1 < self.attempts => {}
                outcome => return outcome,
            }
            std::thread::sleep(Duration::from_micros(1 << failed.min(20)).min(LONGEST_PAUSE));
            failed += 1;
        }
    }
}
