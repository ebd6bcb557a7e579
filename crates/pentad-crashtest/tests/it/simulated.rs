//! Every crash that the simulator can stage.

use pentad_crashtest::{Bytes, Effort, Files, Sabotage, Simulator, Witness, Workload, explore};
use pentad_store::{Options, Store};

fn assert_safe(workload: &impl Workload, name: &str) {
    // Workers would make the order of writes vary.
    pentad_engine::pool::set_threads(1);
    let tally = explore(workload, Effort::QUICK).unwrap_or_else(|error| panic!("{name}: {error:#}"));
    assert!(tally.kills > 0 && tally.faults > 0, "{name}: {tally:?}");
}

#[test]
fn the_commit_layer_alone() {
    (0..12).for_each(|seed| assert_safe(&Bytes(seed), &format!("seed {seed}")));
}

#[test]
fn a_fault_at_every_call_while_the_journal_moves() {
    explore(&Bytes(225), Effort { fail_one_in: 1, power_cuts: 0, recover_one_in: 1000, ..Effort::QUICK }).unwrap();
}

#[test]
fn new_files() {
    [0, 2, 4, 5].into_iter().for_each(|seed| assert_safe(&Files { seed, image: Vec::new() }, &format!("seed {seed}")));
}

#[test]
fn a_file_of_libhdf5() {
    let file = tempfile::NamedTempFile::new().unwrap();
    Witness::new(pentad_testkit::python()).unwrap().make(file.path(), "earliest").unwrap();
    assert_safe(&Files { seed: 1, image: std::fs::read(file.path()).unwrap() }, "earliest");
}

fn failure_with(sabotage: Sabotage) -> String {
    let (empty, effort) = (Simulator::new(Vec::new()), Effort { sabotage, power_cuts: 4, ..Effort::QUICK });
    empty.options().create("empty.h5").unwrap().close().unwrap();
    let failure = (0..20).find_map(|seed| explore(&Files { seed, image: empty.image() }, effort).err());
    format!("{:#}", failure.expect("the checks miss the sabotage"))
}

#[test]
fn taking_out_a_sync_is_noticed() {
    for number in 0..3 {
        assert!(failure_with(Sabotage::Sync(number)).contains("after a power cut"));
    }
}

#[test]
fn taking_out_the_fence_is_noticed() {
    assert!(failure_with(Sabotage::Fence).contains("without the journal"));
}

#[test]
fn a_new_file_never_waits_for_the_device_and_a_small_edit_twice() {
    let simulator = Simulator::new(Vec::new());
    let file = simulator.options().create("log.h5").unwrap();
    let log = file.new_dataset::<i32>().shape(0..).chunk(64).create("log").unwrap();
    (0..200).try_for_each(|value| log.append(&[value]).and_then(|()| file.flush())).unwrap();
    drop((log, file));
    assert_eq!(simulator.syncs(), 0);

    for (edit, flushes) in [(1, false), (2, true), (3, false), (4, true)] {
        let file = simulator.options().open_rw("log.h5").unwrap();
        file.dataset("log").unwrap().append(&[7; 40]).unwrap();
        file.set_attr(format!("edit {edit}"), &edit).unwrap();
        if flushes {
            file.flush().unwrap();
        }
        file.close().unwrap();
        assert_eq!(simulator.syncs(), 2 * edit);
    }
    simulator.options().sync(false).open_rw("log.h5").unwrap().set_attr("last", &0).unwrap();
    assert_eq!(simulator.syncs(), 8);
}

#[test]
fn a_swmr_writer_leaves_whole_rows_at_every_moment() {
    let simulator = Simulator::new(Vec::new());
    let file = simulator.options().swmr(true).create("live.h5").unwrap();
    let array = file.new_dataset::<i32>().shape((0.., 8)).chunk([2, 1]).deflate(1).create("array").unwrap();
    let tree = file.new_dataset::<i32>().shape((0.., 8..)).chunk([1, 1]).create("tree").unwrap();
    file.flush().unwrap();
    let (first, values): (_, Vec<i32>) = (simulator.now(), (1..=8 * 66).collect());
    for rows in values.chunks(8 * 3) {
        array.append(rows).and(tree.append(rows)).and(file.flush()).unwrap();
    }
    let mut lengths = Vec::new();
    for moment in first..=simulator.now() {
        let reader = simulator.killed(moment).options().swmr(true).open("live.h5").unwrap();
        for dataset in reader.datasets().unwrap() {
            let found = dataset.read_raw::<i32>().unwrap();
            assert_eq!(found, values[..found.len().next_multiple_of(8 * 3)], "{} at {moment}", dataset.name());
            lengths.push(found.len());
        }
    }
    assert!(lengths.starts_with(&[0, 0]) && lengths.ends_with(&[values.len(); 2]));
}

#[test]
fn a_writer_that_never_flushes_holds_little_back() {
    let (old, staging_size) = (vec![1; 1 << 20], 64 << 10);
    let (simulator, options) =
        (Simulator::new(old.clone()), Options { writable: true, staging_size, ..Options::default() });
    let store = Store::open(Box::new(simulator.clone()), &options).unwrap();
    // Scattered, so that no page is complete until the end.
    (0..2048).for_each(|turn| store.write(turn * 1001 % 2048 * 512, &[2; 512]).unwrap());
    let held_back = simulator.image()[..old.len()].iter().filter(|&&byte| byte == 1).count();
    assert!(held_back <= staging_size, "{held_back}");
    store.rollback().unwrap();
    assert_eq!(simulator.image(), old);
}
