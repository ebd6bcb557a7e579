//! What the ranks do, whether they are threads or processes. Each checks its own results.

mod faults;
mod mdset;
mod random;
mod sharing;

use std::path::PathBuf;
use std::sync::Arc;

use pentad::parallel::Communicator;
use pentad::{File, FileBuilder, Result};

pub use self::sharing::{check_generations, write_generations};

pub struct Job {
    pub rank: usize,
    pub size: usize,
    pub folder: PathBuf,
    pub options: FileBuilder,
    ranks: Arc<dyn Communicator>,
}

impl Job {
    pub fn new(ranks: impl Communicator, folder: impl Into<PathBuf>) -> Self {
        let (rank, size, own) = (ranks.rank(), ranks.size(), ranks.duplicate().unwrap());
        Self { rank, size, folder: folder.into(), options: File::with_options().communicator(ranks), ranks: own }
    }

    fn create(&self, name: &str) -> Result<File> {
        self.options.create(self.folder.join(name))
    }

    fn open(&self, name: &str) -> Result<File> {
        self.options.open(self.folder.join(name))
    }

    fn barrier(&self) {
        self.ranks.max(&mut [0]).unwrap();
    }

    /// This rank's part of `len` things.
    fn part(&self, len: usize) -> std::ops::Range<usize> {
        self.rank * len / self.size..(self.rank + 1) * len / self.size
    }

    pub fn run(&self, scenario: &str) {
        match scenario.split_once('=') {
            Some(("random", seeds)) => (0..seeds.parse().unwrap()).try_for_each(|seed| random::run(self, seed)),
            Some(("large", bytes)) => sharing::large_transfer(self, bytes.parse().unwrap()),
            _ => match scenario {
                "write" => mdset::write(self),
                "read" => mdset::read(self),
                "faults" => faults::run(self),
                "sharing" => sharing::run(self),
                "traffic" => sharing::traffic(self),
                _ => panic!("there is no scenario {scenario}"),
            },
        }
        .unwrap_or_else(|error| panic!("{scenario} on rank {} of {}: {error}", self.rank, self.size));
    }
}
