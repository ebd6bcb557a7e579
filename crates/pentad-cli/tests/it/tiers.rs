//! `pentad perf tiers`.

use super::Folder;

#[test]
fn it_times_each_tier_and_leaves_a_plain_file() {
    let folder = Folder::with("pass");
    let report = folder.text("perf tiers -L -P -S -e -c 999 -b 8 -w 3 -r 5 -i 5 -p 2 -n 3 --file b.h5");
    let times = |step| report.lines().find_map(|line| line.strip_prefix(step)?.split_whitespace().next());
    for (step, count) in [("Commit", "5"), ("Persist", "2"), ("Read /DL neighbour", "5"), ("Read /DP own", "2")] {
        assert_eq!(times(step), Some(count), "{report}");
    }
    let script = "with h5py.File(args[0]) as f: \
                  assert (f['DS'][:].ravel() - 72 * 10**12).tolist() == list(range(24 * 999))";
    pentad_testkit::h5py(script, &[&folder.0.path().join("b.h5")]);

    assert!(folder.complaint("perf tiers -n 2 --file a.h5", 1).contains("exists"));
    assert!(folder.text("perf tiers -v -d -c 2 -b 1").contains("30000000000000 30000000000001\n"));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
}
