//! Families, and split and multi files, with members missing or misnamed.

use std::fs;

use pentad::driver::{DriverSpec, MultiSpec};
use pentad::{File, Result};

use super::{Case, values};
use crate::assert_fails;

fn cut(case: &Case, member: &str) {
    fs::File::options().write(true).open(case.member(member)).unwrap().set_len(100).unwrap();
}

#[test]
fn a_family_names_the_member_that_is_missing_or_short() -> Result<()> {
    for member in ["f000.h5", "f001.h5", "f004.h5", "f008.h5"] {
        let case = Case::new("family").filled();
        cut(&case, member);
        let read = case.options.open(&case.path).and_then(|file| file.dataset("data")?.read_raw::<i32>());
        assert_fails(read, if member == "f008.h5" { "truncated" } else { member });
        fs::remove_file(case.member(member))?;
        assert_fails(case.options.open_rw(&case.path), member);
        assert_eq!(case.folder.path().read_dir()?.count(), 8);
    }
    Ok(())
}

#[test]
fn a_family_keeps_its_member_size_and_may_have_very_many() -> Result<()> {
    let mut case = Case::new("family");
    case.options = case.options.family(300);
    let case = case.filled();
    File::with_options().family(1 << 20).open_rw(&case.path)?.set_attr("a", &1)?;
    assert!(case.open().dataset("data")?.read_raw::<i32>()? == values(0, 100_000));
    assert_eq!(case.folder.path().read_dir()?.count() as u64, case.open().size().div_ceil(300));
    assert_fails(case.options.create(case.member("plain.h5")), "%05d");
    DriverSpec::detect(&case.path).remove(&case.path)?;
    assert_eq!(case.folder.path().read_dir()?.count(), 0);
    Ok(())
}

#[test]
fn a_member_alone_says_which_driver_it_needs() {
    for (driver, member) in [("family", "f000.h5"), ("split", "f-m.h5"), ("multi", "f-s.h5")] {
        for low in [pentad::Release::Earliest, pentad::Release::LATEST] {
            let mut case = Case::new(driver);
            case.options = case.options.libver_bounds(low, pentad::Release::LATEST);
            let case = case.filled();
            assert_eq!(DriverSpec::detect(&case.path).name(), driver);
            assert_fails(File::open_rw(case.member(member)), "one member of");
        }
    }
}

#[test]
fn a_split_file_without_its_elements_gives_only_metadata() -> Result<()> {
    let case = Case::new("split").filled();
    cut(&case, "f-r.h5");
    assert_fails(case.options.open(&case.path), "f-r.h5\": it is truncated");
    fs::remove_file(case.member("f-r.h5"))?;
    assert_fails(case.options.open_rw(&case.path), "f-r.h5\": it is missing");
    let data = case.options.open(&case.path)?.dataset("data")?;
    assert_eq!(data.shape(), [100_000]);
    assert_fails(data.read_raw::<i32>(), "f-r.h5\": it is missing");
    Ok(())
}

#[test]
fn a_superblock_names_no_member_in_another_folder() -> Result<()> {
    let (mut case, elsewhere) = (Case::new("split"), Case::new("sec2"));
    let mut layout = MultiSpec::split("-m.h5", "");
    layout.members[2].name = elsewhere.path.clone().into();
    case.options = case.options.driver(DriverSpec::Multi(Box::new(layout)));
    let case = case.filled();
    assert_fails(File::with_options().split("-m.h5", "-r.h5").open_rw(&case.path), "give that name to the driver");
    assert!(case.open().dataset("data")?.read_raw::<i32>()? == values(0, 100_000));
    Ok(())
}

#[test]
fn recovery_keeps_every_member() -> Result<()> {
    for (driver, first) in [("family", "f000.h5"), ("split", "f-m.h5"), ("multi", "f-s.h5")] {
        let mut case = Case::new(driver);
        case.options = case.options.libver_bounds(pentad::Release::Earliest, pentad::Release::LATEST);
        let case = case.filled();
        // The mark that a killed libhdf5 leaves.
        std::os::unix::fs::FileExt::write_at(&fs::File::options().write(true).open(case.member(first))?, &[1], 20)?;
        _ = File::recover(case.member(first));
        case.options.recover(&case.path, false)?;
        assert!(case.open().dataset("data")?.read_raw::<i32>()? == values(0, 100_000));
    }
    Ok(())
}
