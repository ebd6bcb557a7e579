//! What ranks see of each other, what that costs, and what a job leaves when it is cut short.

use pentad::parallel::Traffic;
use pentad::{File, Result, s};

use super::Job;

pub fn run(job: &Job) -> Result<()> {
    let file = job.create("sharing.h5")?;
    let dataset = file.new_dataset::<u32>().shape((job.size, 600)).chunk((job.size, 50)).create("rows")?;
    let neighbour = (job.rank + 1) % job.size;
    for round in 0..4 {
        dataset.write_slice_raw(&[round * 100 + job.rank as u32; 600], s![job.rank, ..])?;
        job.barrier();
        assert_eq!(dataset.read_slice_raw::<u32>(s![neighbour, ..])?, [round * 100 + neighbour as u32; 600]);
        job.barrier();
    }

    file.set_atomic(true)?;
    assert!(file.is_atomic());
    for round in 0..100 {
        dataset.write_slice_raw(&[round * 100 + job.rank as u32; 300], s![0, ..;2])?;
        let found = dataset.read_slice_raw::<u32>(s![0, ..;2])?;
        assert!(found.iter().all(|&value| value == found[0]), "a read has seen part of a write");
    }
    file.set_atomic(false)?;

    // Rewriting compressed chunks reuses the space of the old ones.
    let packed = file.new_dataset::<u64>().shape((4096, job.size)).chunk((512, job.size)).lz4().create("packed")?;
    let mut random = fastrand::Rng::with_seed(job.rank as u64);
    for _ in 0..10 {
        packed.collective().write_slice_raw(&Vec::from_iter((0..4096).map(|_| random.u64(..))), s![.., job.rank])?;
        file.flush()?;
    }
    assert!(file.size() < 4 * packed.storage_size()?);
    file.close()
}

/// The first rank moves `len` bytes at once, and the others nothing.
pub fn large_transfer(job: &Job, len: usize) -> Result<()> {
    let (file, len_here) = (job.create("large.h5")?, if job.rank == 0 { len } else { 0 });
    let dataset = file.new_dataset::<u8>().shape(len + 1).create("large")?.collective();
    let period: Vec<u8> = (1..=251).cycle().take(251 << 10).collect();
    let mut bytes = period.repeat(len_here.div_ceil(period.len()));
    dataset.write_slice_raw(&bytes[..len_here], s![1..1 + len_here])?;
    bytes.fill(0);
    dataset.read_slice_into_raw(&mut bytes[..len_here], s![1..1 + len_here])?;
    assert!(bytes[..len_here].chunks(period.len()).all(|piece| period.starts_with(piece)));
    file.close()
}

/// Checks what each kind of work sends and writes, and has the first two ranks print it. Each rank has the same load.
pub fn traffic(job: &Job) -> Result<()> {
    let count = |title: &str, work: &dyn Fn(&File) -> Result<()>| {
        let file = job.options.clone().sync(false).create(job.folder.join("traffic.h5"))?;
        let numbers = |it: Traffic| {
            [it.collectives, it.messages, it.bytes_sent, it.bytes_received, it.metadata_writes, it.element_writes]
        };
        let before = numbers(file.traffic().unwrap());
        work(&file).and_then(|()| file.flush())?;
        let counts: [u64; 6] = std::array::from_fn(|at| numbers(file.traffic().unwrap())[at] - before[at]);
        assert_eq!(counts[4] > 0, job.rank == 0, "only the first rank writes metadata");
        if job.rank < 2 {
            println!("{title}, rank {} of {}: {counts:?}", job.rank, job.size);
        }
        file.close().map(|()| counts)
    };
    let [collectives, messages, .., writes] = count("1,000 datasets", &|file| {
        (0..1000).try_for_each(|number| {
            let dataset = file.new_dataset::<i32>().shape((job.size, 256)).create(format!("{number}"))?;
            dataset.set_attr("number", &number)?;
            dataset.write_slice_raw(&[number; 256], s![job.rank, ..])
        })
    })?;
    assert!(collectives <= 4 && messages == 0 && writes == 1000);

    let values: Vec<u32> = (0..1 << 20).collect();
    let shape = (1 << 12, 256 * job.size);
    let [_, messages, .., writes] = count("4 MiB of columns", &|file| {
        let dataset = file.new_dataset::<u32>().shape(shape).create("columns")?;
        dataset.collective().write_slice_raw(&values, s![.., job.part(shape.1)])
    })?;
    assert!(messages <= 5 * job.size as u64 && writes <= 5);

    let [collectives, messages, ..] = count("32 compressed chunks, each shared by two", &|file| {
        let dataset = file.new_dataset::<u32>().shape(shape).chunk((128, 512)).lz4().create("chunks")?;
        dataset.collective().write_slice_raw(&values, s![.., job.part(shape.1)])
    })?;
    assert!(collectives <= 12 && messages <= 1);
    Ok(())
}

/// Replaces a group, and changes attributes all over the file, before each flush.
pub fn write_generations(job: &Job, generations: u32) -> Result<()> {
    let file = job.options.clone().sync(false).create(job.folder.join("generations.h5"))?;
    for generation in 1..=generations {
        let dataset = file.new_dataset::<u32>().shape((job.size, 2000)).create(format!("state {generation}/data"))?;
        dataset.write_slice_raw(&[generation; 2000], s![job.rank, ..])?;
        for number in 0..6 {
            let name = format!("log {number}");
            let log = || file.new_dataset::<u8>().shape(20_000).create(&name);
            file.dataset(&name).or_else(|_| log())?.set_attr("generation", &generation)?;
        }
        if generation > 1 {
            file.unlink(format!("state {}", generation - 1))?;
        }
        file.flush()?;
    }
    file.close()
}

/// Checks that the file is in the state of one flush, and says which.
pub fn check_generations(file: &File) -> Result<u32> {
    assert!(file.check()?.is_sound());
    if file.is_empty()? {
        return Ok(0);
    }
    let of_log = |number| file.dataset(format!("log {number}"))?.attr("generation")?.read_scalar::<u32>();
    let generation = of_log(0)?;
    (1..6).try_for_each(|number| of_log(number).map(|found| assert_eq!(found, generation)))?;
    assert_eq!(file.len()?, 7);
    assert!(file.dataset(format!("state {generation}/data"))?.read_raw::<u32>()?.iter().all(|&it| it == generation));
    Ok(generation)
}
