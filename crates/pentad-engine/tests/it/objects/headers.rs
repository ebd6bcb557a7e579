//! What headers hold beside links and attributes, and what stands in for them.

use pentad_engine::{ObjectSpec, Order};
use pentad_format::header::flags;
use pentad_format::superblock::BTreeK;

use super::*;

/// A file whose group `g` has a message of type 0x7777 with these flags.
fn with_unknown_message(folder: &Folder, flags: u8) -> (PathBuf, usize) {
    let name = format!("{flags}.h5");
    make_group(&folder.create(&name, EARLIEST), "g").set_comment(b"to be unknown").unwrap();
    let (path, mut bytes) = (folder.path(&name), std::fs::read(folder.path(&name)).unwrap());
    let at = bytes.windows(13).position(|window| window == b"to be unknown").unwrap() - 8;
    (bytes[at], bytes[at + 1], bytes[at + 4]) = (0x77, 0x77, flags);
    std::fs::write(&path, bytes).unwrap();
    (path, at)
}

#[test]
fn unknown_messages_are_kept_marked_or_refused() {
    let folder = Folder::new();
    for (before, after) in [(0, 0), (flags::MARK_IF_UNKNOWN, flags::MARK_IF_UNKNOWN | flags::WAS_UNKNOWN)] {
        let (path, at) = with_unknown_message(&folder, before);
        modify(&path).open(b"g").unwrap().adjust_link_count(true).unwrap();
        let bytes = std::fs::read(&path).unwrap();
        assert_eq!((bytes[at + 4], &bytes[at + 8..at + 21]), (after, &b"to be unknown"[..]));
    }
    let (path, _) = with_unknown_message(&folder, flags::NEEDED_TO_WRITE);
    read(&path).open(b"g").unwrap();
    fails(modify(&path).open(b"g"), "30583");
    fails(read(&with_unknown_message(&folder, flags::NEEDED_TO_READ).0).open(b"g"), "30583");
}

#[test]
fn times_are_kept_only_where_asked() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    let spec = GroupSpec { object: ObjectSpec::bare(), ..GroupSpec::default() };
    assert_eq!(
        root.create_group(b"bare", &spec, &LinkSpec::default()).unwrap().info().unwrap().times,
        Default::default()
    );
    let change = make_group(&root, "timed").info().unwrap().times.change;
    assert!(change.abs_diff(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as u32) < 600);
    drop(root);
    let printed = python("print(h5py.h5o.get_info(h5py.File(path)['timed'].id).ctime)", &folder.path("a.h5"));
    assert_eq!(printed.trim(), change.to_string());
}

#[test]
fn node_sizes_live_in_the_extension() {
    let (folder, btree_k) = (Folder::new(), BTreeK { group_leaf: 2, group_internal: 3, chunk: 5 });
    let (path, creation) = (folder.path("a.h5"), Creation { btree_k, ..Creation::default() });
    File::create(&path, IfExists::Fail, &creation, &writable(Bounds::default())).unwrap();
    assert_eq!(read(&path).file().superblock().btree_k, btree_k);
    let script = "
        k, options = ctypes.c_uint(), h5py.File(path).id.get_create_plist()
        lib.H5Pget_istore_k(hid(options), ctypes.byref(k))
        assert k.value == 5";
    python(script, &path);
}

#[test]
fn a_cache_image_is_read_and_dissolved_for_writing() {
    let folder = Folder::new();
    let path = folder.path("a.h5");
    let script = "
        access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
        access.set_libver_bounds(h5py.h5f.LIBVER_LATEST, h5py.h5f.LIBVER_LATEST)
        assert lib.H5Pset_mdc_image_config(hid(access), (ctypes.c_int * 3)(1, 1, -1)) == 0
        with h5py.File(h5py.h5f.create(path.encode(), fapl=access)) as f:
            for n in range(20): f.create_group(f'g{n}').attrs['text'] = f'number {n}'";
    python(script, &path);
    let before = std::fs::read(&path).unwrap();
    assert!(before.windows(4).any(|window| window == b"MDCI"));
    let root = read(&path);
    assert_eq!(root.links(Order::Name).unwrap().len(), 20);
    assert_eq!(text_of(&root.open(b"g7").unwrap().attribute(b"text").unwrap()), "number 7");
    drop(root);
    assert_eq!(std::fs::read(&path).unwrap(), before);

    let root = modify(&path);
    root.unlink(b"g3").unwrap();
    set_text(&root.open(b"g7").unwrap(), "more", "ours").unwrap();
    drop(root);
    let script = "
        f = h5py.File(path, 'r+')
        assert len(f) == 19 and dict(f['g7'].attrs) == dict(text='number 7', more='ours')
        assert all(group.attrs['text'] == 'number ' + name[1:] for name, group in f.items())";
    python(script, &path);
}
