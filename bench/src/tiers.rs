//! Numbered transactions, persists and pinned reads, each beside the same job with no burst buffer.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use pentad::ndarray::{Array2, ArrayView2};
use pentad::tiers::{BurstBuffer, Container, Request};
use pentad::{Dataset, File, s};

use crate::Settings;
use crate::workloads::mix;

const COLUMNS: usize = 16_000;

/// How many versions lie behind the one that is read.
const VERSIONS: usize = 1000;

/// How many elements each of them changes.
const PATCH: usize = 500;

#[derive(Clone, Copy)]
struct Kind {
    name: &'static str,
    chunk: Option<(usize, usize)>,
    /// How many rows each call writes.
    rows_at_once: usize,
}

const KINDS: [Kind; 4] = [
    Kind { name: "contiguous", chunk: None, rows_at_once: usize::MAX },
    Kind { name: "slabs", chunk: None, rows_at_once: 16 },
    Kind { name: "chunked", chunk: Some((100, 1000)), rows_at_once: usize::MAX },
    Kind { name: "part_chunks", chunk: Some((100, 1000)), rows_at_once: 16 },
];

/// The best seconds of each job of one round, by its name.
#[derive(Default)]
struct Times(Vec<(&'static str, f64)>);

impl Times {
    fn time<T>(&mut self, name: &'static str, job: impl FnOnce() -> Result<T>) -> Result<T> {
        let (started, outcome) = (Instant::now(), job()?);
        let seconds = started.elapsed().as_secs_f64();
        match self.0.iter_mut().find(|it| it.0 == name) {
            Some((_, best)) => *best = best.min(seconds),
            None => self.0.push((name, seconds)),
        }
        Ok(outcome)
    }

    fn print(&self, kind: &str, name: &str, baseline: &str) {
        let [own, other] =
            [name, baseline].map(|name| self.0.iter().find(|it| it.0 == name).map_or(0.0, |it| it.1 * 1e3));
        println!("{kind:12}{name:32}{own:9.1}{baseline:>16}{other:9.1}{:7.0}%", 100.0 * other / own);
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let rows = 2000 * settings.percent as usize / 100;
    let values = Array2::from_shape_fn((rows, COLUMNS), |(row, column)| mix(row * COLUMNS + column) as u64);
    println!(
        "{:44}{:>9}{:>16}{:>9}{:>8}",
        format!("{} MB", (rows * COLUMNS * 8) / 1_000_000),
        "ms",
        "beside",
        "ms",
        "speed"
    );
    for kind in KINDS.into_iter().filter(|kind| settings.wants(kind.name)) {
        let mut times = Times::default();
        for _ in 0..settings.repeats {
            plain(tempfile::tempdir()?.path(), kind, values.view(), &mut times)?;
            for checksums in [false, true] {
                numbered(tempfile::tempdir()?.path(), kind, checksums, values.view(), &mut times)?;
            }
        }
        for (name, baseline) in [
            ("write and commit", "plain write"),
            ("the same with checksums", "plain write"),
            ("persist", "copy and sync"),
            ("persist over the last", "copy and sync"),
            ("pinned read", "plain read"),
            ("the same, after 1,000 rows more", "plain read"),
            ("pinned read with checksums", "plain read"),
            ("flush into the buffer", "plain write"),
        ] {
            times.print(kind.name, name, baseline);
        }
    }
    if settings.wants("small") { small(settings) } else { Ok(()) }
}

fn create(file: &File, kind: Kind, checksums: bool, values: ArrayView2<u64>) -> Result<Dataset> {
    let builder = file.new_dataset::<u64>().shape(values.dim()).checksums(checksums);
    let data = if let Some(chunk) = kind.chunk { builder.chunk(chunk) } else { builder }.create("data")?;
    write(&data, kind, values).map(|()| data)
}

fn write(data: &Dataset, kind: Kind, values: ArrayView2<u64>) -> Result<()> {
    for start in (0..values.nrows()).step_by(kind.rows_at_once) {
        let rows = start..start.saturating_add(kind.rows_at_once).min(values.nrows());
        data.write_slice(&values.slice(s![rows.clone(), ..]), s![rows, ..])?;
    }
    Ok(())
}

fn read(
    times: &mut Times,
    name: &'static str,
    open: impl Fn() -> Result<Dataset>,
    values: ArrayView2<u64>,
) -> Result<()> {
    let mut found = Array2::from_elem(values.dim(), 1);
    (0..2).try_for_each(|_| times.time(name, || Ok(open()?.read_slice_into(&mut found, ..)?)))?;
    ensure!(found == values, "the {name} gave other values");
    Ok(())
}

fn plain(folder: &Path, kind: Kind, values: ArrayView2<u64>, times: &mut Times) -> Result<()> {
    let (path, copy) = (folder.join("plain.h5"), folder.join("copy.h5"));
    times.time("plain write", || {
        let file = File::create(&path)?;
        create(&file, kind, false, values).and_then(|_| Ok(file.flush()?))
    })?;
    read(times, "plain read", || Ok(File::open(&path)?.dataset("data")?), values)?;
    times.time("copy and sync", || Ok(fs::copy(&path, &copy).and_then(|_| fs::File::open(&copy)?.sync_all())?))?;
    [&path, &copy].into_iter().try_for_each(fs::remove_file)?;

    let file = File::with_options().buffer(BurstBuffer::Beside).create(&path)?;
    times.time("flush into the buffer", || create(&file, kind, false, values).and_then(|_| Ok(file.flush()?)))?;
    Ok(file.close()?)
}

fn numbered(folder: &Path, kind: Kind, checksums: bool, values: ArrayView2<u64>, times: &mut Times) -> Result<()> {
    let container = Container::create(folder.join("numbered.h5"))?;
    let commit = |number, change: &dyn Fn(&File) -> Result<()>| {
        let transaction = container.start(&container.acquire(Request::Last)?, number)?;
        change(&transaction).and_then(|()| Ok(transaction.finish()?))
    };
    let name = if checksums { "the same with checksums" } else { "write and commit" };
    times.time(name, || commit(2, &|file| create(file, kind, checksums, values).map(drop)))?;
    if checksums {
        let persist = || Ok(container.acquire(Request::Last)?.persist()?);
        times.time("persist", persist)?;
        container.evict_persisted()?;
        commit(3, &|file| write(&file.dataset("data")?, kind, values))?;
        times.time("persist over the last", persist)?;
    }
    let mut numbers = container.acquire(Request::Last)?.version() + 1..;
    let stages: &[_] = match checksums {
        true => &[("pinned read with checksums", PATCH)],
        false => &[("pinned read", PATCH), ("the same, after 1,000 rows more", COLUMNS)],
    };
    for &(name, len) in stages {
        for number in numbers.by_ref().take(VERSIONS) {
            let (row, start) = (mix(number as usize) % values.nrows(), mix(!number as usize) % (COLUMNS - len + 1));
            let place = s![row, start..start + len];
            commit(number, &|file| Ok(file.dataset("data")?.write_slice(&values.slice(place), place)?))?;
        }
        read(times, name, || Ok(container.acquire(Request::Last)?.dataset("data")?), values)?;
    }
    Ok(())
}

/// Commits of one small change each.
fn small(settings: &Settings) -> Result<()> {
    let mut times = Times::default();
    for _ in 0..settings.repeats {
        let folder = tempfile::tempdir()?;
        for (name, buffer) in
            [("plain flushes", BurstBuffer::Off), ("1,000 flushes into the buffer", BurstBuffer::Beside)]
        {
            let file = File::with_options().buffer(buffer).create(folder.path().join(name))?;
            times.time(name, || {
                (0..1000).try_for_each(|step| Ok(file.set_attr("step", &step).and_then(|()| file.flush())?))
            })?;
        }
        let container = Container::create(folder.path().join("numbered.h5"))?;
        times.time("1,000 transactions", || {
            (2..1002).try_for_each(|number| {
                let transaction = container.start(&container.acquire(Request::Last)?, number)?;
                Ok(transaction.set_attr("step", &number).and_then(|()| transaction.finish())?)
            })
        })?;
    }
    ["1,000 transactions", "1,000 flushes into the buffer"]
        .iter()
        .for_each(|name| times.print("small", name, "plain flushes"));
    Ok(())
}
