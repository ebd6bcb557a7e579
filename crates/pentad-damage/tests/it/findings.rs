//! The fuzzers' targets, on their seeds and on what they have found.

use pentad::driver::OpenDriver;
use pentad::{Datatype, File, Release, Value};
use pentad_damage::{Disk, RECORD_MARK, Target, mend_checksums};
use pentad_store::{Driver, Memory, Mode};

use crate::{Image, assert_refused, capped, capped_with};

#[test]
fn seeds_are_sound_and_reach_the_end_of_their_targets() {
    capped_with(2 << 20, || {
        for target in Target::ALL {
            let seeds = target.seeds()?;
            assert!(seeds.len() > 20);
            for seed in &seeds {
                assert!(
                    matches!(target, Target::Filters | Target::Logs) || Disk::with(seed).open()?.check()?.is_clean()
                );
            }
            // A log that is cut short may have lost what its file needs.
            let whole = if target == Target::Logs { &seeds[seeds.len() - 6..] } else { &seeds };
            whole.iter().try_for_each(|seed| target.run(seed))?;
        }
        Ok(())
    });
}

#[test]
fn a_number_of_gigabytes_is_refused() {
    capped(|| {
        let mut image = Image::of(Release::Earliest, |file| file.new_dataset::<i8>().shape(9).create("a").map(drop))?;
        image.put(image.first(&[0x10, 8, 0, 0, 1, 0, 0, 0]) + 4, &[0xff; 4]);
        assert_refused(image.open()?.dataset("a"), "a number takes more than 16 KiB");
        image.assert_damaged("a number takes more than 16 KiB")
    });
}

#[test]
fn a_record_without_members_has_a_size_in_memory() {
    capped(|| {
        let record = Datatype::packed([("member", Datatype::U8)]);
        let mut image = Image::of(Release::V1_8, |file| {
            file.new_dataset_builder().empty_as(&record).shape(1).create("a").map(drop)
        })?;
        image.put(image.first(b"member") - 7, &[0]);
        mend_checksums(&mut image.0);
        let dataset = Disk::with(&image.0).open_rw()?.dataset("a")?;
        assert_eq!(pentad_array::native(dataset.dtype())?.size, 1);
        assert!(dataset.write_values(&[Value::Record(Vec::new())]).is_err());
        image.exercise()
    });
}

#[test]
fn a_log_may_not_reserve_the_end_of_all_addresses() {
    capped_with(2 << 20, || {
        let sound = Target::Logs.seeds()?.pop().unwrap();
        // Transaction 9 reserves the bytes from 0 to 2^64 - 1.
        let record = bstr::concat([RECORD_MARK, &[9, 9, 0], &[0xff; 9], &[1]]);
        assert_refused(Target::Logs.run(&[sound, record].concat()), "a record in its log is damaged");
        Ok(())
    });
}

#[test]
fn only_a_contiguous_dataset_has_external_files() {
    capped(|| {
        let fill = |file: &File| file.new_dataset::<i16>().shape(5).external("a.raw", 0, 10).create("a").map(drop);
        let mut image = Image::of(Release::Earliest, fill)?;
        image.put(image.first(&[&[3, 1][..], &[0xff; 8]].concat()), &[3, 0, 0, 0]);
        assert_refused(image.open()?.dataset("a"), "its storage is too small for its elements");
        image.assert_damaged("its storage is too small for its elements")
    });
}

#[test]
fn a_truncated_file_has_no_larger_record_of_its_driver() {
    capped(|| {
        let mut image = Image::of(Release::Earliest, |_| Ok(()))?;
        let block = image.0.len();
        image.0.extend([&[0; 4][..], &(750_u32 << 20).to_le_bytes(), b"NCSAfami"].concat());
        image.set(40, 1 << 40);
        image.set(48, block);
        assert_refused(image.open(), "the file is truncated");
        let status = std::fs::read_to_string("/proc/self/status")?;
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap();
        assert!(peak.parse::<u32>().unwrap() < 700 << 10, "{peak} KiB");
        Ok(())
    });
}

#[derive(Debug)]
struct Uncached(Memory);

impl OpenDriver for Uncached {
    fn open(&self, _: &std::path::Path, _: Mode) -> std::io::Result<Box<dyn Driver>> {
        Ok(Box::new(self.0.clone()))
    }
}

#[test]
fn a_version_that_claims_more_bytes_than_it_has_is_refused() {
    capped(|| {
        let bytes = Memory::new();
        let options = File::with_options().libver_bounds(Release::Earliest, Release::LATEST);
        let file = options.custom(Uncached(bytes.clone())).create(Disk::PATH)?;
        // The end of file in the superblock, which the version takes as it finds it.
        bytes.write(40, &(1_u64 << 40).to_le_bytes())?;
        file.name_version("vast")?;
        assert_refused(file.open_version("vast"), "truncated");
        Ok(())
    });
}
