//! Many small objects.

use anyhow::Result;

use super::job::{Job, field, mix, room};

const GROUPS: usize = 200;
const MEMBERS: usize = 100;
const VALUES: usize = 64;
const EACH: usize = VALUES + 8;

fn write(job: &mut Job, groups: usize, members: usize) -> Result<()> {
    let values = field(groups * members * EACH);
    let file = job.create()?;
    for (number, values) in values.chunks(members * EACH).enumerate() {
        let group = file.create_group(format!("group{number}"))?;
        for (number, values) in values.chunks(EACH).enumerate() {
            let data = group.new_dataset_builder().with_data(&values[..VALUES]).create(format!("dataset {number}"))?;
            data.new_attr_builder().with_data(&values[VALUES..]).create("tags")?;
        }
    }
    job.finish(file, ())
}

pub fn write_many(job: &mut Job) -> Result<()> {
    write(job, job.sized(GROUPS), job.sized(MEMBERS))
}

pub fn write_wide_group(job: &mut Job) -> Result<()> {
    write(job, 1, job.sized(40_000))
}

pub fn read_many(job: &mut Job) -> Result<()> {
    let members = job.sized(MEMBERS);
    let mut values = room(job.sized(GROUPS) * members * EACH);
    let file = job.open()?;
    for (number, values) in values.chunks_mut(members * EACH).enumerate() {
        let group = file.group(format!("group{number}"))?;
        for (number, values) in values.chunks_mut(EACH).enumerate() {
            let data = group.dataset(format!("dataset {number}"))?;
            data.read_into_raw(&mut values[..VALUES])?;
            data.attr("tags")?.read_into_raw(&mut values[VALUES..])?;
        }
    }
    job.finish(file, ())?;
    job.absorb(&values);
    Ok(())
}

pub fn visit(job: &mut Job) -> Result<()> {
    let file = job.open()?;
    job.absorb(b".");
    job.absorb(&[0_i32]);
    file.visit(|member| {
        job.absorb(member.path().as_bytes());
        job.absorb(&[member.kind() as i32]);
        Ok(())
    })?;
    job.finish(file, ())
}

pub fn reopen(job: &mut Job) -> Result<()> {
    let (groups, members) = (job.sized(GROUPS), job.sized(MEMBERS));
    let mut values = room(VALUES);
    for turn in 0..job.sized(3000) {
        let file = job.open()?;
        let data = file.dataset(format!("group{}/dataset {}", mix(turn) % groups, mix(turn + 7) % members))?;
        data.read_into_raw(&mut values)?;
        job.finish(file, data)?;
        job.absorb(&values);
    }
    Ok(())
}
