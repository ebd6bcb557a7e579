use std::collections::BTreeSet;

use pentad_testkit::corpus;

use super::{Run, ours, same_text, theirs, try_all};

const OPTIONS: [&str; 16] = [
    "-c",
    "-r",
    "-v",
    "-v2",
    "-q",
    "-n 2",
    "-N",
    "-d 5",
    "-d 1e-16",
    "-p 0.05",
    "--use-system-epsilon",
    "--follow-symlinks",
    "--follow-symlinks --no-dangling-links",
    "--exclude-path /group1 --exclude-path /g1/dset1",
    "--exclude-path /dset1 --exclude-path /group10 --exclude-path /group1",
    "--exclude-attribute / --exclude-attribute /dset",
];

fn run(tool: fn(&str, &std::path::Path, &[&str]) -> Run, args: &str) -> Run {
    tool("h5diff", &corpus().join("hdf5-h5diff"), &args.split(' ').collect::<Vec<_>>())
}

/// The files that differ only in how their names end.
fn file_pairs() -> Vec<[String; 2]> {
    let names = corpus().join("hdf5-h5diff").read_dir().unwrap();
    let names: BTreeSet<_> = names.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    let endings = [["1", "2"], ["1", "3"], ["src", "trg"], ["1", "2-1"], ["filter", "filter2"]];
    let pairs = names.iter().flat_map(|name| {
        let stem = |ending| name.strip_suffix(".h5")?.strip_suffix(ending);
        endings.into_iter().filter_map(move |[a, b]| Some([name.clone(), format!("{}{b}.h5", stem(a)?)]))
    });
    pairs.filter(|[_, second]| names.contains(second)).collect()
}

/// The paths in a file, the root aside.
fn paths(name: &str) -> BTreeSet<String> {
    let listing = theirs("h5ls", &corpus().join("hdf5-h5diff"), &["-r", name]).out;
    listing.lines().filter_map(|line| line.split(' ').next()).filter(|path| *path != "/").map(String::from).collect()
}

/// Our verdict is h5diff's, unless h5diff passed something over.
fn same_verdict(args: &str) -> Result<bool, String> {
    let (actual, expected) = (run(ours, args), run(theirs, args));
    let passed_over = || run(theirs, &format!("-c {}", args.replace("-q ", ""))).out.contains("Not comparable");
    match (actual.code, expected.code) {
        (a, b) if a == b => Ok(true),
        (Some(1), Some(0)) if passed_over() => Ok(true),
        // h5diff takes all tiny numbers for zero.
        (Some(1), Some(0)) if args.starts_with("-p") && (args.contains("eps") || args.contains("/g1/d1 ")) => Ok(true),
        // Unless it is verbose, h5diff takes unlike links to one object for the same.
        (Some(1), Some(0)) if run(theirs, &format!("-v {}", args.replace("-q ", ""))).code == Some(1) => Ok(true),
        // h5diff applies a tolerance to the bytes of opaque values, which are no numbers.
        (Some(1), Some(0)) if args.starts_with("-d") && args.ends_with("/opaque") => Ok(true),
        // h5diff calls a user-defined link missing when it cannot follow it.
        (Some(1), Some(2)) if args.starts_with("--follow-symlinks") && args.ends_with("/ud_link") => Ok(true),
        // Its filter is missing, but chunks with the same bytes need none.
        (Some(0), Some(2)) if args.contains("tudfilter") => Ok(true),
        _ => Err(format!("{:?} for {:?}: {}", actual.code, expected.code, actual.errors)),
    }
}

fn with_options(operands: Vec<String>, step: usize) -> Vec<String> {
    let all = operands.iter().flat_map(|operands| OPTIONS.map(|options| format!("{options} {operands}")));
    // h5diff takes seconds for these.
    let is_quick = |args: &String| cfg!(feature = "full") || !args.contains("hyper");
    all.filter(is_quick).step_by(if cfg!(feature = "full") { 1 } else { step }).collect()
}

#[test]
fn files_get_h5diffs_verdict() {
    let operands = file_pairs().into_iter().flat_map(|[a, b]| [format!("{a} {b}"), format!("{b} {a}")]);
    try_all("diff of files", &with_options(operands.collect(), 3), |args| same_verdict(args));
}

#[test]
fn objects_get_h5diffs_verdict() {
    let mut operands = Vec::new();
    for [a, b] in file_pairs().into_iter().filter(|[a, _]| !a.contains("hyper")) {
        operands.extend(paths(&a).intersection(&paths(&b)).map(|path| format!("{a} {b} {path}")));
    }
    for name in ["basic1", "basic2", "types", "dtypes", "softlinks", "linked_softlink", "links", "comp_vl_strs"] {
        let name = format!("h5diff_{name}.h5");
        let paths = Vec::from_iter(paths(&name));
        operands.extend(paths.windows(2).map(|pair| format!("{name} {name} {} {}", pair[0], pair[1])));
    }
    try_all("diff of objects", &with_options(operands, 13), |args| same_verdict(args));
}

#[test]
fn reports_on_numbers_and_links_are_h5diffs() {
    let operands = [
        "h5diff_basic1.h5 h5diff_basic2.h5",
        "h5diff_basic1.h5 h5diff_basic1.h5 g1/dset5 g1/dset6",
        "h5diff_basic1.h5 h5diff_basic1.h5 g1/dset9 g1/dset10",
        "h5diff_dtypes.h5 h5diff_dtypes.h5 dset0a dset0b",
        "h5diff_types.h5 h5diff_types.h5 t1 t2",
        "h5diff_attr_v_level1.h5 h5diff_attr_v_level2.h5",
        "h5diff_danglelinks1.h5 h5diff_danglelinks2.h5",
        "h5diff_grp_recurse1.h5 h5diff_grp_recurse2.h5 grp1 grp1/grp2",
    ];
    let options = ["-c", "-r", "-v", "-v1", "-v2", "-v3", "-v -n 2", "-v -p 0.02", "-r -d 5"];
    let cases = operands.iter().flat_map(|operands| options.map(|it| format!("{it} {operands}")));
    // h5diff divides single-precision numbers in single precision.
    let cases: Vec<_> = cases.filter(|args| !(args.contains("-p") && args.contains("attr"))).collect();
    try_all("diff's reports", &cases, |args| same_text(&run(ours, args).out, &run(theirs, args).out));
}

#[cfg(feature = "full")]
#[test]
fn two_datasets_of_8_gib_take_under_256_mb() {
    let folder = tempfile::tempdir().unwrap();
    let mut python = pentad_testkit::Peer::Serial.command("python");
    python.args(["-c", include_str!("memory.py")]).arg(pentad_testkit::dist().join("bin/h5diff"));
    print!("{}", pentad_testkit::output(python.current_dir(folder.path())));
}
