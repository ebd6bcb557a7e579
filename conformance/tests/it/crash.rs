//! Crash safety at its full size, on files of both libraries.

use pentad_crashtest::{Bytes, Effort, Files, Tally, Witness, explore, kill_writers, tiers};
use pentad_engine::{Access, Creation, File, IfExists};
use pentad_format::superblock::BTreeK;
use pentad_format::{Bounds, Release};
use pentad_testkit::Peer;

const FULL: bool = cfg!(feature = "full");

/// No file at all, and one of each superblock version.
fn starting_images() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut libhdf5) = (folder.path().join("start.h5"), Witness::new(Peer::Serial.command("python")).unwrap());
    let mut images = vec![Vec::new()];
    for libver in ["earliest", "v108", "latest"] {
        libhdf5.make(&path, libver).unwrap();
        images.push(std::fs::read(&path).unwrap());
    }
    let creation = Creation { btree_k: BTreeK { chunk: 2, ..BTreeK::default() }, ..Creation::default() };
    let access = Access { bounds: Bounds { low: Release::Earliest, high: Release::LATEST }, ..Access::default() };
    File::create(&path, IfExists::Truncate, &creation, &access).unwrap().close().unwrap();
    images.push(std::fs::read(&path).unwrap());
    assert_eq!(images[1..].iter().map(|image| image[8]).collect::<Vec<_>>(), [0, 2, 3, 1]);
    images
}

#[test]
fn no_simulated_crash_breaks_a_promise() {
    let (seeds, effort) = if FULL { (0..8, Effort::FULL) } else { (8..9, Effort::QUICK) };
    let mut tally = Tally::default();
    for (number, image) in starting_images().into_iter().enumerate() {
        for seed in seeds.clone().map(|seed| seed + 9 * number as u64) {
            let workload = Files { seed, image: image.clone() };
            tally +=
                explore(&workload, effort).unwrap_or_else(|error| panic!("image {number}, seed {seed}: {error:#}"));
        }
    }
    println!("{} crash states under the engine: {tally:?}", tally.states());
    assert!(tally.states() >= if FULL { 100_000 } else { 1000 });
}

#[test]
fn no_simulated_crash_breaks_the_commit_layer() {
    let (seeds, effort) = if FULL { (210..240, Effort::FULL) } else { (100..130, Effort::QUICK) };
    let mut tally = Tally::default();
    for seed in seeds {
        tally += explore(&Bytes(seed), effort).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
    }
    println!("{} crash states of the commit layer alone: {tally:?}", tally.states());
    assert!(tally.in_recovery > 0);
}

#[test]
fn no_simulated_crash_breaks_a_burst_buffer() {
    let (seeds, one_in) = if FULL { (2..22, 1) } else { (22..23, 8) };
    let mut tally = Tally::default();
    for seed in seeds {
        for explored in [tiers::explore_container(seed, 200, one_in), tiers::explore_front(seed, 50, one_in)] {
            tally += explored.unwrap_or_else(|error| panic!("{error:#}"));
        }
    }
    println!("{} crash states with a burst buffer: {tally:?}", tally.states());
    assert!(tally.states() >= if FULL { 10_000 } else { 100 });
}

#[test]
fn each_kill_leaves_an_exact_state() {
    let count = if FULL { 1000 } else { 48 };
    let kills = kill_writers(count, || Peer::Serial.command("python")).unwrap();
    println!("{kills:?}");
    assert!(kills.count == count && kills.edited >= 3);
}
