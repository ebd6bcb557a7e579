//! Prepares files for a fuzzer, and from one. `cargo xtask fuzz` runs it.

use std::error::Error;
use std::fs;
use std::path::Path;

use pentad_damage::{Target, mend_checksums};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["seeds", name, folder] => {
            let target = Target::ALL.into_iter().find(|target| target.name() == *name).ok_or("no such target")?;
            fs::create_dir_all(folder)?;
            for (number, seed) in target.seeds()?.iter().enumerate() {
                fs::write(Path::new(folder).join(format!("seed-{number}")), seed)?;
            }
        }
        ["mend", finding, mended] => {
            let mut image = fs::read(finding)?;
            mend_checksums(&mut image);
            fs::write(mended, image)?;
        }
        _ => return Err("usage: pentad-damage seeds TARGET FOLDER | mend FINDING MENDED".into()),
    }
    Ok(())
}
