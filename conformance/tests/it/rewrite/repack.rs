use std::path::Path;

use pentad_testkit::corpus;

use super::{ours, same_text, sample, split, theirs, try_all};

const OUTPUT: &str = "repacked.out";

/// Billions of elements that were never written, which h5diff takes minutes to walk.
const VAST: [&str; 2] = ["tbigdims.h5", "tiny_huge_1d_over_maxint.hdf5"];

/// Files that name others, which the output must then lie beside.
fn has_neighbours(path: &Path) -> bool {
    let (folder, name) = split(path);
    let report = ours("h5stat", folder, &["-d", name]).out;
    !report.contains("[VIRTUAL]: 0") || !report.contains("external files : 0")
}

fn repack(path: &Path, options: &[&str]) -> Result<bool, String> {
    let (scratch, (home, name)) = (tempfile::tempdir().unwrap(), split(path));
    let folder = scratch.path();
    let is_small = |entry: &std::fs::DirEntry| entry.metadata().unwrap().len() < 1 << 20;
    let neighbours = home.read_dir().unwrap().map(Result::unwrap).filter(is_small).map(|entry| entry.path());
    for file in
        has_neighbours(path).then_some(neighbours).into_iter().flatten().filter(|it| it != path).chain([path.into()])
    {
        std::fs::copy(&file, folder.join(file.file_name().unwrap())).unwrap();
    }
    let args = &[options, &[name, OUTPUT]].concat();
    let run = ours("h5repack", folder, args);
    // h5repack also succeeds by dropping what it cannot read.
    let they_can = || theirs("h5repack", folder, args).is_ok() && theirs("h5diff", folder, &[name, OUTPUT]).is_ok();
    if !run.is_ok() {
        return if they_can() || run.code != Some(1) { Err(format!("{run:?}")) } else { Ok(false) };
    }
    let diffs = [("our", ours as fn(_, _, &[&str]) -> _), ("their", theirs)];
    for (whose, diff) in diffs.into_iter().take(if VAST.contains(&name) { 1 } else { 2 }) {
        let verdict = diff("h5diff", folder, &[name, OUTPUT]);
        // A diff that cannot read the original cannot match it with a copy of its bytes either.
        if !verdict.is_ok()
            && std::fs::copy(path, folder.join("twin")).is_ok()
            && diff("h5diff", folder, &[name, "twin"]).code != verdict.code
        {
            return if whose == "our" || they_can() { Err(format!("{whose} diff: {verdict:?}")) } else { Ok(false) };
        }
    }
    let check = ours("pentad", folder, &["check", OUTPUT]);
    if !check.is_ok() && ours("pentad", folder, &["check", name]).is_ok() {
        Err(format!("{check:?}"))
    } else {
        Ok(true)
    }
}

#[test]
fn every_file_survives() {
    try_all("repack", &sample(5), |path| repack(path, &[]));
}

#[test]
fn every_file_survives_new_filters() {
    try_all("repack with filters", &sample(17), |path| repack(path, &["-L", "-f", "SHUF", "-f", "GZIP=1"]));
}

#[test]
fn every_file_survives_losing_its_chunks() {
    try_all("repack without chunks", &sample(23), |path| repack(path, &["--low=0", "-l", "CONTI"]));
}

#[test]
fn stores_datasets_as_h5repack_does() {
    let cases = [
        ("layout", "-f GZIP=3"),
        ("layout", "-f dset1,dset2:SZIP=8,NN"),
        ("layout", "-f SHUF -f FLET -l CHUNK=20x10"),
        ("layout", "-f SOFF=31,IN"),
        ("layout", "-f GZIP=1 -m 9000"),
        ("layout", "-l COMPA"),
        ("layout", "-l CHUNK=5"),
        ("layout", "-l dset_chunk:CONTI"),
        ("layout3", "-l CONTI"),
        ("layout3", "-f NONE"),
        ("filters", "-f NONE"),
        ("filters", "-l CHUNK=10x10"),
        ("nbit", "-f NBIT"),
        ("int32le_2d_ex", "-l CONTI"),
        ("paged_persist", "-P 0"),
        ("layout", "-L -S PAGE -G 512 -P 1 -T 2"),
        ("layout", "-u ublock.bin -b 2048"),
    ];
    try_all("repack's options", &cases, |(name, options)| {
        let (scratch, folder) = (tempfile::tempdir().unwrap(), corpus().join("hdf5-h5repack"));
        let (input, output) = (format!("h5repack_{name}.h5"), scratch.path().join(OUTPUT));
        let args = &[&options.split(' ').collect::<Vec<_>>()[..], &[&input, output.to_str().unwrap()]].concat();
        let [actual, expected] = [ours, theirs].map(|run| {
            assert!(run("h5repack", &folder, args).is_ok());
            let dump = theirs("h5dump", scratch.path(), &["-p", "-B", OUTPUT]).out;
            let is_choice = |line: &&str| !["OFFSET ", "SIZE "].iter().any(|word| line.trim().starts_with(word));
            dump.lines().filter(is_choice).collect::<Vec<_>>().join("\n")
        });
        same_text(&actual, &expected)
    });
}
