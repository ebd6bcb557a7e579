//! No name in a local file makes the library or a command fetch a URL or load code.

use std::process::Command;

use pentad_testkit::{Peer, output};

use super::python_on_pentad;
use crate::storage::servers::Server;
use crate::support::{our_tool, source};

const COMMANDS: [&str; 7] = [
    "ls -rdv --follow-symlinks stranger.h5",
    "dump stranger.h5",
    "check stranger.h5",
    "stat stranger.h5",
    "diff --follow-symlinks stranger.h5 twin.h5",
    "copy -f allflags -i stranger.h5 -s / -o copy.h5 -d all",
    "repack --merge -f GZIP=1 stranger.h5 repacked.h5",
];

#[test]
fn a_file_chooses_no_url_and_no_library() {
    let (server, scratch) = (Server::nginx(false), tempfile::tempdir().unwrap());
    let folder = scratch.path();
    let library = "#include <stdio.h>\n__attribute__((constructor)) void loaded(void) { fopen(\"loaded\", \"w\"); }\n";
    std::fs::write(folder.join("e.c"), library).unwrap();
    output(Command::new("cc").args(["-shared", "-fPIC", "e.c", "-o", "e.so"]).current_dir(folder));
    let mut maker = Peer::Serial.command("python");
    output(maker.arg(source("stranger.py")).args([&server.url("bucket/a.h5"), "./e.so"]).current_dir(folder));
    std::fs::copy(folder.join("stranger.h5"), folder.join("twin.h5")).unwrap();

    assert_eq!(python_on_pentad("stranger.py", folder, &[]), "done\n");
    for line in COMMANDS {
        let done = our_tool("pentad").args(line.split(' ')).current_dir(folder).output().unwrap();
        assert!(matches!(done.status.code(), Some(0..=2)) && !done.stderr.starts_with(b"error:"), "{line}: {done:?}");
    }
    assert_eq!(server.requests(), [""; 0]);
    assert!(!folder.join("loaded").exists());
}
