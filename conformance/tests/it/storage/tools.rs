//! `pentad perf` and `pentad advise`, beside the programs that they stand in for.

use std::fs;
use std::path::Path;
use std::process::Command;

use pentad::File;
use pentad_testkit::{Peer, dist, output, shared};

use crate::support::{built_on, our_tool};

fn names(folder: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn perf_serial_gives_the_report_and_the_files_of_h5perf_serial() {
    let drivers = ["sec2", "stdio", "core", "split", "multi", "family", "direct"];
    let shapes = [
        "-e 1K,1536 -x 64,96 -r 2,1 -i 2",
        "-e 12,20,30 -x 3,5,10 -r 3,1,2 -c 5,7,9 -t -D r,t -A hdf5",
        "-e 64K -x 4K -w -a 512 -T 100 -D 3",
    ];
    let cases = drivers.iter().flat_map(|&driver| shapes.map(|shape| (driver, shape)));
    for (driver, options) in cases {
        let [(theirs, expected), (mine, report)] = [Peer::Serial.command("h5perf_serial"), our_tool("h5perf_serial")]
            .map(|mut command| {
                let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
                command.args(["-v", driver]).args(options.split(' ')).current_dir(&folder).env("HDF5_NOCLEANUP", "1");
                let report = output(command.env("HDF5_PREFIX", ".").env("USER", "me"));
                let without_figures =
                    |line: &str| match line.split_once("Throughput:").or_else(|| line.split_once("Time:")) {
                        Some((label, figures)) => {
                            label.to_owned() + &figures.replace(|letter: char| " .0123456789".contains(letter), "")
                        }
                        None => line.to_owned(),
                    };
                (folder, Vec::from_iter(report.lines().map(without_figures)))
            });
        assert_eq!(report, expected, "{driver} {options}");
        let (theirs, mine) = (theirs.path().join("me"), mine.path().join("me"));
        assert_eq!(names(&mine), names(&theirs), "{driver} {options}");
        assert!(fs::read(mine.join("#sio_tmp.posix")).ok() == fs::read(theirs.join("#sio_tmp.posix")).ok());

        // Each library dumps the other's file, through its driver of that name.
        let name = [("multi", "#sio_tmp"), ("family", "#sio_tmp%05d.h5")]
            .iter()
            .find(|(its, _)| *its == driver)
            .map_or("#sio_tmp.h5", |found| found.1);
        let [of_mine, of_theirs] =
            [(Peer::Serial.command("h5dump"), &mine), (our_tool("h5dump"), &theirs)].map(|(mut dump, folder)| {
                let header = output(dump.args(["-f", driver, "-b", "-o", "bytes", name]).current_dir(folder));
                (header, fs::read(folder.join("bytes")).unwrap())
            });
        assert!(of_mine == of_theirs && !of_mine.1.is_empty(), "{driver} {options}");
    }
}

#[test]
fn perf_serial_verifies_cleans_up_and_prints_json() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for driver in ["sec2", "stdio", "core", "split", "multi", "family", "direct"] {
        let paged = (!["split", "multi"].contains(&driver)).then_some("-G 4K -b 16K -c 30,30");
        for shape in
            ["-e 1200,1000 -x 100,50", "-e 6,8,10,12 -x 3,2,5,4 -r 2,4,1,3 -c 4,4,4,4 -t"].into_iter().chain(paged)
        {
            let mut command = our_tool("pentad");
            command.args(["perf", "serial", "--verify", "--json", "-v", driver]).args(shape.split(' '));
            let report: serde_json::Value = serde_json::from_str(&output(command.current_dir(&folder))).unwrap();
            assert!(report["results"]["hdf5"]["read_open_close"]["seconds"][0].as_f64().unwrap() > 0.0);
            assert_eq!(names(folder.path()), [""; 0]);
        }
    }
}

#[test]
fn no_row_of_perf_chunks_is_below_that_of_chunk_c() {
    let folder = tempfile::tempdir().unwrap();
    let program = built_on(&Peer::Serial.prefix(), &shared().join("reference/chunk.c"), folder.path());
    let theirs = output(Command::new(program).current_dir(&folder));
    let mine = output(our_tool("pentad").args(["perf", "chunks"]).current_dir(&folder));
    let rows = |table: &str| {
        let row = |line: &str| {
            line.rsplit_once(' ').map(|(label, figure)| (label.to_owned(), figure.parse::<f64>().unwrap()))
        };
        Vec::from_iter(table.lines().skip(2).filter_map(row))
    };
    let (theirs, mine) = (rows(&theirs), rows(&mine));
    assert_eq!((mine.len(), theirs.len()), (40, 40));
    for (mine, theirs) in mine.iter().zip(&theirs) {
        assert!(mine.0 == theirs.0 && mine.1 >= theirs.1, "{mine:?} beside {theirs:?}");
    }
    for (sweep, rows) in mine.chunks(10).take(2).enumerate() {
        assert!(rows.iter().map(|row| row.1).sum::<f64>() >= 9.7, "sweep {sweep}: {rows:?}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("pentad-chunks.svg")).unwrap().matches("<circle").count(), 40);
}

#[test]
fn advice_can_be_followed_and_its_figures_are_what_reads_take() -> pentad::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = File::create(folder.path().join("my maps.h5"))?;
    let maps = pentad::ndarray::Array3::<f32>::ones((200, 60, 80));
    file.new_dataset_builder().with_data(&maps).chunk((1, 60, 80)).deflate(1).create("it's")?;
    file.close()?;
    for (name, is_best) in [("my maps.h5", false), ("my maps-rechunked.h5", true)] {
        let advice = output(
            our_tool("pentad").args(["advise", name, "/it's", "--access", ":,1,1", "--json"]).current_dir(&folder),
        );
        let advice: serde_json::Value = serde_json::from_str(&advice).unwrap();
        let data = File::open(folder.path().join(name))?.dataset("it's")?;
        data.read_slice_raw::<f32>(pentad::s![.., 0, 0])?;
        assert_eq!(advice["current"]["reads"][0]["cost"]["bytes_read"], data.cache_stats().bytes_decoded as f64);
        assert_eq!(advice["command"].is_null(), is_best);
        if let Some(command) = advice["command"].as_str() {
            output(Command::new("/bin/sh").args(["-c", command]).env("PATH", dist().join("bin")).current_dir(&folder));
        }
    }
    Ok(())
}
