//! Stored checksums.

use pentad::parallel::Threads;
use pentad::{ChecksumState, File, Unverified};

use crate::{Scratch, assert_fails};

/// Its datasets `plain` and `packed` count up to 17,000 and 3,000, and `tiny`, which is compact, up to 3.
const FIRST_FORMAT: &[u8] = include_bytes!("checksums-1.h5");

fn sample() -> Scratch {
    let scratch = Scratch::new();
    std::fs::write(&scratch.path, FIRST_FORMAT).unwrap();
    scratch
}

fn state(scratch: &Scratch, name: &str) -> ChecksumState {
    scratch.open().dataset(name).unwrap().checksum_state()
}

fn flip(scratch: &Scratch, values: [i32; 3]) {
    let (mut bytes, wanted) = (std::fs::read(&scratch.path).unwrap(), values.map(i32::to_le_bytes).concat());
    let at = bytes.windows(12).position(|it| it == wanted).unwrap();
    bytes[at] ^= 1;
    std::fs::write(&scratch.path, bytes).unwrap();
}

/// Every release must verify this file, and keep its checksums when it changes it.
#[test]
fn the_first_format_stays_readable() {
    let scratch = sample();
    let file = File::open_rw(&scratch.path).unwrap();
    for (name, len) in [("plain", 17_000), ("packed", 3000), ("tiny", 3)] {
        let dataset = file.dataset(name).unwrap();
        assert_eq!(dataset.read_raw::<i32>().unwrap(), Vec::from_iter(1..=len));
        dataset.write_slice_raw(&[-7, -8, -9], 0..3).unwrap();
    }
    assert_eq!(file.check().unwrap().verified, 3);
    drop(file);

    flip(&scratch, [16_500, 16_501, 16_502]);
    let plain = File::open(&scratch.path).unwrap().dataset("plain").unwrap();
    assert_fails(plain.read_raw::<i32>(), "\"/plain\": damaged data in elements [16384] to [16999]");
    assert_eq!(plain.unverified().read_slice_raw::<i32>(16_499..16_501).unwrap(), [16_501, 16_501]);
}

#[test]
fn the_header_covers_compact_data_whoever_changes_it() {
    let scratch = sample();
    scratch.h5py("f['tiny'][:] = [-4, -5, -6]");
    assert_eq!(state(&scratch, "tiny"), ChecksumState::Verified);
    flip(&scratch, [-4, -5, -6]);
    assert_fails(File::open(&scratch.path).unwrap().dataset("tiny"), "checksum");
}

#[test]
fn libhdf5_leaves_its_mark_wherever_the_message_has_moved() {
    let scratch = Scratch::new();
    let file = scratch.create();
    for count in 0..9 {
        let data = file.new_dataset_builder().with_data(&[1, 2, 3]).checksums(true).create(count.to_string()).unwrap();
        // A neighbour keeps the header from growing in its place.
        file.create_group(format!("after {count}")).unwrap();
        (0..count).for_each(|name| data.set_attr(name.to_string(), &vec![0_u8; 170 - 20 * count]).unwrap());
    }
    drop(file);
    assert_eq!(scratch.open().check().unwrap().verified, 9);
    scratch.h5py("for count in range(9): f[str(count)][0] = 7");
    (0..9).for_each(|count| {
        assert_eq!(state(&scratch, &count.to_string()), ChecksumState::Unverified(Unverified::Changed))
    });
}

#[test]
fn a_copy_by_libhdf5_is_unverified_even_at_the_address_of_its_original() {
    let scratch = Scratch::new();
    scratch.create().new_dataset::<i32>().shape(100).chunk(10).checksums(true).create("x").unwrap();
    let script = "
        import shutil
        shutil.copy(args[0], args[0] + '.kept')
        with h5py.File(args[0] + '.kept') as kept, h5py.File(args[0], 'r+') as f:
            del f['x']
            kept.copy('x', f)
            assert h5py.h5o.get_info(f['x'].id).addr == h5py.h5o.get_info(kept['x'].id).addr
    ";
    pentad_testkit::h5py(script, &[&scratch.path]);
    assert_eq!(state(&scratch, "x"), ChecksumState::Unverified(Unverified::Copied));
}

#[test]
fn ranks_verify_checksums_but_cannot_keep_them() {
    let scratch = sample();
    flip(&scratch, [16_500, 16_501, 16_502]);
    Threads::run(2, |ranks| {
        let file = File::with_options().communicator(ranks).open_rw(&scratch.path).unwrap();
        let plain = file.dataset("plain").unwrap();
        assert_fails(plain.read_raw::<i32>(), "do not match their checksum");
        for plain in [plain.collective(), plain] {
            assert_fails(plain.write_slice_raw(&[0], 0..1), "a dataset with checksums in a file that ranks share");
        }
        assert_fails(file.new_dataset::<i32>().shape(4).checksums(true).create("new"), "in a file that ranks share");
        file.close().unwrap();
    });
}

#[test]
fn an_unverified_handle_salvages_values_that_are_read_on_all_cores() -> pentad::Result<()> {
    let (scratch, mut rows) = (Scratch::new(), Vec::from_iter((0..600_000).map(|number| (number,))));
    scratch.create().new_dataset_builder().with_data(&rows).checksums(true).create("rows")?;
    flip(&scratch, [500_000, 500_001, 500_002]);
    rows[500_000].0 ^= 1;
    let damaged = File::open(&scratch.path)?.dataset("rows")?;
    assert_fails(damaged.read_raw::<(i32,)>(), "damaged data");
    assert!(damaged.unverified().read_raw::<(i32,)>()? == rows);
    Ok(())
}
