//! The check, on files that libhdf5 writes and that are then damaged in one known place.

use std::sync::LazyLock;

use pentad_engine::check::{Problem, Report};
use pentad_engine::{Access, File, Result};
use pentad_testkit::h5py;

/// The same content under the earliest and the latest bounds.
static FILES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let script = "
        for libver in 'earliest', 'latest':
            with h5py.File(f'{args[0]}/{libver}', 'w', libver=libver) as f:
                f.create_dataset('plain', data=np.arange(200, dtype='u1'), chunks=(2,))
                f.create_dataset('growing', data=np.arange(300, dtype='u1'), chunks=(1,), maxshape=(None,))
                f.create_dataset('tiles', data=np.ones((10, 10), 'u1'), chunks=(1, 1), maxshape=(None, None))
                f.create_dataset('summed', data=np.frombuffer(b'first:__second:_', 'u1'), chunks=(8,), fletcher32=True)
                f.create_dataset('words', data=['one', 'seventeen letters'], chunks=(2,), dtype=h5py.string_dtype())
                f['type'] = np.dtype('i2')
                f.create_dataset('typed', (3,), f['type']).attrs.create('a', 1, dtype=f['type'])
                group = f.create_group('many')
                for n in range(60):
                    group[f'link {n}'] = f['plain']
                for n in range(12):
                    group.attrs[f'attribute {n}'] = n
    ";
    h5py(script, &[&folder.path()]);
    ["earliest", "latest"].map(|name| std::fs::read(folder.path().join(name)).unwrap())
});

fn check(bytes: &[u8]) -> Result<Report> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    File::open(&file, &Access::default())?.check()
}

fn find(bytes: &[u8], needle: &[u8]) -> usize {
    memchr::memmem::find(bytes, needle).unwrap_or_else(|| panic!("no {}", needle.escape_ascii()))
}

fn number(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
}

/// Checks a copy of `bytes` that has `new` at `at`, and expects damage that is described with `words`.
#[track_caller]
fn expect(bytes: &[u8], at: usize, new: &[u8], words: &str) -> Report {
    let mut bytes = bytes.to_vec();
    bytes[at..at + new.len()].copy_from_slice(new);
    let report = check(&bytes).unwrap();
    assert!(report.problems.iter().any(|problem| problem.to_string().contains(words)), "no {words:?} in:\n{report}");
    report
}

#[test]
fn sound_files_are_accounted_for() {
    for bytes in &*FILES {
        let report = check(bytes).unwrap();
        assert!(report.is_clean(), "{report}");
        assert_eq!((report.objects, report.chunks), (9, 503));
        assert_eq!(report.used + report.free + report.leaked(), bytes.len() as u64);
    }
}

#[test]
fn every_kind_of_block_is_verified() {
    let [earliest, latest] = &*FILES;
    for signature in ["TREE\0", "TREE\x01", "SNOD", "HEAP", "GCOL"] {
        let at = find(earliest, signature.as_bytes());
        expect(earliest, at, b"?", &format!("at address {at}:"));
    }
    for signature in "OHDR BTHD BTIN BTLF FAHD FADB EAHD EAIB EASB EADB FRHP FHDB FHIB FSHD FSSE".split(' ') {
        let at = find(latest, signature.as_bytes());
        expect(latest, at + 18, &[latest[at + 18] ^ 1], &format!("at address {at}:"));
    }
}

#[test]
fn version_1_trees_are_verified() {
    let bytes = &FILES[0];
    // The root of "plain": a prefix of 24 bytes, then keys of 24 with children of 8 between them.
    let root = find(bytes, b"TREE\x01\x01");
    let [left, right] = [48, 80].map(|offset| number(bytes, root + offset));
    expect(bytes, root + 48, &root.to_le_bytes(), "does not fit its place");
    expect(bytes, root + 5, &[200], "does not fit its place");
    expect(bytes, right + 8, &[0xff; 8], "left sibling");
    expect(bytes, left + 64, &[90], "keys are out of order");
    expect(bytes, left + 64, &[3], "not on the grid");
    expect(bytes, left + 24, &[1], "damaged chunk [0]");
    expect(bytes, left + 48, &(bytes.len() - 1).to_le_bytes(), "past the end of the file");
    expect(bytes, find(bytes, b"link 33"), b"z", "out of order");

    let report = expect(bytes, left + 48, &right.to_le_bytes(), "overlap");
    let [Problem::Overlap(chunk, node)] = &report.problems[..] else { panic!("{report}") };
    assert_eq!((chunk.len, node.address, node.object.as_ref().unwrap().as_slice()), (2, right as u64, &b"/plain"[..]));
    assert_eq!(report.leaked(), check(bytes).unwrap().leaked() + 2);
}

#[test]
fn chunks_and_heap_references_are_verified() {
    for bytes in &*FILES {
        let at = find(bytes, b"second:_");
        let report = expect(bytes, at, b"S", &format!("\"/summed\": damaged chunk [8] at address {at}"));
        assert_eq!(report.problems.len(), 1, "{report}");

        let descriptor = find(bytes, &[&17_u32.to_le_bytes()[..], &find(bytes, b"GCOL").to_le_bytes()].concat());
        expect(bytes, descriptor + 12, &[99], "\"/words\": damaged chunk [0]");
        expect(bytes, descriptor, &[40], "shorter than its element says");
    }
}

#[test]
fn link_counts_are_verified() {
    let mut bytes = FILES[0].clone();
    let header = |path: &[u8]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        File::open(&file, &Access::default()).unwrap().root().unwrap().open(path).unwrap().address() as usize
    };
    let (plain, named_type) = (header(b"plain"), header(b"type"));
    expect(&bytes, plain + 4, &[60], "counts 60 links, but 61 lead to it");
    expect(&bytes, named_type + 4, &[2], "counts 2 links, but 3 lead to it");
    bytes[plain + 4] = 62;
    let report = check(&bytes).unwrap();
    assert!(report.is_sound() && report.to_string().contains("counts 62 links, but only 61"), "{report}");
}

#[test]
fn no_damage_makes_it_panic() {
    let (mut rng, mut caught) = (fastrand::Rng::with_seed(3), 0);
    // Nothing in the earliest format has a checksum, so damage gets furthest there.
    let places: Vec<_> = (0..FILES[0].len()).filter(|&at| FILES[0][at] != 0).collect();
    for _ in 0..300 {
        let mut bytes = FILES[0].clone();
        let at = (places[rng.usize(..places.len())] + rng.usize(..2) * rng.usize(..8)).min(bytes.len() - 1);
        bytes[at] = [0, 1, 0xff, rng.u8(..)][rng.usize(..4)];
        caught += usize::from(!check(&bytes).is_ok_and(|report| report.is_sound()));
    }
    assert!(caught > 100, "only {caught} were caught");
}
