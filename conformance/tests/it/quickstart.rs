//! The README's first program, and the oldest libhdf5 that default files must suit.

use std::process::Command;

use pentad_testkit::{Peer, output};

#[test]
fn libhdf5_1_8_reads_the_quickstarts_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("first.h5");
    let printed = output(Command::new(env!("CARGO_BIN_EXE_readme-quickstart")).arg(&path));
    assert!(printed.contains("/temperature: [1000, 1000] in K") && printed.contains("[[306, 306.01"), "{printed}");
    let dumped =
        output(Peer::Old.command("h5dump").args(["-d", "/temperature", "-s", "100,64", "-c", "1,2"]).arg(&path));
    assert!(dumped.contains("(100,64): 306, 306.016") && dumped.contains("(0): \"K\""), "{dumped}");
}
