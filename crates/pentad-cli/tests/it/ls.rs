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
fn a_tree_goes_on_past_groups_that_cannot_be_read() {
    let folder = Folder::with("f['g/x'] = f['y'] = 1\nf.attrs['spoilt'] = f['g'].attrs['spoilt'] = 1");
    assert!(folder.text("ls --tree a.h5/g//").ends_with("/g/\n└── x  int64  scalar  8 B\n"));
    // The version of an attribute's message stands eight bytes before its name.
    folder.patch(b"spoilt", -8, &[99]);
    let done = folder.command("ls --tree -v a.h5").output().unwrap();
    let expected = "    └── x  int64  scalar  8 B\n└── y      int64  scalar  8 B\n";
    assert_eq!((done.status.code(), str::from_utf8(&done.stdout).unwrap()), (Some(1), expected));
}
