//! Numbered transactions and burst buffers beside the model.

use anyhow::Result;
use pentad::File;
use pentad::tiers::{Container, Request};
use pentad_crashtest::tiers::{Play, Site, explore_container, explore_front};

#[test]
fn interleaved_transactions_agree_with_the_model() -> Result<()> {
    let mut counts = [0; 5];
    for seed in 0..4 {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("model.h5");
        let mut play = Play::new(vec![Container::create(&path)?, Container::open_rw(&path)?], seed);
        (0..400).try_for_each(|step| play.step().map_err(|it| it.context(format!("step {step} of seed {seed}"))))?;
        play.close()?;
        play.verify(&File::open(&path)?)?;
        assert_eq!(folder.path().read_dir()?.count(), 1);
        let it = play.played;
        let more = [it.commits, it.conflicts, it.evictions, it.old_reads, it.replica_reads];
        counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
    }
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
    Ok(())
}

#[test]
fn no_crash_shows_part_of_a_transaction() -> Result<()> {
    assert!(explore_container(1, 150, 4)?.states() > 100);
    Ok(())
}

#[test]
fn no_crash_shows_part_of_a_flush_that_drains() -> Result<()> {
    assert!(explore_front(1, 40, 8)?.states() > 50);
    Ok(())
}

#[test]
fn a_full_buffer_is_an_error_that_evicting_mends() -> Result<()> {
    let (site, values) = (Site::default(), vec![5_u8; 600 << 10]);
    let container = site.options().create_container("full.h5")?;
    site.limit(1 << 20);
    let second = container.start(&container.acquire(Request::Last)?, 2)?;
    let data = second.new_dataset_builder().with_data(&values).create("first")?;
    second.finish()?;
    let second = container.acquire(Request::Last)?;
    let third = container.start(&second, 3)?;
    let other = third.new_dataset::<u8>().shape(values.len()).create("other")?;
    let error = other.write(&values).unwrap_err().to_string();
    assert!(error.contains("the burst buffer \"simulated\" is full"), "{error}");

    second.persist().and_then(|()| second.evict(&data))?;
    // The simulated device cannot give back part of a file.
    site.limit(3 << 19);
    other.write(&values).and_then(|()| third.finish())?;
    assert!(container.acquire(Request::Last)?.reach(&other)?.read_raw::<u8>()? == values);
    Ok(())
}

#[test]
fn an_ordinary_writer_waits_for_a_full_buffer_to_drain() -> Result<()> {
    let (site, values) = (Site::default(), vec![5_u8; 300 << 10]);
    let file = site.options().create("full.h5")?;
    site.limit(1 << 20);
    for step in 0..12 {
        file.new_dataset_builder().with_data(&values).create(step.to_string())?;
        file.flush()?;
    }
    file.close()?;
    assert!(site.options().open("full.h5")?.dataset("11")?.read_raw::<u8>()? == values);
    Ok(())
}
