//! A hundred named versions that each change 1% of a dataset, in turns with versioned-hdf5.
//!
//! Each side opens a file that has the dataset in a first version, and commits the others. It then reads some of them
//! whole, and reads from each what it changed. versioned-hdf5 tries several sizes of chunk, and its best time for each
//! of the three counts.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use pentad::File;
use pentad_testkit::{Peer, output, workspace};

use crate::Settings;
use crate::workloads::{Job, mix};

const VERSIONS: usize = 100;

/// Of this many versions, one is read whole.
const STEP: usize = 20;

/// Each with the pieces that a version changes, and the elements in the chunks that suit versioned-hdf5 then.
const PATTERNS: [(&str, usize, [usize; 3]); 2] =
    [("one_piece", 1, [1 << 16, 1 << 18, 1 << 20]), ("scattered", 100, [1 << 13, 1 << 15, 1 << 17])];

#[derive(Clone, Copy)]
enum Side {
    /// versioned-hdf5, with chunks of so many elements. It never waits for the device.
    Rival(usize),
    Pentad {
        chunk: Option<usize>,
        syncs: bool,
    },
    /// The same writes and reads with no versions, journal or syncs: what the machine needs for the bytes.
    Limit,
}

#[derive(Default)]
struct Outcome {
    /// For committing, reading whole versions, and reading the changes.
    seconds: [f64; 3],
    growth: u64,
    /// The sum of all that was read.
    total: u64,
}

struct Contest {
    path: PathBuf,
    len: usize,
    piece: usize,
    /// For each version, where its pieces start.
    starts: Vec<Vec<usize>>,
}

pub fn run(settings: &Settings) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("data.h5");
    let len = Job::new(path.clone(), settings.shape).sized(1 << 27) * settings.percent as usize / 100;
    for (name, pieces, chunks) in PATTERNS.into_iter().filter(|pattern| settings.wants(pattern.0)) {
        let piece = len / 100 / pieces;
        let start = |number| mix(number) % (len - piece);
        let starts = (0..VERSIONS).map(|version| (version * pieces..).take(pieces).map(start).collect()).collect();
        let ours = [None, Some(1 << 15)].map(|chunk| [true, false].map(|syncs| Side::Pentad { chunk, syncs }));
        let sides =
            [&chunks.map(|chunk| Side::Rival(chunk.min(len)))[..], ours.as_flattened(), &[Side::Limit]].concat();
        let best = Contest { path: path.clone(), len, piece, starts }.measure(&sides, settings.repeats)?;
        let theirs = [0, 1, 2].map(|at| best[..chunks.len()].iter().map(|it| it.seconds[at]).fold(f64::MAX, f64::min));

        println!("{name:36}{:>18}{:>18}{:>18}{:>8}", "ms to commit", "ms to read all", "ms to read 1%", "growth");
        for (side, Outcome { seconds, growth, .. }) in sides.iter().zip(best) {
            let counts = [VERSIONS, VERSIONS / STEP, VERSIONS].map(|count| count as f64);
            let figure =
                |at: usize| format!("{:10.2}{:7.2}x", seconds[at] * 1e3 / counts[at], theirs[at] / seconds[at]);
            println!("{:36}{}{:8.3}", side.title(), [0, 1, 2].map(figure).concat(), growth as f64 / (8 * len) as f64);
        }
    }
    Ok(())
}

impl Side {
    fn title(self) -> String {
        let layout =
            |chunk: Option<usize>| chunk.map_or("contiguous".into(), |chunk| format!("{} KiB chunks", chunk / 128));
        match self {
            Self::Rival(chunk) => format!("versioned-hdf5, {}", layout(Some(chunk))),
            Self::Pentad { chunk, syncs } => {
                format!("Pentad, {}{}", layout(chunk), if syncs { "" } else { ", no sync" })
            }
            Self::Limit => "no versions, journal or sync".into(),
        }
    }
}

impl Contest {
    fn measure(&self, sides: &[Side], repeats: u32) -> Result<Vec<Outcome>> {
        let mut best: Vec<_> = sides.iter().map(|_| Outcome { seconds: [f64::MAX; 3], ..Outcome::default() }).collect();
        let mut total = None;
        for (number, &side) in (0..repeats).flat_map(|_| sides.iter().enumerate()) {
            _ = std::fs::remove_file(&self.path);
            let run = match side {
                Side::Rival(chunk) => self.on_rival(chunk),
                Side::Pentad { chunk, syncs } => self.on_pentad(chunk, syncs, true),
                Side::Limit => self.on_pentad(None, false, false),
            }?;
            let agrees = matches!(side, Side::Limit) || run.total == *total.get_or_insert(run.total);
            ensure!(agrees, "{} read other values", side.title());
            best[number] =
                Outcome { seconds: [0, 1, 2].map(|at| run.seconds[at].min(best[number].seconds[at])), ..run };
        }
        Ok(best)
    }

    fn on_rival(&self, chunk: usize) -> Result<Outcome> {
        let mut python = Peer::VersionedHdf5.command("python");
        python.arg(workspace().join("bench/rivals/versioned_side.py")).arg(&self.path).env("OPENBLAS_NUM_THREADS", "1");
        python.args([chunk, self.len, self.piece, STEP].map(|number| number.to_string()));
        python.args(self.starts.iter().map(|starts| starts.iter().map(usize::to_string).collect::<Vec<_>>().join(",")));
        let printed = output(&mut python);
        let [commit, whole, changes, growth, total] = printed.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("versioned-hdf5 printed {printed:?}");
        };
        Ok(Outcome {
            seconds: [commit.parse()?, whole.parse()?, changes.parse()?],
            growth: growth.parse()?,
            total: total.parse()?,
        })
    }

    fn on_pentad(&self, chunk: Option<usize>, syncs: bool, has_versions: bool) -> Result<Outcome> {
        let name = |file: &File, name: &str| if has_versions { file.name_version(name) } else { file.flush() };
        let (file, values) = (File::create(&self.path)?, Vec::from_iter(0..self.len as u64));
        let builder = file.new_dataset_builder().with_data(&values);
        chunk.into_iter().fold(builder, |builder, chunk| builder.chunk(chunk.min(self.len))).create("data")?;
        name(&file, "base").and(file.sync()).and(file.close())?;
        drop(values);
        let (size, mut values, mut total) = (self.path.metadata()?.len(), Vec::new(), 0_u64);

        let mut watch = Stopwatch::start();
        let file = File::with_options().sync(syncs).in_place(!has_versions).open_rw(&self.path)?;
        let data = file.dataset("data")?;
        for (number, starts) in self.starts.iter().enumerate() {
            watch.pause(|| {
                values.clear();
                values.extend(((number as u64 + 1) << 32..).take(self.piece * starts.len()));
            });
            for (&start, row) in starts.iter().zip(values.chunks(self.piece)) {
                data.write_slice_raw(row, start..start + self.piece)?;
            }
            name(&file, &number.to_string())?;
        }
        drop(data);
        file.close()?;
        let mut seconds = [watch.seconds(); 3];

        for (is_whole, seconds) in [true, false].into_iter().zip(&mut seconds[1..]) {
            let (mut watch, file) = (Stopwatch::start(), File::open(&self.path)?);
            for number in (0..VERSIONS).step_by(if is_whole { STEP } else { 1 }) {
                let version = if has_versions { file.open_version(&number.to_string())? } else { file.clone() };
                let (starts, count) =
                    if is_whole { (&[0][..], self.len) } else { (&self.starts[number][..], self.piece) };
                let data = version.dataset("data")?;
                for &start in starts {
                    let found = data.read_slice_raw::<u64>(start..start + count)?;
                    watch.pause(|| total = found.into_iter().fold(total, u64::wrapping_add));
                }
            }
            *seconds = watch.seconds();
        }
        Ok(Outcome { seconds, growth: self.path.metadata()?.len().saturating_sub(size), total })
    }
}

struct Stopwatch {
    started: Instant,
    paused: Duration,
}

impl Stopwatch {
    fn start() -> Self {
        Self { started: Instant::now(), paused: Duration::ZERO }
    }

    fn pause(&mut self, work: impl FnOnce()) {
        let started = Instant::now();
        work();
        self.paused += started.elapsed();
    }

    fn seconds(&self) -> f64 {
        (self.started.elapsed() - self.paused).as_secs_f64()
    }
}
