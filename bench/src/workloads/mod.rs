//! The cases of `workloads.c` through the Rust API, with the same data, sizes and digests.

mod arrays;
mod job;
mod objects;
mod records;
mod rows;

use anyhow::{Context, Result};
use pentad::File;

pub use self::job::{Job, field, mix, room};
use crate::Settings;
use crate::turns::{Bench, compile};

type Half = fn(&mut Job) -> Result<()>;

/// A way to write a file and a way to read it. A half that is not timed only makes or checks the file.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub timed: &'static [Direction],
    /// Its halves through the Rust API.
    halves: Option<(Half, Half)>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Direction {
    Write,
    Read,
}

impl Direction {
    pub fn name(self) -> &'static str {
        if self == Self::Write { "write" } else { "read" }
    }
}

impl Case {
    pub fn run(&self, direction: Direction, job: &mut Job) -> Result<()> {
        let (write, read) = self.halves.context("the case has no form in Rust")?;
        if direction == Direction::Write { write(job) } else { read(job) }
    }

    pub fn has_rust(&self) -> bool {
        self.halves.is_some()
    }
}

impl Job {
    pub fn create(&mut self) -> Result<File> {
        self.start();
        Ok(File::create(&self.path)?)
    }

    pub fn open(&mut self) -> Result<File> {
        self.start();
        Ok(File::open(&self.path)?)
    }

    /// Closes `file` and what was opened in it, and stops the clock.
    pub fn finish<T>(&mut self, file: File, opened: T) -> Result<()> {
        drop(opened);
        file.close()?;
        self.stop();
        Ok(())
    }
}

pub const BOTH: &[Direction] = &[Direction::Write, Direction::Read];
pub const READ: &[Direction] = &[Direction::Read];
pub const WRITE: &[Direction] = &[Direction::Write];

pub const fn case(name: &'static str, timed: &'static [Direction], write: Half, read: Half) -> Case {
    Case { name, timed, halves: Some((write, read)) }
}

/// A case that only a client of the C library has.
pub const fn foreign_case(name: &'static str, timed: &'static [Direction]) -> Case {
    Case { name, timed, halves: None }
}

pub const CASES: [Case; 20] = [
    case("contiguous", BOTH, arrays::write_contiguous, arrays::read_whole),
    case("chunked", BOTH, arrays::write_chunked, arrays::read_whole),
    case("deflate", BOTH, arrays::write_deflated, arrays::read_whole),
    case("tiny_chunks", BOTH, arrays::write_tiny_chunks, arrays::read_whole),
    case("big_endian", BOTH, arrays::write_big_endian, arrays::read_whole),
    case("tiles", BOTH, arrays::write_tiles, arrays::read_tiles),
    case("tiles_growing", BOTH, arrays::write_growing_tiles, arrays::read_tiles),
    case("windows", BOTH, arrays::write_windows, arrays::read_windows),
    case("time_series", READ, arrays::write_cube, arrays::read_time_series),
    case("strided", READ, arrays::write_chunked, arrays::read_strided),
    case("points", READ, arrays::write_chunked, arrays::read_points),
    case("two_threads", READ, arrays::write_deflated, arrays::read_on_two_threads),
    case("rows", BOTH, rows::append, rows::read_at_random),
    case("append_flush", WRITE, rows::append_and_flush, arrays::read_whole),
    case("append_reopen", WRITE, rows::append_and_reopen, arrays::read_whole),
    case("objects", BOTH, objects::write_many, objects::read_many),
    case("wide_group", BOTH, objects::write_wide_group, objects::visit),
    case("reopen", READ, objects::write_many, objects::reopen),
    case("strings", BOTH, records::write_strings, records::read_strings),
    case("records", BOTH, records::write_records, records::read_two_fields),
];

/// The runner of `workloads.c`.
pub fn bench(settings: &Settings) -> Result<Bench<'_>> {
    let scratch = tempfile::tempdir()?;
    let program = compile(scratch.path(), "workloads");
    Ok(Bench::new(settings, scratch, program))
}
