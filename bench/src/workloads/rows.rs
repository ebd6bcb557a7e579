//! Logging rows, and sampling them at random.

use anyhow::Result;
use pentad::File;

use super::arrays::read_with;
use super::job::{Job, field, mix};

const WIDTH: usize = 64;
const ROWS: usize = 100_000;

enum AfterRow {
    GoOn,
    Flush,
    Reopen,
}

fn log(job: &mut Job, rows: usize, then: AfterRow) -> Result<()> {
    let width = job.sized(WIDTH);
    let values = field(job.sized(rows) * width);
    let mut file = job.create()?;
    let mut data = file.new_dataset::<f32>().shape((0.., width)).chunk([job.sized(256), width]).create("data")?;
    for row in values.chunks(width) {
        data.append(row)?;
        match then {
            AfterRow::GoOn => {}
            AfterRow::Flush => file.flush()?,
            AfterRow::Reopen => {
                drop(data);
                file.close()?;
                file = File::open_rw(&job.path)?;
                data = file.dataset("data")?;
            }
        }
    }
    job.finish(file, data)
}

pub fn append(job: &mut Job) -> Result<()> {
    log(job, ROWS, AfterRow::GoOn)
}

pub fn append_and_flush(job: &mut Job) -> Result<()> {
    log(job, 10_000, AfterRow::Flush)
}

pub fn append_and_reopen(job: &mut Job) -> Result<()> {
    log(job, 2000, AfterRow::Reopen)
}

pub fn read_at_random(job: &mut Job) -> Result<()> {
    let (rows, width) = (job.sized(ROWS), job.sized(WIDTH));
    read_with(job, rows * width, |data, values| {
        for (turn, row) in values.chunks_mut(width).enumerate() {
            data.read_slice_into_raw(row, (mix(turn) % rows, ..))?;
        }
        Ok(())
    })
}
