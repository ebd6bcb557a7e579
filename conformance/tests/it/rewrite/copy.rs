use pentad_testkit::corpus;

use super::{ours, same_text, theirs, try_all};

#[test]
fn copies_what_h5copy_does() {
    let plain = ["simple", "chunk", "compact", "compound", "compressed", "named_vl", "nested_vl", "grp_empty", "/"];
    let cases = plain.map(|source| ("h5copytst", source, "-d /copy")).into_iter().chain([
        ("h5copytst", "grp_nested", "-d /copy -f shallow"),
        ("h5copytst", "grp_attr", "-d /copy -f noattr"),
        ("h5copytst", "grp_nested", "-d /a/b/c -p"),
        ("h5copytst", "simple", "-d /a/b/c"),
        ("h5copytst", "absent", "-d /copy"),
        ("h5copy_ref", "/", "-d /copy -f ref"),
        ("h5copy_extlinks_src", "/group_ext", "-d /copy"),
        ("h5copy_extlinks_src", "/group_ext", "-d /copy -f ext"),
        ("h5copy_extlinks_src", "/group_ext/extlink_dset", "-d /copy"),
        ("h5copy_extlinks_src", "/group_ext/extlink_notyet1", "-d /copy"),
        ("h5copy_extlinks_src", "/group_ext/extlink_notyet2", "-d /copy -f ext"),
        ("../hdf5-h5diff/h5diff_softlinks", "/", "-d /copy -f soft"),
    ]);
    try_all("copy", &cases.collect::<Vec<_>>(), |(name, source, options)| {
        let (scratch, input) = (tempfile::tempdir().unwrap(), corpus().join(format!("hdf5-h5copy/{name}.h5")));
        let fixed = ["-v", "-i", input.to_str().unwrap(), "-o", "out.h5", "-s", source];
        let args = &[&fixed[..], &options.split(' ').collect::<Vec<_>>()].concat();
        let [actual, expected] =
            [(ours as fn(_, _, &[&str]) -> _, "ours.h5"), (theirs, "theirs.h5")].map(|(run, kept)| {
                let copied = run("h5copy", scratch.path(), args);
                let _ = std::fs::rename(scratch.path().join("out.h5"), scratch.path().join(kept));
                copied
            });
        if actual.code != expected.code {
            return Err(format!("{actual:?} for {expected:?}"));
        }
        let destination = options.split(' ').nth(1).unwrap();
        for diff in [ours, theirs].into_iter().filter(|_| expected.is_ok()) {
            same_text(&actual.out, &expected.out)?;
            let verdict = diff("h5diff", scratch.path(), &["ours.h5", "theirs.h5", destination]);
            if !verdict.is_ok() {
                return Err(format!("{verdict:?}"));
            }
        }
        Ok(true)
    });
}
