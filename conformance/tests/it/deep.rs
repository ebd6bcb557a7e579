//! A tree of groups 10,000 deep, with a type 128 deep at its end, through the C library and every tool.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use pentad_testkit::{Peer, dist, output};

use crate::support::{build, source};

#[test]
fn deep_trees_need_little_stack_and_memory() {
    let folder = tempfile::tempdir().unwrap();
    let (program, mut compiler) = (folder.path().join("program"), Command::new("cc"));
    compiler.arg("-pthread");
    build(compiler, &source("deep.c"), &dist(), &["hdf5"], &program);
    assert_eq!(output(Command::new(program).current_dir(&folder)), "7\n20000\n10002 10001\n");

    // What they print can be as long as the square of the depth, so it is only searched.
    let says = |line: &str, words: &str| {
        let mut tool = Command::new("sh");
        tool.args(["-c", "ulimit -s 256 && ulimit -d 524288 && exec \"$@\"", "sh"]);
        tool.arg(dist().join("bin/pentad")).args(line.split(' ')).env("PENTAD_THREADS", "2");
        let mut child = tool.current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let count = lines.filter(|line| line.as_ref().unwrap().contains(words)).count();
        assert!(child.wait().unwrap().success() && (count > 0 || words.is_empty()), "{line}");
    };
    says("check deep.h5", "10002 objects");
    says("stat deep.h5", "# of unique groups: 10001");
    for listing in ["ls -r", "ls -r -v -d", "ls --tree", "ls -r --json", "dump", "dump -n"] {
        says(&format!("{listing} deep.h5"), "nested");
    }
    says("repack deep.h5 repacked.h5", "");
    says("copy -i repacked.h5 -o copied.h5 -s g -d g", "");
    says("diff deep.h5 copied.h5", "");
    says("diff -v deep.h5 copied.h5", "nested");
    let script = "import h5py; print(list(h5py.File('copied.h5')['g/' * 10000]))";
    assert_eq!(output(Peer::Serial.command("python").args(["-c", script]).current_dir(&folder)), "['nested']\n");
}
