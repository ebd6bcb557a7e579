//! Free space, with the two libraries taking turns on it.

use std::path::Path;

use pentad_engine::{Access, Creation, File, IfExists, TypeSpec};
use pentad_format::file_space::{FileSpace, Strategy};
use pentad_format::{Bounds, Encoder, Widths};

use crate::objects::{BYTE, EARLIEST, Folder, bytes_of, make_group, modify, python, read, set_bytes, writable};

/// Replaces the groups of every third name, from `first` on, with new ones.
fn churn(path: &Path, first: u8) {
    let root = modify(path);
    for number in (first..12).step_by(3) {
        let name = format!("g{number}");
        if root.exists(name.as_bytes()).unwrap() {
            root.unlink(name.as_bytes()).unwrap();
        }
        set_bytes(&make_group(&root, &name), "a", TypeSpec::Inline(BYTE), &vec![number; 700 * usize::from(number) + 1])
            .unwrap();
    }
}

#[test]
fn both_libraries_reuse_space_under_every_strategy() {
    let (folder, mut paths) = (Folder::new(), Vec::new());
    for (strategy, persist) in Strategy::ALL.into_iter().flat_map(|strategy| [(strategy, false), (strategy, true)]) {
        let file_space = FileSpace { strategy, persist, ..FileSpace::default() };
        let path = folder.path(&format!("{strategy:?}-{persist}.h5"));
        File::create(&path, IfExists::Fail, &Creation { file_space, ..Creation::default() }, &writable(EARLIEST))
            .unwrap();
        (0..3).for_each(|first| churn(&path, first));
        paths.push((path, file_space));
    }
    let theirs = "
        import glob
        for name in glob.glob(f'{path}/*.h5'):
            with h5py.File(name, 'r+') as f:
                for n in range(12):
                    assert (f[f'g{n}'].attrs['a'] == np.full(700 * n + 1, n)).all(), name
                for n in range(1, 12, 2):
                    del f[f'g{n}']
                for n in range(1, 12, 2):
                    f.create_group(f'g{n}').attrs['a'] = np.full(700 * n + 1, n, 'u1')
    ";
    for round in 0..3 {
        python(theirs, &folder.path(""));
        for (path, file_space) in &paths {
            churn(path, round);
            let before = std::fs::metadata(path).unwrap().len();
            (0..9).for_each(|first| churn(path, first % 3));
            let root = read(path);
            let (size, report) = (root.file().size(), root.file().check().unwrap());
            assert!(report.is_clean(), "{file_space:?}: {report}");
            assert_eq!(root.file().file_space().unwrap().strategy, file_space.strategy);
            assert_eq!(
                size < before + 30_000,
                file_space.strategy.tracks_free_space(),
                "{file_space:?}: {before} to {size}"
            );
            assert_eq!(bytes_of(&root.open(b"g5").unwrap().attribute(b"a").unwrap()), [5; 3501]);
        }
    }
}

/// A file with a hole that only Pentad's record knows of.
fn with_record(folder: &Folder, bounds: Bounds) -> std::path::PathBuf {
    let path = folder.path("record.h5");
    drop(folder.create("record.h5", bounds));
    (0..3).for_each(|first| churn(&path, first));
    modify(&path).unlink(b"g9").unwrap();
    assert!(read(&path).file().free_space().unwrap() > 6300);
    path
}

#[test]
fn the_record_outlives_changes_by_libhdf5() {
    for bounds in [EARLIEST, Access::default().bounds] {
        let folder = Folder::new();
        let path = with_record(&folder, bounds);
        let script = "
            with h5py.File(path, 'r+') as f:
                f.attrs['x'], f['elsewhere'], f['d'] = 1, h5py.ExternalLink('a', 'b'), np.arange(500)
                del f['g10'], f['g11']
                f.copy('/', 'copy')
        ";
        python(script, &path);
        let report = read(&path).file().check().unwrap();
        assert!(report.is_clean() && report.free > 6300, "{report}");
    }
}

#[test]
fn a_record_that_does_not_prove_itself_is_ignored() {
    let folder = Folder::new();
    let path = with_record(&folder, EARLIEST);
    let sound = std::fs::read(&path).unwrap();
    for (signature, offset) in [(b"PFRR", 4), (b"PFRR", 9), (b"PFRR", 23), (b"PFRA", 5), (b"PFRA", 12)] {
        let mut bytes = sound.clone();
        bytes[memchr::memmem::rfind(&sound, signature).unwrap() + offset] ^= 2;
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(read(&path).file().free_space().unwrap(), 0);
        churn(&path, 0);
        assert!(read(&path).file().check().unwrap().is_clean());
    }
}

#[test]
fn version_1_of_the_record_stays_as_it_is() {
    use pentad_format::Decoder;
    use pentad_format::file_space::{Anchor, Record, Usage};

    let group_info = b"\0\0PFRA\x00\x10\0\0\0\0\0\0\xa4\xa8\x70\x1d";
    let image = b"PFRR\x01\x3b\0\0\0\x00\x10\0\0\0\0\0\0\x02\0\0\0\
        \x00\x60\0\0\0\0\0\0\0\x00\x01\0\0\0\0\0\0\
        \x01\x00\x20\0\0\0\0\0\0\x00\x00\x01\0\0\0\0\0\xa4\xa8\x70\x1d";
    let record = Record { size: 59, ranges: vec![(Usage::Metadata, 96..256), (Usage::Raw, 8192..65_536)] };
    let mut written = Vec::new();
    let anchor = record.encode(4096, &mut Encoder::new(&mut written, Widths::default()));
    assert_eq!((&written[..], Some(anchor)), (&image[..], Anchor::decode(group_info)));
    assert_eq!(Record::decode(&mut Decoder::new("record", image, Widths::default()), anchor).unwrap(), record);
}
