//! Named versions against a model, with and without crashes.

use pentad_crashtest::{Effort, Tally, Versions, explore};

#[test]
fn versions_agree_with_the_model() {
    for seed in 0..15 {
        Versions { seed, rounds: 40 }.verify().unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
    }
}

#[test]
fn versions_outlive_every_crash() {
    pentad_engine::pool::set_threads(1);
    let (effort, mut tally) = (Effort { recover_one_in: 40, ..Effort::QUICK }, Tally::default());
    for seed in 0..3 {
        tally +=
            explore(&Versions { seed, rounds: 7 }, effort).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
    }
    println!("{tally:?}");
    assert!(tally.kills > 0 && tally.power_cuts > 0 && tally.faults > 0, "{tally:?}");
}
