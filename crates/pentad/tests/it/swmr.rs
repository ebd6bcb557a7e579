//! A single writer and multiple readers, with libhdf5 on the other side.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use pentad::{File, Release};

use crate::{Scratch, assert_fails};

/// Enough for the tree to gain a level, and the array a secondary block.
const ROWS: usize = 400;

struct Libhdf5(Child);

impl Libhdf5 {
    fn start(role: &str, scratch: &Scratch) -> Self {
        let mut python = pentad_testkit::python();
        python.args(["-c", include_str!("swmr.py"), role]).arg(&scratch.path).arg(ROWS.to_string());
        let mut peer = Self(python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        peer.expect("ready");
        peer
    }

    fn expect(&mut self, word: &str) {
        let mut line = String::new();
        BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line.trim(), word);
    }

    fn go_on(&mut self) {
        self.0.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }
}

impl Drop for Libhdf5 {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn rows(range: std::ops::Range<usize>) -> Vec<i32> {
    (1 + range.start as i32 * 7..1 + range.end as i32 * 7).collect()
}

#[test]
fn libhdf5_follows_our_writer() {
    let scratch = Scratch::new();
    let file = File::with_options().libver_bounds(Release::V1_10, Release::LATEST).create(&scratch.path).unwrap();
    let new = || file.new_dataset::<i32>();
    let datasets = [
        new().shape((0.., 7)).chunk([1, 4]).create("array").unwrap(),
        new().shape((0.., 7)).chunk([16, 7]).deflate(4).create("deflated").unwrap(),
        new().shape((0.., 7..)).chunk([1, 2]).create("tree").unwrap(),
    ];
    file.start_swmr().unwrap();
    assert_fails(file.start_swmr(), "already");
    assert_fails(file.begin().map(drop), "no transactions");

    let mut reader = Libhdf5::start("read", &scratch);
    for row in 0..ROWS {
        datasets.iter().for_each(|dataset| dataset.append(&rows(row..row + 1)).unwrap());
        file.flush().unwrap();
        if row + 1 == ROWS / 2 || row + 1 == ROWS {
            reader.expect("seen");
        }
    }
    assert!(reader.0.wait().unwrap().success());
    drop((datasets, file));
    scratch.open();
    scratch.h5py("f['tree'].resize(500, 0); f['tree'][-1] = 3; assert f['tree'][399, 6] == 2800");
}

#[test]
fn we_follow_the_writer_of_libhdf5() {
    let scratch = Scratch::new();
    let mut writer = Libhdf5::start("write", &scratch);
    assert_fails(File::open(&scratch.path), "SWMR mode");
    let file = File::with_options().swmr(true).open(&scratch.path).unwrap();
    let datasets = file.datasets().unwrap();
    for goal in [ROWS / 2, ROWS] {
        writer.go_on();
        while datasets.iter().any(|dataset| dataset.shape()[0] < goal) {
            for dataset in &datasets {
                dataset.refresh().unwrap();
                assert_eq!(dataset.read_raw::<i32>().unwrap(), rows(0..dataset.shape()[0]), "{}", dataset.name());
            }
        }
    }
    assert!(writer.0.wait().unwrap().success());
}

#[test]
fn a_dead_writer_needs_force() {
    let scratch = Scratch::new();
    let mut writer = Libhdf5::start("write", &scratch);
    let file = File::with_options().swmr(true).open(&scratch.path).unwrap();
    let tree = file.dataset("tree").unwrap();
    writer.go_on();
    while tree.refresh().map(|()| tree.shape()[0]).unwrap() <= ROWS / 2 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    drop((tree, file, writer));

    assert_fails(File::open_rw(&scratch.path), "pentad recover --force");
    assert_fails(File::recover(&scratch.path), "--force");
    assert!(File::with_options().recover(&scratch.path, true).unwrap().cleared_mark);
    assert_eq!(scratch.open().dataset("tree").unwrap().read_raw::<i32>().unwrap(), rows(0..ROWS / 2 + 1));
    scratch.h5py("assert f['deflated'][200, 6] == 1407");
}

#[test]
fn writing_needs_the_format_of_1_10() {
    let scratch = Scratch::new();
    assert_fails(scratch.create().start_swmr(), "1.10");
    assert_fails(File::with_options().swmr(true).open_rw(&scratch.path), "1.10");
    File::with_options().swmr(true).create(&scratch.path).unwrap().create_group("new").unwrap();
    scratch.h5py("assert list(f) == ['new']");
}
