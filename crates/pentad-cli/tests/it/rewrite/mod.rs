//! diff, repack, copy and stat, on files that h5py makes and judges. Each test is a function of a script here.

use std::path::Path;

use pentad_testkit::{output, python};

macro_rules! scripts {
    ($($script:ident: $($test:ident),+;)+) => {$(
        mod $script {$(
            #[test]
            fn $test() {
                super::run(stringify!($script), stringify!($test));
            }
        )+}
    )+};
}

scripts! {
    verdicts: every_case_holds;
    changes: one_change_is_caught_at_its_place;
    arithmetic: counts_and_summaries_are_exact, any_two_layouts_compare;
    reports: tables_name_fields_and_tell_values_apart, links_and_references, errors_are_never_the_same,
        unwritten_space_is_not_walked, large_ragged_rows_are_read_in_parts;
    repack: stores_as_asked_and_keeps_the_rest, moves_many_boxes_at_once, never_loses_a_file, shapes_the_file;
    copying: copies_objects_and_links, stat_accounts_for_the_file;
}

fn run(script: &str, test: &str) {
    let folder = tempfile::tempdir().unwrap();
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/rewrite");
    let code = format!("import runpy; runpy.run_path('{}/{script}.py')['{test}']()", scripts.display());
    let mut python = python();
    python.env("PENTAD", env!("CARGO_BIN_EXE_pentad")).env("OPENBLAS_NUM_THREADS", "1");
    output(python.env("PYTHONPATH", scripts.join("support")).current_dir(folder.path()).args(["-B", "-c", &code]));
}

#[test]
fn an_output_replaces_every_member_of_the_old_one_and_none_of_the_input() {
    let folder = crate::Folder::with("f['small'], f['large'] = [1], np.arange(100_000)");
    folder.text("copy -i a.h5 -o small.h5 -s small -d small");
    let family = "repack --driver-2 family --driver-info-2 200K";
    folder.text(&format!("{family} a.h5 part%d"));
    for line in ["repack part%d part2", "repack part%d part%d", "repack part%d ./part%01d"] {
        assert!(folder.complaint(line, 1).contains("would overwrite the input"), "{line}");
    }
    assert!(folder.complaint("dump -o part1 part%d", 1).contains("is being read"));
    folder.text("diff a.h5 part%d");

    folder.text(&format!("{family} small.h5 part%d"));
    folder.text("diff small.h5 part%d");
    assert!(!folder.0.path().join("part1").exists());

    folder.text("repack --driver-2 split a.h5 halves");
    assert!(folder.complaint("repack halves halves-r.h5", 1).contains("would overwrite the input"));
}
