//! Writers that are killed under the drivers that hold a journal.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use pentad::{File, FileBuilder, Result};

/// Makes this test the writer, with a driver and a folder.
const WRITER: &str = "PENTAD_TEST_WRITER";
const ROW: usize = 30_000;

fn options(driver: &str) -> FileBuilder {
    match driver {
        "core" => File::with_options().core(true),
        "direct" => File::with_options().direct(),
        _ => File::with_options().family(256 << 10),
    }
}

fn write_forever(driver: &str, path: &str) -> Result<()> {
    let file = options(driver).open_rw(path)?;
    let (state, log) = (file.dataset("state")?, file.dataset("log")?);
    println!("ready");
    (log.size() / 1000 + 1..).try_for_each(|step| {
        state.write_raw(&vec![step as u32; ROW])?;
        log.append(&[step as u32; 1000])?;
        file.flush()
    })
}

#[test]
fn the_file_holds_one_flush() -> Result<()> {
    if let Some((driver, path)) = std::env::var(WRITER).ok().as_deref().and_then(|job| job.split_once(':')) {
        return write_forever(driver, path);
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for driver in ["core", "direct", "family"] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let path = folder.path().join("f%d.h5");
        let file = options(driver).create(&path)?;
        file.new_dataset_builder().with_data(&vec![0_u32; ROW]).create("state")?;
        file.new_dataset::<u32>().shape(0..).chunk(700).create("log")?;
        file.close()?;
        for _ in 0..if cfg!(feature = "full") { 300 } else { 40 } {
            let mut writer = Command::new(std::env::current_exe()?);
            writer.args(["storage::kills", "--nocapture"]).env(WRITER, format!("{driver}:{}", path.display()));
            let mut writer = writer.stdout(Stdio::piped()).spawn()?;
            assert!(
                BufReader::new(writer.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().ends_with("ready"))
            );
            std::thread::sleep(Duration::from_micros(rng.u64(..8000)));
            writer.kill()?;
            writer.wait()?;

            let file = options(driver).open(&path)?;
            let (log, report) = (file.dataset("log")?.read_raw::<u32>()?, file.check()?);
            let steps = log.len() as u32 / 1000;
            assert!(
                report.is_sound() && log.into_iter().eq((1..=steps).flat_map(|step| [step; 1000])),
                "{driver}: {report}"
            );
            assert!(file.dataset("state")?.read_raw::<u32>()? == vec![steps; ROW], "{driver}");
        }
    }
    Ok(())
}
