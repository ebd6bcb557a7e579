//! One suite for every driver, and then what is particular to each.

mod members;
mod memory;

use std::io;
use std::path::{Path, PathBuf};

use pentad::driver::{Disk, Driver, Mode, OpenDriver};
use pentad::{File, FileBuilder, FileSpace, Release, Result, Strategy, s};
use pentad_testkit::{output, python};

use crate::assert_fails;

/// A driver of a user's own, with only the methods that are required.
struct Plain(Disk);

impl Driver for Plain {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.0.write(offset, data)
    }

    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }
}

#[derive(Debug)]
struct OpenPlain;

impl OpenDriver for OpenPlain {
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(Box::new(Plain(Disk::open(name, mode)?)))
    }
}

/// A driver, with a place for its file.
struct Case {
    driver: &'static str,
    options: FileBuilder,
    path: PathBuf,
    folder: tempfile::TempDir,
}

impl Case {
    fn new(driver: &'static str) -> Self {
        let (options, folder) =
            (File::with_options().sync(false), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let options = match driver {
            "family" => options.family(50_001),
            "custom" => options.custom(OpenPlain),
            "paged" => options
                .file_space(FileSpace { strategy: Strategy::Paged, ..FileSpace::default() })
                .page_buffer(16 << 10),
            _ => options.driver(pentad::driver::DriverSpec::named(driver).unwrap()),
        };
        Self { driver, options, path: folder.path().join(if driver == "family" { "f%03d.h5" } else { "f" }), folder }
    }

    fn all() -> [Self; 9] {
        ["sec2", "stdio", "core", "direct", "family", "split", "multi", "paged", "custom"].map(Self::new)
    }

    /// Creates the file, with `values(0, 100_000)` as its dataset `data`.
    fn filled(self) -> Self {
        let file = self.options.create(&self.path).unwrap();
        file.new_dataset_builder().with_data(&values(0, 100_000)).create("data").unwrap();
        file.close().unwrap();
        self
    }

    /// Opens the file, which must be sound.
    #[track_caller]
    fn open(&self) -> File {
        let file = self.options.open(&self.path).unwrap();
        let report = file.check().unwrap();
        assert!(report.is_sound() && report.leaked() < 1 << 20, "{}: {report}", self.driver);
        file
    }

    fn member(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn values(turn: usize, count: usize) -> Vec<i32> {
    (0..count).map(|at| (at * 7 + turn) as i32).collect()
}

fn check(file: &File, turns: usize) -> Result<()> {
    assert_eq!(file.len()?, turns + 2);
    assert!(file.dataset("log")?.read_raw::<i32>()?.into_iter().eq((0..turns).flat_map(|turn| values(turn, 1500))));
    for turn in 0..turns {
        let group = file.group(format!("turn{turn}"))?;
        let read = |name| group.dataset(name)?.read_raw::<i32>();
        assert!(read("plain")? == [&[turns as i32 - 1], &values(turn, 30_000)[1..]].concat());
        assert!(read("fixed")? == values(turn, 1200) && read("growing")? == values(turn, 1200));
        assert!(group.dataset("text")?.read_raw::<String>()?.iter().map(String::len).eq(0..20));
        assert_eq!((group.attr("a19")?.read_scalar::<i32>()?, group.group("many")?.len()?), (19, 60));
        assert!(group.attr("long")?.read_raw::<i32>()? == values(turn, 3000));
    }
    Ok(())
}

/// Adds every kind of index and heap, as `turn.py` does.
fn add(file: &File, turn: usize) -> Result<()> {
    let log = if turn > 0 { file.dataset("log") } else { file.new_dataset::<i32>().shape(0..).chunk(3).create("log") };
    log?.append(&values(turn, 1500))?;
    let group = file.create_group(format!("turn{turn}"))?;
    group.new_dataset_builder().with_data(&values(turn, 30_000)).create("plain")?;
    group.new_dataset_builder().with_data(&values(turn, 1200)).chunk(100).deflate(1).create("fixed")?;
    group.new_dataset::<i32>().shape((30.., 40..)).chunk((2, 2)).create("growing")?.write_raw(&values(turn, 1200))?;
    group.new_dataset_builder().with_data(&Vec::from_iter((0..20).map(|len| "x".repeat(len)))).create("text")?;
    (0..20).try_for_each(|index| group.set_attr(format!("a{index}"), &index))?;
    group.new_attr_builder().with_data(&values(turn, 3000)).create("long")?;
    (0..60).try_for_each(|index| group.create_group(format!("many/{index}")).map(drop))?;
    file.new_dataset_builder().with_data(&values(turn, 20_000)).create(format!("scratch{turn}"))?;
    if turn > 0 {
        file.unlink(format!("scratch{}", turn - 1))?;
    }
    (0..=turn)
        .try_for_each(|earlier| file.dataset(format!("turn{earlier}/plain"))?.write_slice_raw(&[turn as i32], s![..1]))
}

/// PyPI's libhdf5 has no direct driver, and opens that file as a plain one; the conformance run uses the real one.
#[test]
fn the_libraries_take_turns_on_one_file() -> Result<()> {
    let variants = [(false, 0), (false, 1), (true, 0), (true, 1)];
    let cases = Vec::from_iter(variants.into_iter().flat_map(|variant| Case::all().map(|case| (case, variant))));
    for step in 0..4 {
        let mut theirs = python();
        theirs.args(["-c", include_str!("turn.py")]);
        for (case, (latest, first)) in cases.iter().filter(|(_, (_, first))| (*first..first + 3).contains(&step)) {
            let (turn, low) = (step - first, if *latest { Release::LATEST } else { Release::Earliest });
            if step % 2 == 1 {
                theirs.arg(format!("{}:{latest}:{turn}:{}", case.driver, case.path.display()));
                continue;
            }
            let options = case.options.clone().libver_bounds(low, Release::LATEST);
            let file = if turn == 0 { options.create(&case.path) } else { options.open_rw(&case.path) }?;
            file.flush()?;
            add(&file, turn)?;
            file.flush()?;
            file.close()?;
        }
        if step % 2 == 1 {
            output(&mut theirs);
        }
    }
    cases.iter().try_for_each(|(case, _)| check(&case.open(), 3))
}

#[test]
fn threads_write_and_read_unaligned_pieces() -> Result<()> {
    for case in Case::all().map(Case::filled) {
        let data = case.options.open_rw(&case.path)?.dataset("data")?;
        let new = values(1, 100_000);
        std::thread::scope(|scope| {
            for (index, piece) in new.chunks(12_345).enumerate() {
                let (data, place) = (&data, index * 12_345..index * 12_345 + piece.len());
                scope.spawn(move || {
                    data.write_slice_raw(piece, s![place.clone()]).unwrap();
                    assert!(data.read_slice_raw::<i32>(s![place]).unwrap() == piece);
                });
            }
        });
        drop(data);
        assert!(case.open().dataset("data")?.read_raw::<i32>()? == new, "{}", case.driver);
    }
    Ok(())
}

#[test]
fn creating_again_leaves_nothing_of_the_old_file() -> Result<()> {
    for case in Case::all().map(Case::filled) {
        assert_fails(case.options.create_excl(&case.path), "exists");
        assert!(case.open().dataset("data")?.read_raw::<i32>()? == values(0, 100_000));
        case.options.create(&case.path)?.close()?;
        let sizes = case.folder.path().read_dir()?.map(|entry| entry.unwrap().metadata().unwrap().len());
        assert_eq!(sizes.sum::<u64>(), case.open().size(), "{}", case.driver);
        assert!(case.open().size() <= 4096);

        let data = case.options.open_rw(&case.path)?.new_dataset::<i32>().shape(100_000).create("data")?;
        data.write_slice_raw(&[1], s![7..8])?;
        drop(data);
        assert_eq!(case.open().dataset("data")?.read_raw::<i32>()?.iter().sum::<i32>(), 1);
    }
    Ok(())
}

#[test]
fn transactions_and_snapshots_work() -> Result<()> {
    for case in Case::all().map(Case::filled) {
        let file = case.options.open_rw(&case.path)?;
        let (before, transaction) = (file.snapshot()?, file.begin()?);
        file.dataset("data")?.write_raw(&values(1, 100_000))?;
        add(&file, 0)?;
        transaction.rollback()?;
        file.transaction(|file| file.dataset("data")?.write_slice_raw(&[-1], s![..1]))?;
        assert!(before.dataset("data")?.read_raw::<i32>()? == values(0, 100_000), "{}", case.driver);
        drop((before, file));
        assert_eq!(case.open().member_names()?, ["data"]);
        assert!(case.open().dataset("data")?.read_raw::<i32>()? == [&[-1], &values(0, 100_000)[1..]].concat());
    }
    Ok(())
}

#[test]
fn a_user_block_moves_every_address() -> Result<()> {
    for mut case in Case::all() {
        case.options = case.options.userblock(64 << 10);
        let file = case.options.create(&case.path)?;
        add(&file, 0)?;
        file.close()?;
        add(&case.options.open_rw(&case.path)?, 1)?;
        check(&case.open(), 2)?;
    }
    Ok(())
}

#[test]
fn a_missing_file_is_not_found_and_can_be_appended_to() -> Result<()> {
    for case in Case::all() {
        assert_fails(case.options.open(&case.path), "No such file");
        case.options.append(&case.path)?.set_attr("a", &1)?;
        assert!(case.options.append(&case.path)?.attr_exists("a")?);
    }
    Ok(())
}

#[test]
fn a_page_buffer_needs_pages() {
    let case = Case::new("paged");
    assert_fails(File::with_options().page_buffer(1 << 20).create(&case.path), "needs a paged file");
    assert_fails(case.options.clone().page_buffer(100).create(&case.path), "smaller than a page");
    assert_fails(case.options.multi().create(&case.path), "neither pages");
    assert_eq!(case.folder.path().read_dir().unwrap().count(), 0);
}
