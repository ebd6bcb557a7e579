//! What crash safety costs: each case on libhdf5, which has none, and on Pentad with less and less of it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use pentad::driver::{DriverSpec, OpenDriver};
use pentad::{Dataset, File, FileBuilder};
use pentad_store::{Disk, Driver, Mode};
use pentad_testkit::output;

use crate::Settings;
use crate::turns::{Side, compile};

const WIDTH: usize = 64;
const WHOLE: usize = 64 << 20;

type Job = fn(&FileBuilder, &Path, &[f32]) -> pentad::Result<()>;

/// Each with the case of safety.c that makes the file which it starts from, and the dataset that is checked.
const CASES: [(&str, Job, Option<&str>, &str); 6] = [
    ("create_array", create_array, None, "whole"),
    ("create_objects", create_objects, None, "d19999"),
    ("append_new", append_new, None, "log"),
    ("append_old", append_old, Some("create_log"), "log"),
    ("edit", edit, Some("create_log"), "d0"),
    ("overwrite", overwrite, Some("create_array"), "whole"),
];

/// Opens an ordinary file as a driver of which nothing is known, so that commits take no care at all.
#[derive(Debug)]
struct NoJournal;

struct Unjournalled(Disk);

impl OpenDriver for NoJournal {
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(Box::new(Unjournalled(Disk::open(name, mode)?)))
    }
}

impl Driver for Unjournalled {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.0.write(offset, data)
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        self.0.write_batch(ranges)
    }

    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (program, path) = (compile(scratch.path(), "safety"), scratch.path().join("data.h5"));
    let libhdf5 = |case| output(program(Side::Libhdf5).arg(case).arg(&path));
    let values: Vec<f32> = (0..=WHOLE).map(|index| (index % 1_000_003) as f32).collect();
    let safe = File::with_options().sync(true);
    let (unsynced, plain) = (safe.clone().sync(false), safe.clone().driver(DriverSpec::Custom(Arc::new(NoJournal))));
    let sides = [None, Some(safe.clone()), Some(unsynced.clone()), Some(unsynced.in_place(true)), Some(plain)];

    println!(
        "{:16}{:>11}{:>18}{:>18}{:>18}{:>18}",
        "", "libhdf5 ms", "default ms", "no sync ms", "and in place ms", "no journal ms"
    );
    for (name, job, start, checked) in CASES.into_iter().filter(|case| settings.wants(case.0)) {
        let (mut best, mut expected) = ([f64::MAX; 5], None);
        for (side, options) in (0..settings.repeats).flat_map(|_| sides.iter().enumerate()) {
            _ = std::fs::remove_file(&path);
            if let Some(start) = start {
                libhdf5(start);
                std::fs::File::open(&path)?.sync_all()?;
            }
            let started = Instant::now();
            let seconds = match options {
                Some(options) => job(options, &path, &values).map(|()| started.elapsed().as_secs_f64())?,
                None => libhdf5(name).trim().parse()?,
            };
            best[side] = best[side].min(seconds * 1e3);
            let found = File::open(&path)?.dataset(checked)?.read_raw::<f32>()?;
            ensure!(found == *expected.get_or_insert_with(|| found.clone()), "{name} left other values than libhdf5");
        }
        let ours: String = best[1..].iter().map(|ms| format!("{ms:10.1}{:7.2}x", best[0] / ms)).collect();
        println!("{name:16}{:11.1}{ours}", best[0]);
    }
    Ok(())
}

fn create_array(options: &FileBuilder, path: &Path, values: &[f32]) -> pentad::Result<()> {
    let file = options.create(path)?;
    file.new_dataset_builder().with_data(&values[..WHOLE]).create("whole")?;
    file.close()
}

fn create_objects(options: &FileBuilder, path: &Path, values: &[f32]) -> pentad::Result<()> {
    let file = options.create(path)?;
    for (index, row) in values.chunks(WIDTH).take(20_000).enumerate() {
        file.new_dataset_builder().with_data(row).create(format!("d{index}"))?;
    }
    file.close()
}

fn append(file: File, log: Dataset, values: &[f32]) -> pentad::Result<()> {
    for row in values.chunks(WIDTH).skip(log.shape()[0]).take(20_000) {
        log.append(row)?;
        file.flush()?;
    }
    drop(log);
    file.close()
}

fn append_new(options: &FileBuilder, path: &Path, values: &[f32]) -> pentad::Result<()> {
    let file = options.create(path)?;
    let log = file.new_dataset::<f32>().shape((0.., WIDTH)).chunk([256, WIDTH]).create("log")?;
    append(file, log, values)
}

fn append_old(options: &FileBuilder, path: &Path, values: &[f32]) -> pentad::Result<()> {
    let file = options.open_rw(path)?;
    let log = file.dataset("log")?;
    append(file, log, values)
}

fn replace(options: &FileBuilder, path: &Path, name: &str, values: &[f32]) -> pentad::Result<()> {
    let file = options.open_rw(path)?;
    file.dataset(name)?.write_raw(values)?;
    file.close()
}

fn edit(options: &FileBuilder, path: &Path, values: &[f32]) -> pentad::Result<()> {
    values.chunks(WIDTH).skip(1).take(1000).try_for_each(|row| replace(options, path, "d0", row))
}

fn overwrite(options: &FileBuilder, path: &Path, values: &[f32]) -> pentad::Result<()> {
    replace(options, path, "whole", &values[1..])
}
