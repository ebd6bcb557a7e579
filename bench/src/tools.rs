//! The command beside libhdf5's tools: whole processes, which write to a file.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use pentad_testkit::{Peer, dist, output};

use crate::Settings;
use crate::report::summary;

struct Case {
    name: &'static str,
    /// Python that fills `a` and `b`, the files `a.h5` and `b.h5`; `twin.h5` is a copy of the first.
    /// `n` shifts a size by the shape number, and `random` is seeded.
    make: &'static str,
    /// The tool without its `h5`, and its arguments.
    line: &'static str,
    check: Check,
}

/// What must be the same beside the exit code.
#[derive(PartialEq)]
enum Check {
    /// What is printed.
    Text,
    /// The file `out`.
    File,
    /// The content of the HDF5 file `out`, which h5diff must find the same as the input's.
    Content,
}

const FLOATS: &str = "a['x'] = random.normal(size=(n(2000), n(1000)))";
const INTEGERS: &str = "a['x'] = random.integers(0, 10 ** random.integers(1, 10, n(2_000_000)), dtype='i4')";
const PACKED: &str = "
a.create_dataset('x', data=random.normal(size=(n(50), n(200), n(200))).round(2).astype('f4'),
                 chunks=(10, 50, 50), compression='gzip', shuffle=True)";
const WORDS: &str = "
words = [f'sample-{number:x}' * (1 + number % 3) for number in random.integers(0, 1 << 40, n(200_000))]
a['fixed'] = np.array(words, 'S56')
a['variable'] = np.array(words, h5py.string_dtype())";
const RECORDS: &str = "
rows = np.zeros(n(200_000), [('id', 'i8'), ('energy', 'f8'), ('at', 'f4', 3), ('flag', '?'), ('tag', 'S6')])
rows['id'], rows['energy'], rows['at'] = np.arange(len(rows)), random.random(len(rows)), random.random((len(rows), 3))
rows['flag'], rows['tag'] = rows['energy'] > 0.5, 'muon'
a['x'] = rows";
const OBJECTS: &str = "
for number in range(n(100)):
    group = a.create_group(f'run {number}')
    for member in range(n(100)):
        group.create_dataset(f'd{member}', data=random.random(8)).attrs.update(unit='m', gain=member)";
const SMALL: &str = "a['x'] = np.arange(n(10))";

/// `x` goes into `a.h5` and `y` into `b.h5`, after `$change`, which may also set how each is stored.
macro_rules! grids {
    ($change:literal) => {
        concat!(
            "x = random.normal(size=(n(4000), n(4000))).round(3); y = x.copy(); first = second = {}\n",
            "packed = dict(chunks=(250, 250), compression='gzip', compression_opts=1, shuffle=True)\n",
            "few = random.integers(0, x.size, 20)\n",
            $change,
            "\na.create_dataset('x', data=x, **first); b.create_dataset('x', data=y, **second)"
        )
    };
}
const PLAIN_GRIDS: &str = grids!("");
const PACKED_GRIDS: &str = grids!("first = second = packed");
const SPARSE: &str = grids!("y.flat[few] += 1");
const PACKED_SPARSE: &str = grids!("y.flat[few] += 1; first = second = packed");
const NEAR: &str = grids!("y *= 1 + 1e-9 * random.random(y.shape)");
const FAR: &str = grids!("x, y = x[:250], y[:250] + 0.5");
const OTHER_CHUNKS: &str = grids!("first, second = packed, packed | dict(chunks=(16, x.shape[1]))");
const RECORD_PAIR: &str = "
rows = np.zeros(n(2_000_000), [('id', 'i8'), ('energy', 'f8'), ('at', 'f4', 3), ('flag', '?'), ('tag', 'S6')])
rows['id'], rows['energy'], rows['tag'] = np.arange(len(rows)), random.random(len(rows)), 'muon'
a['x'] = rows
rows['energy'][::100] += 1
b['x'] = rows";

const CASES: &[Case] = &[
    Case { name: "dump-floats", make: FLOATS, line: "dump a.h5", check: Check::Text },
    Case { name: "dump-integers", make: INTEGERS, line: "dump a.h5", check: Check::Text },
    Case { name: "dump-compressed", make: PACKED, line: "dump a.h5", check: Check::Text },
    Case { name: "dump-strings", make: WORDS, line: "dump a.h5", check: Check::Text },
    Case { name: "dump-compounds", make: RECORDS, line: "dump a.h5", check: Check::Text },
    Case { name: "dump-binary", make: FLOATS, line: "dump -b LE -o out a.h5", check: Check::File },
    Case { name: "dump-objects", make: OBJECTS, line: "dump a.h5", check: Check::Text },
    Case { name: "dump-headers", make: OBJECTS, line: "dump -H -p a.h5", check: Check::Text },
    Case { name: "dump-small", make: SMALL, line: "dump a.h5", check: Check::Text },
    Case { name: "ls-objects", make: OBJECTS, line: "ls -r a.h5", check: Check::Text },
    Case { name: "ls-verbose", make: OBJECTS, line: "ls -rv a.h5", check: Check::Text },
    Case { name: "ls-floats", make: FLOATS, line: "ls -d a.h5", check: Check::Text },
    Case { name: "ls-small", make: SMALL, line: "ls a.h5", check: Check::Text },
    Case { name: "diff-equal", make: PLAIN_GRIDS, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-equal-packed", make: PACKED_GRIDS, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-sparse", make: SPARSE, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-sparse-packed", make: PACKED_SPARSE, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-dense", make: NEAR, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-report", make: FAR, line: "diff -r a.h5 b.h5", check: Check::Text },
    Case { name: "diff-absolute", make: NEAR, line: "diff -d 1e-6 a.h5 b.h5", check: Check::Text },
    Case { name: "diff-relative", make: NEAR, line: "diff -p 1e-6 a.h5 b.h5", check: Check::Text },
    Case { name: "diff-other-chunks", make: OTHER_CHUNKS, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-compounds", make: RECORD_PAIR, line: "diff a.h5 b.h5", check: Check::Text },
    Case { name: "diff-strings", make: WORDS, line: "diff a.h5 twin.h5", check: Check::Text },
    Case { name: "diff-objects", make: OBJECTS, line: "diff a.h5 twin.h5", check: Check::Text },
    Case { name: "diff-small", make: SMALL, line: "diff a.h5 twin.h5", check: Check::Text },
    Case { name: "repack-plain", make: PLAIN_GRIDS, line: "repack a.h5 out", check: Check::Content },
    Case { name: "repack-as-stored", make: PACKED_GRIDS, line: "repack a.h5 out", check: Check::Content },
    Case {
        name: "repack-compress",
        make: PLAIN_GRIDS,
        line: "repack -f SHUF -f GZIP=1 a.h5 out",
        check: Check::Content,
    },
    Case { name: "repack-decompress", make: PACKED_GRIDS, line: "repack -f NONE a.h5 out", check: Check::Content },
    Case { name: "repack-rechunk", make: PACKED, line: "repack -l CHUNK=1x100x100 a.h5 out", check: Check::Content },
    Case { name: "repack-strings", make: WORDS, line: "repack a.h5 out", check: Check::Content },
    Case { name: "repack-objects", make: OBJECTS, line: "repack a.h5 out", check: Check::Content },
    Case { name: "repack-small", make: SMALL, line: "repack a.h5 out", check: Check::Content },
    Case { name: "stat-objects", make: OBJECTS, line: "stat a.h5", check: Check::Text },
];

const PRELUDE: &str = "
import shutil, sys, h5py, numpy as np
shape = int(sys.argv[2])
random = np.random.default_rng(shape)
n = lambda size: int(size * (random.uniform(0.7, 1.3) if shape else 1))
with h5py.File('a.h5', 'w') as a, h5py.File('b.h5', 'w') as b:
    exec(sys.argv[1])
shutil.copy('a.h5', 'twin.h5')";

pub fn run(settings: &Settings) -> Result<()> {
    let mut ratios = Vec::new();
    println!("{:22}{:>11}{:>11}", "", "libhdf5 ms", "Pentad ms");
    for case in CASES.iter().filter(|case| settings.wants(case.name)) {
        let folder = tempfile::tempdir()?;
        let arguments = ["-c", PRELUDE, case.make, &settings.shape.to_string()];
        output(Peer::Serial.command("python").args(arguments).current_dir(&folder));
        let mut best = [f64::MAX; 2];
        for _ in 0..settings.repeats {
            let theirs = case.once(&Peer::Serial.prefix(), folder.path(), &mut best[0])?;
            ensure!(case.once(&dist(), folder.path(), &mut best[1])? == theirs, "{} gave another result", case.name);
        }
        println!("{:22}{:11.1}{:11.1}{:7.1}x", case.name, best[0] * 1e3, best[1] * 1e3, best[0] / best[1]);
        ratios.push((case.name.to_owned(), best[0] / best[1]));
    }
    println!("Tools: {}", summary(&ratios));
    Ok(())
}

impl Case {
    /// Runs the tool under `prefix`, lowers `best` to its time, and returns its exit code and result.
    fn once(&self, prefix: &Path, folder: &Path, best: &mut f64) -> Result<(Option<i32>, Vec<u8>)> {
        let (tool, arguments) = self.line.split_once(' ').expect("a tool has arguments");
        let (printed, written) = (folder.join("printed"), folder.join("out"));
        let mut command = Command::new(prefix.join(format!("bin/h5{tool}")));
        command.args(arguments.split(' ')).current_dir(folder).stdout(File::create_new(&printed)?);
        let start = Instant::now();
        let status = command.status()?;
        *best = best.min(start.elapsed().as_secs_f64());
        if self.check == Check::Content {
            output(Peer::Serial.command("h5diff").args(["a.h5", "out"]).current_dir(folder));
        }
        let result = fs::read(if self.check == Check::File { &written } else { &printed })?;
        // Overwriting a file would cost the next run more than making one.
        [printed, written].iter().filter(|path| path.exists()).try_for_each(fs::remove_file)?;
        Ok((status.code(), result))
    }
}
