//! Damaged copies of corpus files, through the tools and the C library. [`watch`] says what counts as a fault.
//!
//! A copy's number is its seed, and `PENTAD_COPIES=FIRST..END` picks others than the usual ones.

mod watch;

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{fs, thread};

use fastrand::Rng;
use pentad_damage::{damage, mend_checksums};
use pentad_testkit::{corpus_files, dist, target};

use self::watch::{Tally, watch};
use crate::support::{built_on, our_tool, source};

const COPIES: u64 = if cfg!(feature = "full") { 100_000 } else { 400 };

/// A file larger than this is drawn less often, in proportion.
const SMALL: usize = 16 << 10;

const DUMPS: [&str; 4] = ["dump", "dump -p -B", "dump -R -r", "dump -q creation_order -p -i"];

/// One copy in four goes through one of these as well.
const OTHERS: [&str; 4] = ["ls -r -v", "ls -r -d", "ls --json", "stat"];

struct Original {
    path: PathBuf,
    image: Vec<u8>,
    /// Where the elements of its datasets lie.
    raw: Vec<Range<usize>>,
}

impl Original {
    fn load(path: PathBuf) -> Option<Self> {
        let (file, mut raw) = (pentad::File::open(&path).ok()?, Vec::new());
        let mut note = |start: u64, len: u64| raw.push(start as usize..start.saturating_add(len) as usize);
        // A few of the originals are damaged already.
        _ = file.visit(|member| {
            let Ok(dataset) = member.open()?.into_dataset() else { return Ok(()) };
            if dataset.dtype().is_indirect() {
                return Ok(());
            }
            dataset.offset().zip(dataset.storage_size().ok()).into_iter().for_each(|(start, len)| note(start, len));
            _ = dataset.visit_chunks(|chunk| {
                note(chunk.offset, chunk.size);
                ControlFlow::Continue(())
            });
            Ok(())
        });
        raw.sort_by_key(|range| range.start);
        Some(Self { image: fs::read(&path).unwrap(), path, raw })
    }

    /// One to eight fields are changed, mostly in metadata, and mostly with the checksums mended.
    fn damaged(&self, random: &mut Rng) -> Vec<u8> {
        let mut image = self.image.clone();
        let spared = if random.u8(..10) == 0 { &[] } else { &self.raw[..] };
        (0..1 << random.u8(..4)).for_each(|_| damage(&mut image, spared, random));
        match random.u8(..50) {
            0 => image.truncate(random.usize(..image.len())),
            1..10 => {}
            _ => mend_checksums(&mut image),
        }
        image
    }
}

fn try_copy(number: u64, originals: &[Original], (reader, folder): (&Path, &Path), tally: &Mutex<Tally>) {
    let mut random = Rng::with_seed(number);
    let original = loop {
        let drawn = &originals[random.usize(..originals.len())];
        if random.usize(..drawn.image.len()) < SMALL {
            break drawn;
        }
    };
    // It keeps its name, since it may link to itself.
    let copy = folder.join(original.path.file_name().unwrap());
    fs::write(&copy, original.damaged(&mut random)).unwrap();
    let tool = |line: &str| {
        let mut command = our_tool("pentad");
        command.args(line.split(' '));
        command
    };
    let (dump, other) = (DUMPS[random.usize(..DUMPS.len())], OTHERS.get(random.usize(..4 * OTHERS.len())));
    for mut command in [tool("check"), tool(dump), Command::new(reader)].into_iter().chain(other.copied().map(tool)) {
        let ending = watch(command.arg(&copy).current_dir(folder), &folder.join("errors"));
        if let Some(fault) = tally.lock().unwrap().add(ending) {
            let kept = target().join(format!("damaged/{number}.h5"));
            fs::create_dir_all(target().join("damaged")).and_then(|()| fs::copy(&copy, &kept)).unwrap();
            println!("copy {number} of {}, kept as {}: {command:?}: {fault}", original.path.display(), kept.display());
        }
    }
    fs::remove_file(copy).unwrap();
}

#[test]
fn damaged_copies_end_well() {
    let numbers = std::env::var("PENTAD_COPIES").map_or(0..COPIES, |range| {
        let (first, end) = range.split_once("..").expect("PENTAD_COPIES is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (folder, originals) = (tempfile::tempdir().unwrap(), corpus_files().into_iter().filter_map(Original::load));
    let (reader, originals) = (built_on(&dist(), &source("damaged.c"), folder.path()), Vec::from_iter(originals));

    let (left, tally) = (Mutex::new(numbers.clone()), Mutex::new(Tally::default()));
    let work = || {
        let folder = tempfile::tempdir().unwrap();
        for number in std::iter::from_fn(|| left.lock().unwrap().next()) {
            try_copy(number, &originals, (&reader, folder.path()), &tally);
        }
    };
    thread::scope(|scope| (0..thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work)));
    let tally = tally.into_inner().unwrap();
    println!("copies {numbers:?} of {} files: {tally:?}", originals.len());
    assert_eq!(tally.faults, 0);
    assert!(tally.succeeded > 0 && tally.refused > 0, "the damage is too light or too heavy to show anything");
}
