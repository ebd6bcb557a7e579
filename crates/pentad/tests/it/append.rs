//! Growing datasets.

use pentad::Result;
use pentad::ndarray::array;

use crate::{Scratch, assert_fails};

#[test]
fn rows_come_in_any_form() -> Result<()> {
    let scratch = Scratch::new();
    let log = scratch.create().new_dataset::<i16>().shape((0..=7, 2)).create("log")?;
    log.append(&[1_i16, 2])?;
    log.append(&[3_i64, 4, 5, 6])?;
    log.append(array![[7.0, 9.0], [8.0, 10.0]].t())?;
    assert_fails(log.append(&[1, 2, 3]), "rows of shape [2]");
    assert!(log.append(&[1, 1 << 20]).is_err() && log.append(&[0_i16; 6]).is_err());
    assert_eq!((log.shape(), log.max_shape()), (vec![5, 2], vec![Some(7), Some(2)]));
    drop(log);
    scratch.h5py("assert f['log'][:].ravel().tolist() == list(range(1, 11)); f['log'].resize(6, 0); f['log'][5] = 11");
    assert_eq!(scratch.open().dataset("log")?.read_slice_raw::<u8>(4..)?, [9, 10, 11, 11]);
    Ok(())
}

#[test]
fn data_gives_a_growable_axis_its_size() -> Result<()> {
    let scratch = Scratch::new();
    let names = scratch.create().new_dataset_builder().with_data(&["a", "b"]).shape(0..).create("names")?;
    names.append(&["c"])?;
    assert_eq!(names.read_raw::<String>()?, ["a", "b", "c"]);
    names.resize(1)?;
    names.resize(2)?;
    assert_eq!(names.read_raw::<String>()?, ["a", ""]);
    Ok(())
}

#[test]
fn threads_append_while_another_flushes() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let log = file.new_dataset::<u32>().shape((0.., 3)).chunk((16, 3)).deflate(1).create("log")?;
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let log = file.dataset("log").unwrap();
            scope.spawn(move || (0..200).for_each(|row| log.append(&[200 * thread + row + 1_u32; 3]).unwrap()));
        }
        (0..20).try_for_each(|_| file.flush())
    })?;
    drop((file, log));
    let mut values = scratch.open().dataset("log")?.read_raw::<u32>()?;
    assert!(values.chunks(3).all(|row| row[0] == row[1] && row[0] == row[2]));
    values.sort_unstable();
    assert!(values.into_iter().eq((1..=800).flat_map(|row| [row; 3])));
    Ok(())
}

#[test]
fn all_rows_are_read_and_written_while_another_thread_appends() -> Result<()> {
    let log = pentad::File::in_memory()?.new_dataset::<u32>().shape(1..).chunk(4096).create("log")?;
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..5000).try_for_each(|_| log.append(&[0_u32])));
        while !writer.is_finished() {
            let rows = log.read_raw::<u32>()?;
            log.write_slice_raw(&rows, ..rows.len())?;
            assert!(log.read_slice_raw::<u32>(..)?.len() >= rows.len());
        }
        writer.join().unwrap()
    })
}
