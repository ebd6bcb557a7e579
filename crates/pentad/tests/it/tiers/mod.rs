//! Numbered transactions, read contexts and the burst buffer, case by case.

mod changes;
mod damage;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pentad::ndarray::Array2;
use pentad::tiers::{BurstBuffer, Container, Context, Request};
use pentad::types::ObjectReference;
use pentad::{File, Result, s};
use tempfile::TempDir;

use crate::assert_fails;

fn create() -> Result<(TempDir, PathBuf, Container, Context)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.h5");
    let container = Container::create(&path)?;
    let first = container.acquire(Request::Last)?;
    Ok((folder, path, container, first))
}

fn grid(seed: u64) -> Array2<u64> {
    Array2::from_shape_fn((96, 999), |(row, column)| seed * 1_000_000 + (row * 1000 + column) as u64)
}

#[track_caller]
fn assert_sound(path: &Path) -> Result<()> {
    let report = File::open(path)?.check()?;
    assert!(report.is_sound(), "{report:?}");
    Ok(())
}

/// The bytes that a folder's files take on the device.
fn room(folder: &Path) -> Result<u64> {
    use std::os::unix::fs::MetadataExt;
    fs::read_dir(folder)?.map(|entry| Ok(entry?.metadata()?.blocks() * 512)).sum()
}

#[test]
fn commits_follow_the_numbers_and_versions_stay_as_they_were() -> Result<()> {
    let (_folder, path, container, first) = create()?;
    assert_eq!(first.version(), 1);
    let (second, fifth) = (container.start(&first, 2)?, container.start(&first, 5)?);
    let plain = second.new_dataset_builder().with_data(&grid(2)).create("plain")?;
    second.new_dataset_builder().with_data(&grid(2)).chunk((10, 100)).deflate(1).create("group/packed")?;
    fifth.reach(&plain)?.write_slice(&grid(5).slice(s![3..60, ..]), s![3..60, ..])?;
    fifth.set_attr("target", &plain.reference())?;
    fifth.finish()?;
    assert_fails(container.acquire(Request::Exact(5)), "transaction 2 has not been finished");
    second.finish()?;
    assert_eq!(container.versions()?, [1, 2]);
    container.skip(3, 2)?;

    let (second, fifth) = (container.acquire(Request::Previous(4))?, container.acquire(Request::Next(3))?);
    let mut mixed = grid(2);
    mixed.slice_mut(s![3..60, ..]).assign(&grid(5).slice(s![3..60, ..]));
    fifth.persist()?;
    assert_eq!(second.reach(&plain)?.read_2d::<u64>()?, grid(2));
    assert_eq!(fifth.dataset("plain")?.read_2d::<u64>()?, mixed);
    assert_eq!(fifth.dataset("group/packed")?.read_2d::<u64>()?, grid(2));
    assert_eq!(fifth.attr("target")?.read_scalar::<ObjectReference>()?, fifth.dataset("plain")?.reference());
    assert!(first.member_names()?.is_empty());

    let buffer = container.buffer_folder().to_owned();
    container.close()?;
    assert!(!buffer.exists());
    assert_sound(&path)?;
    assert_eq!(File::open(&path)?.dataset("plain")?.read_2d::<u64>()?, mixed);
    assert_eq!(Container::open_rw(&path)?.versions()?, [5]);
    Ok(())
}

#[test]
fn conflicts_abort_the_transaction_and_its_dependants() -> Result<()> {
    let (_folder, path, container, first) = create()?;
    let [second, third, fourth, fifth] = [2, 3, 4, 5].map(|number| container.start(&first, number).unwrap());
    second.create_group("name")?;
    third.create_group("other")?;
    third.create_group("name")?;
    fourth.depend_on(3)?;
    fifth.require_unchanged_base()?;
    [fifth, fourth, third].into_iter().try_for_each(|later| later.finish())?;
    second.finish()?;
    assert_fails(container.wait(3, Duration::ZERO), "already exists");
    assert_fails(container.acquire(Request::Exact(4)), "depends on transaction 3");
    assert_fails(container.wait(5, Duration::ZERO), "version 2 has been committed since");

    let second = container.acquire(Request::Last)?;
    let (sixth, seventh) = (container.start(&second, 6)?, container.start(&second, 7)?);
    seventh.group("name")?.set_attr("late", &1)?;
    sixth.unlink("name")?;
    sixth.finish()?;
    assert_fails(seventh.finish(), "transaction 6 has deleted");
    assert_fails(container.start(&second, 6), "is over");
    container.close()?;
    assert_sound(&path)
}

#[test]
fn evicted_and_prefetched_elements_read_the_same() -> Result<()> {
    let (_folder, _, container, first) = create()?;
    let second = container.start(&first, 2)?;
    let data = second.new_dataset_builder().with_data(&grid(2)).create("data")?;
    second.finish()?;
    let second = container.acquire(Request::Last)?;
    assert_fails(second.evict(&data), "has not been persisted");
    second.persist_async()?.wait()?;
    let (full, size) = (room(container.buffer_folder())?, 96 * 999 * 8);
    second.evict(&data)?;
    assert!(room(container.buffer_folder())? + size <= full);

    let replica = second.prefetch_async(&data, ..)?.wait()?;
    let third = container.start(&second, 3)?;
    third.reach(&data)?.write(&grid(3))?;
    third.finish()?;
    container.acquire(Request::Last)?.persist()?;
    assert_eq!(second.through(replica)?.dataset("data")?.read_2d::<u64>()?, grid(2));
    container.evict_replica(replica)?;
    assert_eq!(second.through(replica)?.dataset("data")?.read_2d::<u64>()?, grid(2));
    assert_eq!(container.acquire(Request::Last)?.reach(&data)?.read_2d::<u64>()?, grid(3));
    Ok(())
}

#[test]
fn a_reader_follows_the_flushes_of_an_ordinary_writer() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("live.h5");
    let writer = File::with_options().buffer(BurstBuffer::Beside).create(&path)?;
    let (reader, mut seen) = (Container::open(&path)?, Vec::new());
    seen.push(reader.acquire(Request::Last)?);
    for step in 1..6 {
        writer.new_dataset_builder().with_data(&grid(step)).create(format!("step {step}"))?;
        writer.set_attr("note", &format!("after step {step}"))?;
        writer.flush()?;
        seen.extend(reader.acquire_after(seen[seen.len() - 1].version(), Duration::from_secs(60))?);
    }
    writer.close()?;
    for (step, version) in (1..).zip(&seen[1..]) {
        assert_eq!(version.member_names()?.len() as u64, step);
        assert_eq!(version.attr("note")?.read_scalar::<String>()?, format!("after step {step}"));
        assert_eq!(version.dataset(format!("step {step}"))?.read_2d::<u64>()?, grid(step));
    }
    assert_fails(seen[2].reach(&seen[1].dataset("step 1")?), "open it by name");
    assert_eq!(File::open(&path)?.member_names()?.len(), 5);
    assert_sound(&path)
}

#[test]
fn threads_fill_one_transaction_while_others_read_and_persist() -> Result<()> {
    let (_folder, path, container, first) = create()?;
    let second = container.start(&first, 2)?;
    second.new_dataset_builder().with_data(&grid(2)).create("data")?;
    second.finish()?;
    let write = |rank: usize| {
        // Each has an opening of its own, as a process would.
        let own = Container::open_rw(&path)?;
        (3..20).try_for_each(|number| {
            let (base, rows) = (own.acquire(Request::Previous(number - 1))?, 32 * rank..32 * (rank + 1));
            let part = own.transaction(&base, number).rank(rank as u64).start(3)?;
            part.dataset("data")?.write_slice(&grid(number).slice(s![rows.clone(), ..]), s![rows, ..])?;
            part.finish()
        })
    };
    let check = |persists: bool| {
        let (own, mut version) = (Container::open_rw(&path)?, 1);
        while version < 19 {
            let context = own.acquire_after(version, Duration::from_secs(60))?.unwrap();
            let data = context.dataset("data")?;
            version = context.version();
            if persists {
                context.persist().and_then(|()| context.evict(&data))?;
            }
            (0..3).try_for_each(|_| data.read_2d::<u64>().map(|found| assert!(found == grid(version))))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let writers = [0, 1, 2].map(|rank| scope.spawn(move || write(rank)));
        let readers = [false, true].map(|persists| scope.spawn(move || check(persists)));
        writers.into_iter().chain(readers).try_for_each(|thread| thread.join().unwrap())
    })?;
    container.close()?;
    assert_sound(&path)
}

#[test]
fn a_part_that_does_not_lead_counts_until_the_leader_finishes() -> Result<()> {
    let (_folder, path, container, first) = create()?;
    let other = Container::open_rw(&path)?;
    let (leader, base) = (container.start(&first, 2)?, other.acquire(Request::Last)?);
    let helper = other.transaction(&base, 2).rank(1).join()?;
    let data = leader.new_dataset_builder().with_data(&[1, 2, 3]).create("data")?;
    helper.reach(&data)?.write_slice(&[9], 1..2)?;
    leader.finish()?;
    assert_fails(helper.create_group("late"), "transaction 2 is over");
    assert_eq!(other.acquire(Request::Exact(2))?.reach(&data)?.read_raw::<i32>()?, [1, 9, 3]);

    let (leader, helper) = (container.start(&first, 3)?, other.transaction(&base, 3).join()?);
    helper.create_group("half")?;
    drop(helper);
    assert_fails(leader.finish(), "a participant gave up its part");
    Ok(())
}

#[test]
fn versions_are_kept_under_names_in_any_order() -> Result<()> {
    let (_folder, path, container, first) = create()?;
    let mut contexts = vec![first];
    for number in 2..6 {
        let transaction = container.start(&contexts[contexts.len() - 1], number)?;
        match number {
            2 => drop(transaction.new_dataset_builder().with_data(&grid(2)).create("x")?),
            _ => transaction.dataset("x")?.write(&grid(2 + number % 2))?,
        }
        match number {
            3 => drop(transaction.new_dataset_builder().with_data(&grid(9)).create("passing")?),
            4 => transaction.unlink("passing")?,
            _ => {}
        }
        transaction.finish()?;
        contexts.push(container.acquire(Request::Exact(number))?);
    }
    [5, 2, 3, 4, 1].into_iter().try_for_each(|number| contexts[number - 1].keep_as(&number.to_string()))?;
    drop(contexts);
    container.close()?;

    let file = File::open_rw(&path)?;
    file.dataset("x")?.write(&grid(7))?;
    assert_eq!(file.open_version("3")?.dataset("passing")?.read_2d::<u64>()?, grid(9));
    for number in [2, 4, 3, 5] {
        file.flush()?;
        let version = file.open_version(&number.to_string())?;
        assert_eq!(version.dataset("x")?.read_2d::<u64>()?, grid(2 + number % 2));
        assert!(version.check()?.is_sound() && version.link_exists("passing")? == (number == 3));
        file.drop_version(&number.to_string())?;
    }
    assert!(file.open_version("1")?.member_names()?.is_empty());
    drop(file);
    assert_sound(&path)
}
