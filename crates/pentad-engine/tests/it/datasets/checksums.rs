//! Stored checksums: damage is found, and nothing else is taken for damage.

use std::path::PathBuf;

use pentad_engine::check::Remark;
use pentad_engine::{ChecksumState, ErrorKind, ExternalFile, Unverified};
use pentad_filters::spec;
use pentad_format::UNLIMITED;
use pentad_format::fill::AllocationTime;

use super::*;

/// No band of this shape is a whole number of units.
const DIMS: [u64; 2] = [400, 1000];

fn summed(creation: DatasetCreation) -> DatasetCreation {
    DatasetCreation { checksums: true, ..creation }
}

fn layouts() -> [DatasetCreation; 4] {
    [
        DatasetCreation::default(),
        chunked(&[10, 100], &[]),
        chunked(&DIMS, &[]),
        chunked(&[100, 1000], &[spec::shuffle()]),
    ]
    .map(summed)
}

fn counting() -> Vec<i32> {
    (0..400_000).collect()
}

fn row(number: u64) -> Selection {
    Selection::block(&[number, 0], &[1, DIMS[1]])
}

/// A file whose dataset "d" counts up.
fn sample(folder: &Path, low: Release, creation: DatasetCreation) -> PathBuf {
    let path = folder.join("file");
    let file = create(&path, low);
    put(&make(&file, "d", &INT, Dataspace::fixed(&DIMS), creation).unwrap(), &Selection::All, &counting()).unwrap();
    close_clean(file);
    path
}

/// Flips a bit this far into the storage of "d", or into its first chunk.
fn flip(path: &Path, into: u64) -> u64 {
    let dataset = open(&File::open(path, &Access::default()).unwrap(), "d", None);
    let offset = dataset.offset().unwrap_or_else(|| dataset.chunk_at(0).unwrap().unwrap().offset) + into;
    let mut bytes = std::fs::read(path).unwrap();
    bytes[offset as usize] ^= 4;
    std::fs::write(path, bytes).unwrap();
    offset
}

fn state(path: &Path, name: &str) -> ChecksumState {
    open(&File::open(path, &Access::default()).unwrap(), name, None).checksum_state()
}

#[test]
fn a_flipped_bit_is_an_error_that_names_the_dataset_and_the_range() {
    let folder = tempfile::tempdir().unwrap();
    // The bits lie in a unit that two bands share, where there are bands.
    let places =
        ["elements [49, 152] to [65, 535]", "the chunk at [0, 0]", "the chunk at [0, 0]", "the chunk at [0, 0]"];
    for ((creation, place), into) in layouts().into_iter().zip(places).zip([261_000, 3999, 200_001, 399_999]) {
        let path = sample(folder.path(), Release::Earliest, creation);
        let (offset, file) = (flip(&path, into), File::open(&path, &Access::default()).unwrap());
        let dataset = open(&file, "d", None);
        let damaged = if into == 3999 { 9 } else { 50 };
        for selection in [Selection::All, row(damaged), Selection::block(&[0, 99], &[400, 1])] {
            let error = get(&dataset, &selection).unwrap_err();
            assert!(error.to_string().contains(&format!("\"/d\": damaged data in {place}: bytes")), "{error}");
            let ErrorKind::Checksum { offsets, .. } = error.kind() else { panic!("{error}") };
            assert!(offsets.contains(&offset) && offsets.end - offsets.start <= 65_536);
        }
        assert_eq!(get(&dataset, &row(399)).unwrap(), counting()[399_000..]);
        let mut values = vec![0; 400_000];
        dataset.read_unverified(&Selection::All, MemoryMut::flat(&INT, bytemuck::cast_slice_mut(&mut values))).unwrap();
        assert_eq!(values.iter().zip(counting()).filter(|(found, right)| **found != *right).count(), 1);
        if dataset.chunk_dims().is_some() {
            fails(dataset.read_chunk(&[0, 0], &mut Vec::new()), place);
        }
        let report = file.check().unwrap();
        assert!(report.problems.len() == 1 && report.to_string().contains(place), "{report}");
    }
}

#[test]
fn damage_outlasts_a_write_beside_it_and_ends_when_its_unit_is_written_anew() {
    let folder = tempfile::tempdir().unwrap();
    let path = sample(folder.path(), Release::LATEST, summed(DatasetCreation::default()));
    flip(&path, 5);
    let file = modify(&path);
    let dataset = open(&file, "d", None);
    put(&dataset, &row(3), &counting()[3000..4000]).unwrap();
    file.flush().unwrap();
    fails(get(&dataset, &row(0)), "do not match their checksum");
    for (number, values) in (0..17).zip(counting().chunks(1000)) {
        put(&dataset, &row(number), values).unwrap();
        file.settle_datasets().unwrap();
    }
    assert_eq!(get(&dataset, &Selection::All).unwrap(), counting());
    close_clean(file);
}

#[test]
fn space_that_was_never_written_takes_few_entries_and_must_hold_zeros() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let file = create(&path, Release::Earliest);
    let dataset = make(&file, "d", &INT, Dataspace::fixed(&[5 << 20]), summed(DatasetCreation::default())).unwrap();
    for at in [3 << 20, 0, (5 << 20) - 2, 16_383, 3 << 20] {
        put(&dataset, &Selection::block(&[at], &[2]), &[7, 8]).unwrap();
        file.flush().unwrap();
    }
    assert_eq!(get(&dataset, &Selection::block(&[16_382], &[4])).unwrap(), [0, 7, 8, 0]);
    assert!(file.size() < (20 << 20) + 4096);
    drop(dataset);
    close_clean(file);
    flip(&path, 1 << 20);
    fails(get(&open(&modify(&path), "d", None), &Selection::block(&[1 << 18], &[1])), "elements [262144] to [278527]");
}

#[test]
fn checksums_follow_rollbacks_stored_chunks_resizing_and_deleting() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("file"), Release::LATEST);
    for (filters, allocation) in [(&[][..], Some(AllocationTime::Early)), (&[spec::deflate(1)], None)] {
        let creation = DatasetCreation { allocation, ..summed(chunked(&[100], filters)) };
        let dataset = make(&file, "d", &INT, Dataspace::growable(&[40_000], &[UNLIMITED]), creation).unwrap();
        let mut values = counting()[..40_000].to_vec();
        put(&dataset, &Selection::All, &values).unwrap();
        let transaction = file.begin().unwrap();
        put(&dataset, &Selection::block(&[50], &[500]), &[9; 500]).unwrap();
        dataset.resize(&[777]).unwrap();
        transaction.rollback().unwrap();
        let mut stored = Vec::new();
        let mask = dataset.read_chunk(&[100], &mut stored).unwrap();
        dataset.write_chunk(&[0], mask, &stored).unwrap();
        values.copy_within(100..200, 0);
        dataset.resize(&[1234]).and_then(|()| dataset.resize(&[40_000])).unwrap();
        values[1234..].fill(0);
        assert_eq!(get(&dataset, &Selection::All).unwrap(), values);
        assert_eq!(file.check().unwrap().verified, 1);
        file.root().unwrap().unlink(b"d").unwrap();
    }
    close_clean(file);
}

#[test]
fn what_libhdf5_has_changed_is_unverified() {
    let folder = tempfile::tempdir().unwrap();
    for (creation, low) in layouts().into_iter().zip([Release::Earliest, Release::LATEST].into_iter().cycle()) {
        let path = sample(folder.path(), low, creation);
        python("assert (h5py.File(path)['d'][...].ravel() == np.arange(400000)).all()", &path);
        assert_eq!(state(&path, "d"), ChecksumState::Verified);
        python("with h5py.File(path, 'r+') as f: f['d'][0, 0] = -1", &path);
        assert_eq!(state(&path, "d"), ChecksumState::Unverified(Unverified::Changed));

        let file = modify(&path);
        put(&open(&file, "d", None), &row(1), &[5; 1000]).unwrap();
        assert_eq!(get(&open(&file, "d", None), &Selection::block(&[0, 0], &[2, 1])).unwrap(), [-1, 5]);
        let report = file.check().unwrap();
        assert!(report.is_sound() && matches!(report.remarks[..], [Remark::Unverified { .. }]), "{report}");
        file.root().unwrap().unlink(b"d").unwrap();
        assert!(file.check().unwrap().is_clean());
    }
}

#[test]
fn what_cannot_keep_checksums_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = sample(folder.path(), Release::LATEST, summed(chunked(&[10, 100], &[])));
    let (file, space) = (File::open(&path, &writable(Release::LATEST)).unwrap(), || Dataspace::fixed(&[4]));
    let external = vec![ExternalFile { name: "raw".into(), offset: 0, size: 16 }];
    fails(make(&file, "e", &INT, space(), summed(DatasetCreation { external, ..Default::default() })), "external");
    let dataset = open(&file, "d", None);
    file.start_swmr().unwrap();
    fails(put(&dataset, &row(0), &[1; 1000]), "changing a dataset with checksums in SWMR mode");
    fails(make(&file, "e", &INT, space(), summed(DatasetCreation::default())), "in SWMR mode");
    assert_eq!(get(&dataset, &Selection::All).unwrap(), counting());
}
