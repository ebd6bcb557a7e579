//! Buffers that are damaged, lost, stale or from the first release.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use pentad::tiers::{Container, Request};
use pentad::{File, Result};
use pentad_testkit::h5py;

use super::{create, grid};
use crate::assert_fails;

/// Flips a bit of the element at row 50 of `grid(seed)`, in the files at or in `place` that hold it.
fn flip(place: &Path, seed: u64) -> Result<()> {
    let paths = if place.is_dir() {
        fs::read_dir(place)?.map(|it| Ok(it?.path())).collect()
    } else {
        Ok::<_, std::io::Error>(vec![place.into()])
    };
    let (element, mut count) = (grid(seed)[(50, 0)].to_le_bytes(), 0);
    for path in paths? {
        if let Some(at) = fs::read(&path)?.windows(8).position(|bytes| bytes == element) {
            let file = fs::OpenOptions::new().write(true).open(path)?;
            std::os::unix::fs::FileExt::write_all_at(&file, &[element[0] ^ 4], at as u64)?;
            count += 1;
        }
    }
    assert_eq!(count, 1);
    Ok(())
}

fn commit(container: &Container, number: u64, name: &str) -> Result<()> {
    let transaction = container.start(&container.acquire(Request::Last)?, number)?;
    transaction.new_dataset_builder().with_data(&grid(number)).create(name)?;
    transaction.finish()
}

#[test]
fn a_flipped_bit_in_any_tier_names_the_dataset_and_the_range() -> Result<()> {
    let (_folder, path, container, _) = create()?;
    commit(&container, 2, "stored")?;
    let second = container.acquire(Request::Last)?;
    let stored = second.dataset("stored")?;
    second.persist().and_then(|()| second.evict(&stored))?;
    let replica = second.prefetch(&stored, ..)?;
    flip(container.buffer_folder(), 2)?;
    assert_fails(second.through(replica)?.dataset("stored")?.read_raw::<u64>(), "\"/stored\": ");
    assert!(stored.read_2d::<u64>()? == grid(2));

    commit(&container, 3, "logged")?;
    flip(container.buffer_folder(), 3)?;
    let third = container.acquire(Request::Last)?;
    assert_fails(third.dataset("logged")?.read_raw::<u64>(), "\"/logged\": ");
    assert_fails(third.persist(), "\"/logged\": bytes ");
    fs::remove_dir_all(container.buffer_folder())?;
    drop((container, second, third, stored));

    assert_eq!(File::open(&path)?.member_names()?, ["stored"]);
    flip(&path, 2)?;
    assert_fails(Container::open(&path)?.acquire(Request::Last)?.dataset("stored")?.read_raw::<u64>(), "\"/stored\": ");
    Ok(())
}

#[test]
fn the_log_guards_a_dataset_that_has_no_checksums_of_its_own() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("old.h5");
    h5py("h5py.File(args[0], 'w').create_dataset('data', (96, 999), 'u8')", &[&path]);
    let container = Container::open_rw(&path)?;
    let transaction = container.start(&container.acquire(Request::Last)?, 2)?;
    transaction.dataset("data")?.write(&grid(2)).and_then(|()| transaction.finish())?;
    flip(container.buffer_folder(), 2)?;
    assert_fails(container.acquire(Request::Last)?.dataset("data")?.read_raw::<u64>(), "\"/data\": bytes ");
    Ok(())
}

#[test]
fn versions_that_were_left_in_a_buffer_are_found_again() -> Result<()> {
    let (_folder, path, container, _) = create()?;
    commit(&container, 2, "data")?;
    assert_fails(File::open_rw(&path), "in use");
    drop(container);
    assert!(File::open(&path)?.is_empty()?);
    assert_eq!(Container::open(&path)?.versions()?, [1, 2]);
    assert_eq!(File::recover(&path)?.persisted, Some(2));
    assert_eq!(h5py("print(h5py.File(args[0])['data'][1, 1])", &[&path]), "2001001\n");
    assert_eq!(path.parent().unwrap().read_dir()?.count(), 1);
    Ok(())
}

#[test]
fn a_buffer_is_never_laid_over_a_file_that_has_changed() -> Result<()> {
    let (_folder, path, container, _) = create()?;
    commit(&container, 2, "data")?;
    let buffer = container.buffer_folder().to_owned();
    drop(container);
    h5py("h5py.File(args[0], 'r+')['theirs'] = 1", &[&path]);
    assert_fails(Container::open_rw(&path), "another program has changed the file");
    assert_fails(File::recover(&path), "another program has changed the file");
    fs::remove_dir_all(buffer)?;
    assert_eq!(Container::open_rw(&path)?.acquire(Request::Last)?.member_names()?, ["theirs"]);
    Ok(())
}

#[test]
fn a_damaged_log_is_an_error() -> Result<()> {
    let (_folder, path, container, _) = create()?;
    (2..4).try_for_each(|number| commit(&container, number, &number.to_string()))?;
    let log = container.buffer_folder().join("log.1");
    drop(container);
    let mut bytes = fs::read(&log)?;
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(log, bytes)?;
    assert_fails(Container::open_rw(&path), "a record in its log is damaged");
    Ok(())
}

/// Its writer was killed with version 3 in the file, 6 and 7 in the buffer, 2 pinned, and transaction 8 open.
/// Its log holds every kind of record but the one that ends a long log. Never write it anew.
#[test]
fn a_buffer_of_the_first_release_opens_whole() -> Result<()> {
    let (folder, sample) =
        (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/tiers/buffer-1"));
    let (path, buffer) = (folder.path().join("run.h5"), folder.path().join("run.h5.buffer"));
    fs::create_dir(&buffer)?;
    for entry in fs::read_dir(sample)? {
        let entry = entry?;
        fs::copy(
            entry.path(),
            if entry.file_name() == "run.h5" { path.clone() } else { buffer.join(entry.file_name()) },
        )?;
    }
    fs::File::options()
        .write(true)
        .open(&path)?
        .set_modified(UNIX_EPOCH + Duration::from_nanos(1_799_072_317_711_768_002))?;

    let container = Container::open_rw(&path)?;
    assert_eq!(container.versions()?, [3, 6, 7]);
    for version in [3, 6, 7] {
        let context = container.acquire(Request::Exact(version))?;
        assert_eq!(context.dataset("data")?.read_raw::<u64>()?, [version; 4200]);
        assert_eq!(context.attr("note")?.read_scalar::<String>()?, format!("version {version}"));
    }
    container.close()?;
    assert_eq!(Container::open(&path)?.versions()?, [7]);
    assert_eq!(h5py("f = h5py.File(args[0]); print(list(f), f['data'][-1])", &[&path]), "['data'] 7\n");
    Ok(())
}
