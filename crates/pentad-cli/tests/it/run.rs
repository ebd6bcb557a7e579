//! `pentad run`, on libraries that only say in which folder they were built.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use pentad_testkit::output;

const NAMES: [&str; 2] = ["libhdf5.so.320", "libhdf5_hl.so.320"];

fn compile(folder: &Path, source: &str, options: &[&str]) {
    fs::write(folder.join("source.c"), source).unwrap();
    output(Command::new("cc").arg("source.c").args(options).current_dir(folder));
}

fn add_libraries(root: &Path, folder: &str) {
    fs::create_dir(root.join(folder)).unwrap();
    for name in NAMES {
        let options = ["-shared", "-fPIC", "-Xlinker", "-soname", "-Xlinker", name, "-o", name];
        compile(&root.join(folder), &format!("const char *home(void) {{ return {folder:?}; }}"), &options);
    }
}

#[test]
fn a_program_with_its_own_libhdf5_gets_ours_from_any_folder_or_is_not_run() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    ["theirs", "plain", "my tools", "a;b", "a; b", "a:b", "$LIB"].iter().for_each(|name| add_libraries(root, name));
    // As conda's programs do, it finds its library by an `RPATH`, which comes before `LD_LIBRARY_PATH`.
    let program = "#include <stdio.h>\nconst char *home(void);\nint main(void) { fputs(home(), stdout); }";
    compile(root, program, &["theirs/libhdf5.so.320", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/theirs"]);
    let run = |folder: &str, line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pentad"));
        command.args(["run", "--lib", folder, "--", "sh", "-c", line]).current_dir(root).env("LD_LIBRARY_PATH", "");
        command
    };

    for folder in ["plain", "a;b"] {
        assert_eq!(output(&mut run(folder, "./a.out")), folder);
    }
    for (folder, words) in [
        ("my tools", "must hold \"libhdf5.so.320.pentad\""),
        ("a; b", "has \";\""),
        ("a:b", "has \":\""),
        ("$LIB", "has \"$LIB\""),
        ("absent", "--lib"),
    ] {
        let done = run(folder, "./a.out").output().unwrap();
        assert!(done.status.code() == Some(1) && String::from_utf8_lossy(&done.stderr).contains(words), "{done:?}");
    }

    let spaced = root.join("my tools").canonicalize().unwrap();
    NAMES.iter().for_each(|name| symlink(name, spaced.join(format!("{name}.pentad"))).unwrap());
    assert_eq!(output(&mut run("my tools", "cd theirs && ../a.out")), "my tools");
    for (before, after) in [("", ""), ("/earlier", ":/earlier")] {
        let search = output(run("my tools", "printenv LD_LIBRARY_PATH").env("LD_LIBRARY_PATH", before));
        assert_eq!(search, format!("{}{after}\n", spaced.display()));
    }
}
