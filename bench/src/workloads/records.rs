//! Strings and records.

use anyhow::Result;
use pentad::datatype::Charset;
use pentad::{H5Type, types};

use super::job::{Job, mix};

const RECORDS: usize = 3_000_000;

#[derive(H5Type)]
struct Record {
    id: i64,
    x: f32,
    energy: f64,
    flag: i16,
}

#[derive(Clone, H5Type)]
struct TwoFields {
    energy: f64,
    id: i64,
}

pub fn write_strings(job: &mut Job) -> Result<()> {
    let strings: Vec<_> = (0..job.sized(1_000_000)).map(|i| format!("cell-{:x}", mix(i) >> (mix(i) % 48))).collect();
    let file = job.create()?;
    let data = file.new_dataset_builder().with_data_as(&strings, &types::var_string(Charset::Ascii)).create("data")?;
    job.finish(file, data)
}

pub fn read_strings(job: &mut Job) -> Result<()> {
    let file = job.open()?;
    let strings: Vec<String> = file.dataset("data")?.read_raw()?;
    job.finish(file, ())?;
    strings.iter().for_each(|string| job.absorb(string.as_bytes()));
    Ok(())
}

pub fn write_records(job: &mut Job) -> Result<()> {
    let record =
        |i: usize| Record { id: i as i64, x: i as f32 * 0.5, energy: (mix(i) % 9973) as f64, flag: i as i16 & 255 };
    let records: Vec<_> = (0..job.sized(RECORDS)).map(record).collect();
    let file = job.create()?;
    let data = file.new_dataset_builder().with_data(&records).chunk(job.sized(16384)).create("data")?;
    job.finish(file, data)
}

pub fn read_two_fields(job: &mut Job) -> Result<()> {
    let mut records = vec![TwoFields { energy: 1.0, id: 1 }; job.sized(RECORDS)];
    let file = job.open()?;
    file.dataset("data")?.read_into_raw(&mut records)?;
    job.finish(file, ())?;
    records.iter().for_each(|record| job.absorb(&[record.energy.to_bits(), record.id as u64]));
    Ok(())
}
