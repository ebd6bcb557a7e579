//! Files that are made to do harm, under a cap on memory, time and stack.

mod cycles;
mod findings;
mod limits;
mod sharing;

use std::fmt::Debug;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pentad::{File, Release, Result};
use pentad_damage::{Disk, Target, cap_memory, mend_checksums};

/// Runs `test` with little stack, in a process that has 1 GiB. What it guards against would take years.
fn capped(test: impl FnOnce() -> Result<()> + Send + 'static) {
    capped_with(256 << 10, test);
}

fn capped_with(stack: usize, test: impl FnOnce() -> Result<()> + Send + 'static) {
    cap_memory(1 << 30).unwrap();
    let (sender, outcome) = mpsc::channel();
    std::thread::Builder::new().stack_size(stack).spawn(move || _ = sender.send(test())).unwrap();
    match outcome.recv_timeout(Duration::from_secs(120)) {
        Ok(outcome) => outcome.unwrap(),
        Err(RecvTimeoutError::Timeout) => panic!("it hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("it has panicked"),
    }
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, words: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

/// The bytes of a file, to tamper with.
struct Image(Vec<u8>);

impl Image {
    fn of(release: Release, fill: impl FnOnce(&File) -> Result<()>) -> Result<Self> {
        let disk = Disk::default();
        let file = disk.options().libver_bounds(release, Release::LATEST).create(Disk::PATH)?;
        fill(&file)?;
        file.close().map(|()| Self(disk.image()))
    }

    fn all(&self, pattern: &[u8]) -> Vec<usize> {
        memchr::memmem::find_iter(&self.0, pattern).collect()
    }

    fn first(&self, pattern: &[u8]) -> usize {
        self.all(pattern)[0]
    }

    fn get(&self, at: usize) -> usize {
        u64::from_le_bytes(*self.0[at..].first_chunk().unwrap()) as usize
    }

    fn put(&mut self, at: usize, bytes: &[u8]) {
        self.0[at..][..bytes.len()].copy_from_slice(bytes);
    }

    fn set(&mut self, at: usize, value: usize) {
        self.put(at, &(value as u64).to_le_bytes());
    }

    /// Makes the first pointer behind `start` that leads to `signature` lead to `start`.
    fn turn_back(&mut self, start: usize, signature: &[u8]) {
        let targets = self.all(signature);
        let pointer = (start..).find(|&at| targets.contains(&self.get(at))).unwrap();
        self.set(pointer, start);
    }

    /// Opens it, with its checksums mended.
    fn open(&mut self) -> Result<File> {
        mend_checksums(&mut self.0);
        Disk::with(&self.0).open()
    }

    /// Gives it all that the fuzzers would.
    fn exercise(&self) -> Result<()> {
        Target::Read.run(&self.0).or(Target::Change.run(&self.0)).or(Ok(()))
    }

    /// The check must find what `words` say, and nothing else may come to harm either.
    #[track_caller]
    fn assert_damaged(mut self, words: &str) -> Result<()> {
        let report = self.open()?.check()?;
        assert!(!report.is_sound() && report.to_string().contains(words), "{report}");
        self.exercise()
    }
}
