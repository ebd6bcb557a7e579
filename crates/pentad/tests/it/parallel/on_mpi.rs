//! The parallel scenarios on MPI, for the conformance run: `mpiexec ranks FOLDER SCENARIO...`.
//!
//! `mpi-io` among the scenarios sends those that follow through MPI-IO. `killed=MS` writes until the first rank is
//! killed, and `survived` checks what that has left.

mod scenarios;

use std::process::Command;
use std::time::Duration;
use std::{env, process, thread};

use pentad::parallel::{Mpi, mpi};

use self::scenarios::{Job, check_generations, write_generations};

fn main() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::exit(1);
    }));
    let (folder, world) = (env::args().nth(1).expect("a folder"), || Mpi::new(&universe.world()).unwrap());
    let mut job = Job::new(world(), &folder);
    for scenario in env::args().skip(2) {
        if scenario == "mpi-io" {
            job = Job::new(world().with_hint("access_style", "random"), &folder);
        } else if scenario == "survived" {
            println!("{}", check_generations(&job.options.open(job.folder.join("generations.h5")).unwrap()).unwrap());
        } else if let Some(delay) = scenario.strip_prefix("killed=") {
            write_generations(&job, 0).unwrap();
            let (delay, own) = (Duration::from_millis(delay.parse().unwrap()), process::id().to_string());
            let kill = move || {
                thread::sleep(delay);
                Command::new("sh").args(["-c", "kill -KILL $0", &own]).status()
            };
            let _killer = (job.rank == 0).then(|| thread::spawn(kill));
            write_generations(&job, u32::MAX).unwrap();
        } else {
            job.run(&scenario);
        }
    }
}
