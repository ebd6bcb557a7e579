//! Many datasets, compact data, and wide and deep groups with attributes. `mdset.c` makes the same files.

use std::ops::Range;

use pentad::{Dataset, Group, Result, s};

use super::Job;

const SIDE: usize = 32;
const DATASETS: i32 = 60;
const GROUPS: i32 = 24;
const DEPTH: i32 = 128;
const PER_GROUP: i32 = 4;

/// Every element of every dataset has a value of its own.
fn values(tag: i32, rows: Range<usize>) -> Vec<i32> {
    (rows.start * SIDE..rows.end * SIDE).map(|position| tag * 10_000 + position as i32).collect()
}

fn write_rows(job: &Job, dataset: &Dataset, tag: i32) -> Result<()> {
    dataset.write_slice_raw(&values(tag, job.part(SIDE)), s![job.part(SIDE), ..])
}

fn check(job: &Job, dataset: &Dataset, tag: i32) -> Result<()> {
    assert_eq!(dataset.read_slice_raw::<i32>(s![job.part(SIDE), ..])?, values(tag, job.part(SIDE)));
    assert_eq!(dataset.read_raw::<i32>()?, values(tag, 0..SIDE), "{}", dataset.name());
    Ok(())
}

fn fill_group(job: &Job, group: &Group, number: i32) -> Result<()> {
    group.set_attr("number", &number)?;
    (number * PER_GROUP..(number + 1) * PER_GROUP).try_for_each(|tag| {
        let dataset = group.new_dataset::<i32>().shape((SIDE, SIDE)).create(format!("data {tag}"))?;
        write_rows(job, &dataset, tag)?;
        dataset.new_attr::<i32>().shape(8).create("series")?.write_raw(&Vec::from_iter(tag..tag + 8))
    })
}

fn check_group(job: &Job, group: &Group, number: i32) -> Result<()> {
    assert_eq!(group.attr("number")?.read_scalar::<i32>()?, number);
    (number * PER_GROUP..(number + 1) * PER_GROUP).try_for_each(|tag| {
        let dataset = group.dataset(format!("data {tag}"))?;
        assert_eq!(dataset.attr("series")?.read_raw::<i32>()?, Vec::from_iter(tag..tag + 8));
        check(job, &dataset, tag)
    })
}

pub fn write(job: &Job) -> Result<()> {
    let file = job.create("datasets.h5")?;
    let filled = |name: &str| file.new_dataset::<f64>().shape((SIDE, SIDE)).fill_value(1.0).create(name);
    (0..DATASETS).try_for_each(|tag| write_rows(job, &filled(&format!("data {tag}"))?, tag))?;
    filled("unwritten")?;
    file.close()?;

    let file = job.create("compact.h5")?;
    let compact = |name: &str| file.new_dataset::<f64>().shape((SIDE, SIDE)).compact().create(name);
    write_rows(job, &compact("collective")?.collective(), 0)?;
    write_rows(job, &compact("independent")?, 1)?;
    compact("whole")?.collective().write_raw(&values(2, 0..SIDE))?;
    file.close()?;

    let file = job.create("chunked.h5")?;
    for tag in 0..GROUPS {
        let group = file.create_group(format!("group {tag}"))?;
        write_rows(job, &group.new_dataset::<i32>().shape((SIDE, SIDE)).chunk((16, 16)).create("data")?, tag)?;
    }
    file.close()?;

    let file = job.create("tree.h5")?;
    (0..GROUPS).try_for_each(|number| fill_group(job, &file.create_group(format!("group {number}"))?, number))?;
    (GROUPS..GROUPS + DEPTH).try_fold(file.group("group 0")?, |parent, number| {
        let child = parent.create_group("child")?;
        fill_group(job, &child, number).map(|()| child)
    })?;
    file.close()
}

pub fn read(job: &Job) -> Result<()> {
    let file = job.open("datasets.h5")?;
    (0..DATASETS).try_for_each(|tag| check(job, &file.dataset(format!("data {tag}"))?, tag))?;
    assert_eq!(file.dataset("unwritten")?.read_raw::<f64>()?, [1.0; SIDE * SIDE]);
    file.close()?;

    let file = job.open("compact.h5")?;
    for (name, tag) in ["collective", "independent", "whole"].into_iter().zip(0..) {
        check(job, &file.dataset(name)?.collective(), tag)?;
    }
    file.close()?;

    // Even ranks go backwards through all, and odd ones forwards through some.
    let file = job.open("chunked.h5")?;
    let tags: Vec<_> =
        if job.rank.is_multiple_of(2) { (0..GROUPS).rev().collect() } else { (0..GROUPS).step_by(2).collect() };
    tags.into_iter().try_for_each(|tag| check(job, &file.dataset(format!("group {tag}/data"))?, tag))?;
    file.close()?;

    let file = job.open("tree.h5")?;
    (0..GROUPS).try_for_each(|number| check_group(job, &file.group(format!("group {number}"))?, number))?;
    (GROUPS..GROUPS + DEPTH).try_fold(file.group("group 0")?, |parent, number| {
        let child = parent.group("child")?;
        check_group(job, &child, number).map(|()| child)
    })?;
    file.close()
}
