use serde_json::{Value, json};

use crate::Folder;

const FILE: &str = "
    x = f.create_dataset('g/x', (4, 600), '>i2', maxshape=(None, 600), chunks=(2, 600), fletcher32=True)
    x[:2] = 1
    x.attrs['unit'] = 'm'
    f['g/y z'] = np.array([(1, 0.25)], [('n', '<u2'), ('v', '<f8')])
    f['same'], f['soft'] = x, h5py.SoftLink('/g')";

#[test]
fn lists_as_h5ls_does() {
    let folder = Folder::with(FILE);
    let expected = r"/                        Group
/g                       Group
/g/x                     Dataset {4/Inf, 600}
/g/y\ z                  Dataset {1}
/same                    Dataset, same as /g/x
/soft                    Soft Link {/g}
";
    assert_eq!(folder.text("ls -r a.h5"), expected);
    assert!(folder.text("ls -dl a.h5/g").ends_with("    Data:\n         {n=1, v=0.25}\n"));
    assert!(folder.text("ls -dx a.h5/g").ends_with(" 01:00:00:00:00:00:00:00:d0:3f\n"));
    assert!(folder.complaint("ls a.h5/h", 1).contains("does not exist"));
    assert!(folder.complaint("ls b.h5/g", 1).contains("No such file"));
}

#[test]
fn draws_a_tree_and_writes_json() {
    let folder = Folder::with(FILE);
    let expected = "a.h5/
├── g/
│   ├── x          int16be  4 x 600 (max unlimited x 600)  4.69 KiB  chunks 2 x 600  fletcher32  1.00:1
│   │   └── @unit  string  scalar
│   └── y z        {n: uint16, v: float64}  1  10 B
├── same           same as /g/x
└── soft           -> /g
";
    assert_eq!(folder.text("ls --tree -v a.h5"), expected);
    let entries: Vec<Value> = serde_json::from_str(&folder.text("ls --json a.h5")).unwrap();
    assert_eq!(entries.len(), 6);
    assert_eq!(entries[2]["max_shape"], json!([null, 600]));
    assert_eq!(entries[2]["stored_bytes"], 2404);
    assert_eq!(entries[2]["attributes"], json!([{"name": "unit", "type": "string", "shape": []}]));
    assert_eq!(entries[5], json!({"file": "a.h5", "path": "/soft", "kind": "soft link", "target": "/g"}));
}

#[test]
fn names_cannot_steer_a_terminal() {
    let folder = Folder::with("f['a\\x1b[2J\\nb'] = h5py.SoftLink('/\\x1b]0;title\\x07')\nf['s'] = 'one\\rtwo'");
    let on_terminal = "import os, pty; os.chdir(args[0]); pty.spawn(args[1:], stdin_read=lambda _: b'')";
    for words in [["ls", "-r"], ["ls", "--tree"], ["dump", "-n"], ["dump", "-y"]] {
        let program = env!("CARGO_BIN_EXE_pentad");
        let text = pentad_testkit::h5py(on_terminal, &[&folder.0.path(), &program, &words[0], &words[1], &"a.h5"]);
        assert!(text.contains("\\033]0;title\\007") && text.contains("a\\033[2J\\"), "{text}");
        assert!(!text.replace("\r\n", "").contains(char::is_control), "{text:?}");
    }
}
