//! A terminal gets a file's text with escapes, and a pipe gets its bytes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use crate::Folder;

/// What the command prints to a terminal, which must hold no control character.
#[track_caller]
fn on_terminal(folder: &Folder, line: &str) -> String {
    let script = "import os, pty; os.chdir(args[0]); pty.spawn([args[1], *args[2].split()], stdin_read=lambda _: b'')";
    let text = pentad_testkit::h5py(script, &[&folder.0.path(), &env!("CARGO_BIN_EXE_pentad"), &line]);
    assert!(!text.replace("\r\n", "").contains(char::is_control), "{text:?}");
    text
}

#[test]
fn names_cannot_steer_a_terminal() {
    let folder = Folder::with("f['a\\x1b[2J\\nb'] = h5py.SoftLink('/\\x1b]0;title\\x07')\nf['s'] = 'one\\rtwo'");
    for line in ["ls -r a.h5", "ls --tree a.h5", "dump -n a.h5", "dump -y a.h5"] {
        let text = on_terminal(&folder, line);
        assert!(text.contains("\\033]0;title\\007") && text.contains("a\\033[2J\\"), "{text}");
    }
}

#[test]
fn a_filters_name_cannot_steer_a_terminal() {
    let folder = Folder::with("f.create_dataset('x', data=np.zeros(999), compression='lzf')");
    // A filter's id stands eight bytes before its name.
    folder.patch(b"lzf\0", -8, &40_000_u16.to_le_bytes());
    folder.patch(b"lzf\0", 0, b"\x1b[2J");
    assert!(on_terminal(&folder, "check a.h5").contains("[2J"));
}

#[test]
fn verbose_rewrites_keep_names_that_are_not_utf8() {
    let folder = Folder::with("f[b'caf\\xe9'] = np.zeros((4, 4))");
    let copied = folder.command("copy -v -i a.h5 -o b.h5 -d x -s").arg(OsStr::from_bytes(b"caf\xe9")).output().unwrap();
    assert_eq!(copied.stdout, b"Copying file <a.h5> and object <caf\xe9> to file <b.h5> and object <x>\n");
    let repacked = folder.command("repack -v -l CHUNK=2 a.h5 c.h5").output().unwrap();
    assert!(repacked.stdout.contains_str(b"could not create dataset </caf\xe9>"), "{repacked:?}");
}
