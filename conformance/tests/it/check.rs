//! The check's verdict on every file of the corpus.

use pentad_engine::check::Remark;
use pentad_engine::{Access, ErrorKind, File};
use pentad_testkit::{corpus, corpus_files};

/// Files that open, but of which libhdf5 2.2.0 cannot read a part either, and what we must say of each.
const DAMAGED: [(&str, &str); 4] = [
    ("fast5/single_fast5_v2.0.fast5", "damaged chunk [16384] at address 33547"),
    ("hdf5-misc/h5clear_fsm_persist_noclose.h5", "damaged object header at address 200"),
    ("hdf5-old/h5stat_filters.h5", "damaged chunk [0, 0] at address 28590"),
    ("purehdf/blosc.h5", "damaged version 1 B-tree node at address 19704"),
];

/// Members of multi-file sets, which mean nothing alone.
const PARTS: [&str; 3] = ["family", "multi", "split_file"];

#[test]
fn sound_files_pass_and_damaged_ones_do_not() {
    let (mut sound, mut wrong) = (0, Vec::new());
    for path in corpus_files() {
        let name = path.strip_prefix(corpus()).unwrap().to_str().unwrap();
        let report = match File::open(&path, &Access::default()) {
            Ok(file) => file.check().unwrap(),
            Err(error) if matches!(error.kind(), ErrorKind::NotHdf5 | ErrorKind::InUse(_)) => continue,
            Err(_) if PARTS.iter().any(|part| name.contains(part)) => continue,
            Err(error) => panic!("{error}"),
        };
        let needs_plugin = |remark: &Remark| match remark {
            Remark::Unchecked { error, .. } => matches!(error.kind(), ErrorKind::Filter(_)),
            _ => false,
        };
        match DAMAGED.iter().find(|(damaged, _)| *damaged == name) {
            Some((_, words)) if report.problems.iter().any(|problem| problem.to_string().contains(words)) => {}
            None if report.is_sound() && report.remarks.iter().all(needs_plugin) => sound += 1,
            _ => wrong.push(format!("{name}: {report}")),
        }
    }
    println!("{sound} files are sound");
    assert!(wrong.is_empty() && sound > 0, "{}", wrong.join("\n"));
}
