use pentad_crashtest::{Bytes, Effort, Tally, explore};

#[test]
fn hunt() {
    let var = |name| std::env::var(name).unwrap().parse::<u64>().unwrap();
    let mut tally = Tally::default();
    let effort = if var("F") == 1 { Effort::FULL } else { Effort::QUICK };
    for seed in var("A")..var("B") {
        match explore(&Bytes(seed), effort) {
            Ok(found) => tally += found,
            Err(error) => println!("seed {seed}: {error:#}"),
        }
    }
    println!("{tally:?}");
}
