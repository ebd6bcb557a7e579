//! h5py as a SWMR writer and reader, with each library on either side.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use pentad_testkit::{Peer, workspace};

use super::on_pentad;

struct Party(Child, BufReader<ChildStdout>);

impl Party {
    fn start(is_ours: bool, role: &str, path: &Path) -> Self {
        let python = Peer::Serial.prefix().join("bin/python");
        let mut command = if is_ours { on_pentad(&python) } else { Command::new(python) };
        command.arg(workspace().join("crates/pentad/tests/it/swmr.py")).arg(role).arg(path).arg("300");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let printed = BufReader::new(child.stdout.take().unwrap());
        let mut party = Self(child, printed);
        party.expect("ready");
        party
    }

    fn expect(&mut self, word: &str) {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        assert_eq!(line.trim(), word);
    }

    fn go_on(&mut self) {
        writeln!(self.0.stdin.as_ref().unwrap()).unwrap();
    }
}

/// A reader would wait for ever for a writer that has failed.
impl Drop for Party {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_reader_follows_a_writer() {
    for (writes_ours, reads_ours) in [(true, false), (false, true), (true, true)] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("live.h5");
        let mut writer = Party::start(writes_ours, "write", &path);
        let mut reader = Party::start(reads_ours, "read", &path);
        writer.go_on();
        reader.expect("seen");
        writer.go_on();
        assert!(writer.0.wait().unwrap().success());
        reader.expect("seen");
        assert!(reader.0.wait().unwrap().success());
    }
}
