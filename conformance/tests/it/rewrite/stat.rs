use pentad_testkit::corpus;

use super::{ours, same_text, sample, split, theirs, try_all};

fn compare(path: &std::path::Path, options: &[&str]) -> Result<bool, String> {
    let (folder, name) = split(path);
    let args = &[options, &[name]].concat();
    let expected = theirs("h5stat", folder, args);
    if !expected.is_ok() {
        return Ok(false);
    }
    let actual = ours("h5stat", folder, args);
    same_text(&actual.out, &expected.out).map_err(|why| why + &actual.errors)
}

#[test]
fn prints_what_h5stat_does() {
    try_all("stat", &sample(4), |path| compare(path, &[]));
}

#[test]
fn takes_h5stats_options() {
    let options = ["-f", "-F", "-g -l 8", "-G", "-d -m 5", "-D", "-T", "-A -a 3", "-s", "-S", "-gGdDT", "--links=200"];
    try_all("stat's options", &options, |options| {
        compare(&corpus().join("hdf5-h5stat/h5stat_threshold.h5"), &options.split(' ').collect::<Vec<_>>())
    });
}
