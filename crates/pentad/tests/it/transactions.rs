//! Transactions and snapshots.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use pentad::{Error, File, Result};

use crate::{Scratch, assert_fails};

fn numbers(file: &File, name: &str) -> Vec<i32> {
    file.dataset(name).unwrap().read_raw().unwrap()
}

fn fill(file: &File) {
    file.new_dataset_builder().with_data(&[1; 5000]).create("whole").unwrap();
    file.new_dataset_builder().with_data(&[1; 10]).shape(0..).chunk(4).deflate(1).create("rows").unwrap();
    file.new_dataset_builder().with_data(&[1; 3]).compact().create("small").unwrap();
    file.set_attr("note", &1).unwrap();
}

fn assert_is_as_filled(file: &File) {
    assert_eq!(file.member_names().unwrap(), ["rows", "small", "whole"]);
    assert_eq!(["whole", "rows", "small"].map(|name| numbers(file, name)), [vec![1; 5000], vec![1; 10], vec![1; 3]]);
    assert_eq!(file.attr("note").unwrap().read_scalar::<i32>().unwrap(), 1);
}

fn change_everything(file: &File) -> Result<()> {
    file.dataset("whole")?.write_raw(&[2; 5000])?;
    file.dataset("rows")?.append(&[2; 7])?;
    file.dataset("small")?.write_raw(&[2; 3])?;
    file.unlink("small")?;
    file.set_attr("note", &"two".to_owned())?;
    file.create_group("new/below").map(drop)
}

#[test]
fn a_rollback_restores_the_file_and_every_open_handle() {
    let scratch = Scratch::new();
    let in_memory = File::with_options().driver(pentad::driver::DriverSpec::Core(Default::default()));
    // With little staging, the changes are in the file by the time that they are undone.
    for options in [in_memory, File::with_options().staging_size(8192), File::with_options().in_place(true)] {
        let file = options.create(&scratch.path).unwrap();
        fill(&file);
        let (rows, small, note) = (file.dataset("rows").unwrap(), file.dataset("small").unwrap(), file.attr("note"));
        assert_fails(file.transaction(|file| change_everything(file).and(file.unlink("missing"))), "does not exist");
        assert_is_as_filled(&file);
        assert_eq!((rows.shape(), small.read_raw::<i32>().unwrap()), (vec![10], vec![1; 3]));
        assert_eq!(note.unwrap().read_scalar::<i32>().unwrap(), 1);
        drop(small);

        let panics = || file.transaction::<()>(|file| change_everything(file).map(|()| panic!("on purpose")));
        assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
        assert_is_as_filled(&file);
        file.transaction(change_everything).unwrap();
        assert_eq!(rows.shape(), [17]);
    }
    assert_eq!(scratch.open().check().unwrap().leaks.iter().filter(|leak| leak.end - leak.start > 512).count(), 0);
    scratch.h5py("assert list(f) == ['new', 'rows', 'whole'] and f['whole'][-1] == 2 and f.attrs['note'] == 'two'");
}

#[test]
fn handles_of_what_was_rolled_back_never_reach_other_objects() {
    let scratch = Scratch::new();
    let file = scratch.create();
    let create = |file: &File| {
        let group = file.create_group("group").unwrap();
        let attribute = file.new_attr_builder().with_data(&[1]).create("note").unwrap();
        (group, file.new_dataset_builder().with_data(&[1, 2]).create("data").unwrap(), attribute)
    };
    let (group, dataset, attribute) = create(&file.begin().unwrap());
    let again = create(&file);

    assert_fails(group.create_group("below"), "rolled back");
    assert_fails(dataset.set_attr("note", &1), "rolled back");
    assert_fails(dataset.write_raw(&[7, 7]), "no longer exists");
    assert_fails(dataset.read_raw::<i32>(), "no longer exists");
    assert!(attribute.write_raw(&[7]).is_err());
    drop((group, dataset, attribute, again));
    file.close().unwrap();
    assert_eq!(numbers(&scratch.open(), "data"), [1, 2]);
}

#[test]
fn a_transaction_is_one_commit() {
    let scratch = Scratch::new();
    let file = scratch.create();
    fill(&file);
    let transaction = file.begin().unwrap();
    change_everything(&transaction).unwrap();
    assert_fails(file.flush(), "a transaction is open");
    assert_fails(file.begin().map(drop), "a transaction is open");
    assert_is_as_filled(&file.snapshot().unwrap());
    drop((file, transaction));
    assert_is_as_filled(&scratch.open());
}

#[test]
fn dropping_a_file_in_a_panic_commits_what_was_complete() {
    let scratch = Scratch::new();
    let panics = || {
        let file = scratch.create();
        fill(&file);
        let _open = (file.dataset("rows").unwrap(), file.dataset("whole").unwrap());
        panic!("on purpose");
    };
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    assert_is_as_filled(&scratch.open());
}

#[test]
fn other_threads_take_part_only_through_the_transaction() {
    let scratch = Scratch::new();
    let file = scratch.create();
    let (started, has_started) = mpsc::channel();
    thread::scope(|scope| {
        let outcome = file.transaction::<()>(|inside| {
            scope.spawn(|| {
                started.send(()).unwrap();
                file.create_group("outside").and_then(|_| file.flush()).unwrap();
            });
            has_started.recv().unwrap();
            thread::scope(|scope| _ = scope.spawn(|| inside.create_group("helped").unwrap()));
            assert_eq!(inside.member_names()?, ["helped"]);
            Err(Error::invalid("on purpose"))
        });
        assert_fails(outcome, "on purpose");
    });
    assert_eq!(file.member_names().unwrap(), ["outside"]);
}

#[test]
fn snapshots_stay_consistent_beside_a_writer() {
    const ROUNDS: i32 = 60;
    let scratch = Scratch::new();
    let file = File::with_options().staging_size(8192).create(&scratch.path).unwrap();
    fill(&file);
    file.flush().unwrap();
    let first = file.snapshot().unwrap();
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 2..=ROUNDS {
                let transaction = file.begin().unwrap();
                file.dataset("whole").unwrap().write_raw(&[round; 5000]).unwrap();
                file.dataset("rows").unwrap().write_raw(&[round; 10]).unwrap();
                file.set_attr("note", &round).unwrap();
                if round % 7 == 0 { transaction.rollback() } else { transaction.commit() }.unwrap();
            }
        });
        while !writer.is_finished() {
            let snapshot = file.snapshot().unwrap();
            let round: i32 = snapshot.attr("note").unwrap().read_scalar().unwrap();
            assert_ne!(round % 7, 0);
            assert_eq!([numbers(&snapshot, "whole"), numbers(&snapshot, "rows")], [vec![round; 5000], vec![round; 10]]);
            assert!(numbers(&file, "rows").iter().all(|&found| found >= round));
        }
    });
    assert_fails(first.create_group("new"), "read-only");
    file.close().unwrap();
    assert_is_as_filled(&first);
    drop(first);
    assert_eq!(numbers(&scratch.open(), "rows"), [ROUNDS; 10]);
}
