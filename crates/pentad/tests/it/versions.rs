//! Named versions.

use std::os::unix::fs::FileExt;

use pentad::diff::{self, Options, Outcome};
use pentad::{File, FileSpace, Release, s};

use crate::{Scratch, assert_fails};

/// 1 MiB of elements.
const LEN: usize = 1 << 18;

fn ramp() -> Vec<i32> {
    (0..LEN as i32).collect()
}

fn names(file: &File) -> Vec<String> {
    file.versions().unwrap().into_iter().map(|version| version.name).collect()
}

fn numbers(file: &File, version: &str) -> pentad::Result<Vec<i32>> {
    file.open_version(version)?.dataset("x")?.read_raw()
}

/// A closed file whose dataset `x` is a ramp in the version `first`.
fn with_a_version() -> Scratch {
    let scratch = Scratch::new();
    let file = scratch.create();
    file.new_dataset_builder().with_data(&ramp()).create("x").unwrap();
    file.name_version("first").unwrap();
    scratch
}

#[test]
fn space_follows_what_changed_and_comes_back() {
    let scratch = with_a_version();
    let (file, mut values, tenth) = (File::open_rw(&scratch.path).unwrap(), ramp(), LEN / 10);
    let (x, start, mut states) = (file.dataset("x").unwrap(), file.size(), Vec::new());
    let mut step = |turn: usize| {
        values[turn % 10 * tenth..][..tenth].iter_mut().for_each(|value| *value += 1);
        // What is overwritten with the same bytes costs nothing.
        x.write_raw(&values).unwrap();
        file.name_version(&turn.to_string()).unwrap();
        states.push(values.clone());
    };
    (0..10).for_each(&mut step);
    let full = file.size();
    assert!(full - start < 1_300_000, "{}", full - start);
    file.drop_version("first").unwrap();
    for turn in 10..30 {
        file.drop_version(&(turn - 10).to_string()).and_then(|()| file.sync()).unwrap();
        step(turn);
    }
    assert!(file.size() < full + 800_000, "{}", file.size() - full);
    drop((x, file));
    let file = scratch.open();
    assert!((20..30).all(|turn| numbers(&file, &turn.to_string()).unwrap() == states[turn]));
    assert_eq!(file.check().unwrap().leaks, []);
}

#[test]
fn an_open_version_outlasts_its_name_and_its_data() {
    let scratch = with_a_version();
    let file = File::open_rw(&scratch.path).unwrap();
    let first = file.open_version("first").unwrap();
    file.unlink("x").and(file.drop_version("first")).and(file.sync()).unwrap();
    file.new_dataset_builder().with_data(&vec![7; LEN]).create("y").unwrap();
    file.flush().unwrap();
    assert!(first.dataset("x").unwrap().read_raw::<i32>().unwrap() == ramp());
    assert!(first.is_read_only() && names(&file).is_empty() && names(&first).is_empty());
}

#[test]
fn after_libhdf5_a_version_is_right_or_refused() {
    let scratch = Scratch::new();
    scratch.h5py("f['x'] = np.arange(1 << 18, dtype='i4')");
    File::open_rw(&scratch.path).unwrap().name_version("first").unwrap();
    scratch.h5py("assert list(f) == ['x'] and f['x'][-1] == (1 << 18) - 1; f['y'] = np.ones(5000); f.attrs['a'] = 1");
    assert!(numbers(&scratch.open(), "first").unwrap() == ramp());
    assert_eq!(scratch.open().open_version("first").unwrap().member_names().unwrap(), ["x"]);

    scratch.h5py("f['x'][100_000] = -1");
    let (file, mut changed) = (File::open_rw(&scratch.path).unwrap(), ramp());
    changed[100_000] = -1;
    file.name_version("second").unwrap();
    file.dataset("x").unwrap().write_raw(&vec![0; LEN]).unwrap();
    drop(file);
    let file = scratch.open();
    assert!(numbers(&file, "second").unwrap() == changed);
    assert_fails(numbers(&file, "first"), "version \"first\" has lost the 4096 bytes");
    let first = file.open_version("first").unwrap();
    assert_eq!(first.dataset("x").unwrap().read_slice_raw::<i32>(s![5..7]).unwrap(), [5, 6]);
}

#[test]
fn versions_outlast_the_conversion_of_an_old_style_root() {
    for by_libhdf5 in [false, true] {
        let scratch = Scratch::new();
        let script =
            "with h5py.File(args[0], 'w', libver='earliest') as f: f['x'] = [1, 2]; f.attrs['a'] = np.ones(40)";
        pentad_testkit::h5py(script, &[&scratch.path]);
        File::open_rw(&scratch.path).unwrap().name_version("first").unwrap();
        if by_libhdf5 {
            // Its own group info message takes the attribute's place, ahead of ours.
            scratch.h5py("del f.attrs['a']; f['far'] = h5py.ExternalLink('other.h5', '/')");
        } else {
            File::open_rw(&scratch.path).unwrap().link_external("other.h5", "/", "far").unwrap();
        }
        assert_eq!(names(&scratch.open()), ["first"]);
        let file = File::open_rw(&scratch.path).unwrap();
        file.name_version("second").and(file.drop_version("first")).unwrap();
        assert_eq!(file.open_version("second").unwrap().member_names().unwrap(), ["far", "x"]);
        file.drop_version("second").and(file.close()).unwrap();
        scratch.h5py("assert list(f) == ['far', 'x']; f['y'] = 1");
        assert!(names(&scratch.open()).is_empty());
    }
}

#[test]
fn a_diff_of_two_versions_reads_only_what_changed() {
    for is_chunked in [false, true] {
        let scratch = Scratch::new();
        let (file, values) = (scratch.create(), ramp());
        let builder = file.new_dataset_builder().with_data(&values);
        let x = if is_chunked { builder.chunk(LEN / 16) } else { builder }.create("x").unwrap();
        file.name_version("a").and(x.write_slice_raw(&[-1], s![LEN - 1..])).and(file.name_version("b")).unwrap();
        drop((x, file));
        let bytes = std::fs::read(&scratch.path).unwrap();
        let pair = [100_000_i32, 100_001].map(i32::to_le_bytes).concat();
        let at = bytes.windows(8).position(|it| it == pair).unwrap();
        std::fs::File::options().write(true).open(&scratch.path).unwrap().write_all_at(&[9], at as u64).unwrap();

        let file = scratch.open();
        assert_fails(numbers(&file, "a"), "has lost");
        let [a, b] = ["a", "b"].map(|name| file.open_version(name).unwrap());
        let report = diff::compare(&a, &b, &Options::default()).unwrap();
        assert!(matches!(&report.findings[..], [it] if matches!(&it.outcome, Outcome::Different(it) if it.count == 1)));
    }
}

#[test]
fn what_cannot_be_done_says_why() {
    let scratch = with_a_version();
    assert_fails(scratch.open().name_version("second"), "read-only");
    let file = File::open_rw(&scratch.path).unwrap();
    assert_fails(file.name_version("first"), "version \"first\" already exists");
    for name in ["", "a/b", "a@b", "a\n", &"a".repeat(256)] {
        assert_fails(file.name_version(name), "a version's name has");
    }
    assert_fails(file.open_version("none"), "version \"none\" does not exist");
    assert_fails(file.drop_version("none"), "version \"none\" does not exist");
    assert_fails(file.transaction(|file| file.name_version("second")), "a transaction is open");
    assert_eq!(names(&file), ["first"]);
    drop(file);

    let file = File::with_options().libver_bounds(Release::LATEST, Release::LATEST).create(&scratch.path).unwrap();
    assert_fails(file.name_version("first").and(file.start_swmr()), "a file with named versions");
    drop(file);
    let file =
        File::with_options().file_space(FileSpace { persist: true, ..FileSpace::default() }).create(&scratch.path);
    assert_fails(file.unwrap().name_version("first"), "persistent free space");
}

#[test]
fn a_damaged_record_costs_the_versions_alone() {
    let scratch = with_a_version();
    let mut bytes = std::fs::read(&scratch.path).unwrap();
    let at = bytes.windows(4).position(|it| it == b"PFHR").unwrap();
    bytes[at + 70] ^= 1;
    std::fs::write(&scratch.path, bytes).unwrap();
    let file = File::open_rw(&scratch.path).unwrap();
    assert_fails(file.versions(), "damaged record of versions");
    file.set_attr("note", &1).and(file.flush()).unwrap();
    assert!(file.dataset("x").unwrap().read_raw::<i32>().unwrap() == ramp() && !file.check().unwrap().is_sound());
}

/// Every release must read this file, and keep its versions when it changes it.
#[test]
fn the_first_format_stays_readable() {
    let scratch = Scratch::new();
    std::fs::write(&scratch.path, include_bytes!("versions-1.h5")).unwrap();
    let file = File::open_rw(&scratch.path).unwrap();
    file.dataset("x").unwrap().write_raw(&[0; 2000]).and(file.flush()).unwrap();
    assert_eq!(names(&file), ["ones", "twos"]);
    assert!(numbers(&file, "ones").unwrap() == [1; 2000] && numbers(&file, "twos").unwrap() == [2; 2000]);
}

#[test]
fn chunks_that_change_throughout_move_and_others_stay() {
    let scratch = Scratch::new();
    let (file, mut values, chunk) = (scratch.create(), ramp(), LEN / 8);
    let x = file.new_dataset_builder().with_data(&values).chunk(chunk).checksums(true).create("x").unwrap();
    let offsets = || (0..8).map(|number| x.chunk_info(number).unwrap().unwrap().offset).collect::<Vec<_>>();
    file.name_version("0").unwrap();
    let mut states = vec![values.clone()];
    for turn in 1..6 {
        let (before, size) = (offsets(), file.size());
        values[turn * chunk..][..chunk + 5000].iter_mut().for_each(|value| *value += 1);
        assert_fails(file.transaction(|_| x.write_raw(&vec![3; LEN]).and(file.flush())), "a transaction is open");
        x.write_raw(&values).and_then(|()| file.name_version(&turn.to_string())).unwrap();
        assert!((0..8).zip(offsets()).all(|(number, offset)| (offset != before[number]) == (number == turn)));
        assert!(file.size() - size < 4 * (chunk as u64 + 5000) + 50_000, "{}", file.size() - size);
        states.push(values.clone());
    }
    drop(x);
    file.unlink("x").and_then(|()| file.drop_version("2")).and_then(|()| file.close()).unwrap();
    scratch.h5py("f['y'] = np.ones(500_000)");
    let file = File::open_rw(&scratch.path).unwrap();
    file.new_dataset_builder().with_data(&vec![7; LEN]).create("z").unwrap();
    for turn in [0, 1, 3, 4, 5] {
        assert!(numbers(&file, &turn.to_string()).unwrap() == states[turn]);
        file.drop_version(&turn.to_string()).unwrap();
    }
    let report = file.check().unwrap();
    assert!(report.is_clean() && report.free > 4 * LEN as u64, "{report}");
}

#[test]
fn a_block_that_libhdf5_overwrote_and_that_is_put_right_is_kept_again() {
    let scratch = with_a_version();
    scratch.h5py("f['x'][100_000] = -1");
    let file = File::open_rw(&scratch.path).unwrap();
    let x = file.dataset("x").unwrap();
    x.write_raw(&ramp()).and_then(|()| file.name_version("second")).unwrap();
    x.write_raw(&vec![0; LEN]).and_then(|()| file.flush()).unwrap();
    assert!(numbers(&file, "first").unwrap() == ramp() && numbers(&file, "second").unwrap() == ramp());
}
