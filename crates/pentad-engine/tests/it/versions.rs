//! The space that named versions take.

use std::path::{Path, PathBuf};

use pentad_engine::{Access, Alignment, File};

use crate::objects::{BYTE, EARLIEST, Folder, make_group, modify, read, set_bytes, writable};

/// The bytes in the longest range that nothing uses and that is not recorded as free.
fn longest_leak(path: &Path) -> u64 {
    let report = read(path).file().check().unwrap();
    assert!(report.is_clean(), "{report}");
    report.leaks.iter().map(|leak| leak.end - leak.start).max().unwrap_or(0)
}

/// A file with a record of free space, whose one hole is less than a block. `size` bytes lie before the anchors.
fn with_record(folder: &Folder, size: usize) -> PathBuf {
    let name = format!("{size}.h5");
    let root = folder.create(&name, EARLIEST);
    set_bytes(&root, "a", BYTE.into(), &vec![1; size]).unwrap();
    set_bytes(&root, "room", BYTE.into(), &[1; 100]).unwrap();
    set_bytes(&root, "last", BYTE.into(), &[1]).unwrap();
    set_bytes(&make_group(&root, "gone"), "a", BYTE.into(), &[1; 600]).unwrap();
    make_group(&root, "kept");
    root.delete_attribute(b"room").unwrap();
    root.unlink(b"gone").unwrap();
    folder.path(&name)
}

#[test]
fn the_gap_before_an_aligned_block_is_recorded_as_free() {
    let folder = Folder::new();
    let path = with_record(&folder, 2000);
    let access = Access { alignment: Alignment { threshold: 3000, multiple: 8192 }, ..writable(EARLIEST) };
    let root = File::open(&path, &access).unwrap().root().unwrap();
    set_bytes(&root.open(b"kept").unwrap(), "b", BYTE.into(), &[2; 5000]).unwrap();
    drop(root);
    assert!(longest_leak(&path) < 32);
}

#[test]
fn naming_a_version_leaks_no_space() {
    let folder = Folder::new();
    // Somewhere in this range, the anchor of free space and the link to the history lie in different blocks.
    for size in (4096..8192).step_by(8) {
        let path = with_record(&folder, size);
        for name in ["first", "second"] {
            modify(&path).file().name_version(name).unwrap();
            assert!(longest_leak(&path) < 512, "{size} {name}");
        }
    }
}
