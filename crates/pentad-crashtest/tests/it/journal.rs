//! Crashed files with each version of the journal, which every release must open. Never write them anew.

use std::path::PathBuf;

use pentad::{File, Recovery};
use pentad_testkit::h5py;

/// Killed behind the fence in its third flush, after part of that had spilled. It holds every kind of entry.
const TORN: &[u8] = include_bytes!("journal-1-torn.h5");

/// The same writer a moment earlier, on a device that then lost a sector of the second flush.
const POWER_CUT: &[u8] = include_bytes!("journal-1-power-cut.h5");

/// Killed behind the fence while closing a small edit, whose journal shares the file's last page.
const BRIEF: &[u8] = include_bytes!("journal-2-torn.h5");

fn place(folder: &tempfile::TempDir, image: &[u8]) -> PathBuf {
    let path = folder.path().join("crashed.h5");
    std::fs::write(&path, image).unwrap();
    path
}

fn assert_recovers(image: &[u8], flush: i32, recovery: Recovery) {
    let folder = tempfile::tempdir().unwrap();
    let path = place(&folder, image);
    let file = File::open(&path).unwrap();
    assert_eq!(file.dataset("whole").unwrap().read_raw::<i32>().unwrap(), (flush..flush + 3000).collect::<Vec<_>>());
    assert_eq!(file.dataset("log").unwrap().read_raw::<i32>().unwrap(), (0..=flush).collect::<Vec<_>>());
    drop(file);
    assert_eq!(std::fs::read(&path).unwrap(), image);

    assert_eq!(File::recover(&path).unwrap().journal, recovery);
    assert_eq!(File::recover(&path).unwrap().journal, Recovery::Clean);
    let script = "f = h5py.File(args[0]); print(f['whole'][-1], f['log'][-1])";
    assert_eq!(h5py(script, &[&path]), format!("{} {flush}\n", flush + 2999));
}

#[test]
fn a_torn_commit_is_undone() {
    assert_recovers(TORN, 2, Recovery::RolledBack);
    assert_recovers(BRIEF, 2, Recovery::RolledBack);
}

#[test]
fn lost_writes_lead_back_to_the_sync_point() {
    assert_recovers(POWER_CUT, 0, Recovery::ReturnedToSyncPoint);
}

#[test]
fn a_damaged_journal_never_ends_the_process() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let start = TORN.windows(8).rposition(|bytes| bytes == b"\x89PENTADJ").unwrap();
    let refusals = (0..60).filter(|_| {
        let mut image = TORN.to_vec();
        let reach = if random.bool() { 100 } else { image.len() - start };
        image[start + random.usize(..reach)] ^= 1 << random.u8(..8);
        let found = File::open(place(&folder, &image)).and_then(|file| file.dataset("log")?.read_raw::<i32>());
        found.inspect(|log| assert!([&[0][..], &[0, 1, 2]].contains(&&log[..]), "{log:?}")).is_err()
    });
    assert!(refusals.count() > 0);
}
