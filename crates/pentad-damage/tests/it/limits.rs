//! What lies within a limit works, and what lies past it is refused.

use pentad::filters::{Codec, Scratch, spec};
use pentad::types::RegionReference;
use pentad::{Datatype, File, Release, Selection, VirtualSource, diff};

use crate::{Image, assert_refused, capped, capped_with};

#[test]
fn groups_nest_ten_thousand_deep() {
    capped(|| {
        let (file, other, path) = (File::in_memory()?, File::in_memory()?, "g/".repeat(10_000));
        file.create_group(&path)?.set_attr("depth", &10_000)?;
        let mut count = 0;
        file.visit(|_| {
            count += 1;
            Ok(())
        })?;
        other.copy(&file.group("g")?, "g")?;
        assert_eq!((count, other.group(&path)?.attr("depth")?.read_scalar()?), (10_000, 10_000));
        assert!(diff::compare(&file, &other, &diff::Options::default())?.is_same());
        assert_eq!(other.check()?.objects, 10_001);
        other.unlink("g")?;
        let report = other.check()?;
        assert_eq!((report.objects, report.leaked()), (1, 0));
        Ok(())
    });
}

#[test]
fn types_nest_128_deep() {
    // Frames are several times larger without optimisation.
    capped_with(2 << 20, || {
        let nested = |depth| {
            (0..depth).fold(Datatype::U8, |inner, level| match level % 3 {
                0 => Datatype::array(inner, &[1]),
                1 => Datatype::packed([("a", inner)]),
                _ => pentad::types::sequence(inner),
            })
        };
        let mut image = Image::of(Release::LATEST, |file| {
            assert_refused(file.commit_type("deeper", &nested(129)), "nested more than 128 deep");
            file.new_dataset_builder().empty_as(&nested(128)).shape(2).create("a")?;
            file.commit_type("room", &Datatype::packed([("a".repeat(2000), Datatype::U8)])).map(drop)
        })?;
        assert_eq!(image.open()?.dataset("a")?.read_values()?.len(), 2);
        image.exercise()?;

        let sequence = [0x19, 0, 0, 0, 16, 0, 0, 0];
        image.put(image.first(b"aaaa") - 8, &sequence.repeat(200));
        assert_refused(image.open()?.named_type("room"), "nested more than 128 deep");
        Ok(())
    });
}

#[test]
fn datasets_have_32_axes() {
    capped(|| {
        let mut image = Image::of(Release::LATEST, |file| {
            assert_refused(file.new_dataset::<u8>().shape([1; 33]).create("more"), "more than 32 axes");
            file.new_dataset::<u8>().shape([1; 32]).chunk([1; 32]).create("a")?.write_raw(&[7_u8])
        })?;
        assert_eq!(image.open()?.dataset("a")?.read_raw::<u8>()?, [7]);
        image.put(image.first(&[2, 32, 1, 1]), &[2, 33, 0]);
        assert_refused(image.open()?.dataset("a"), "more than 32 axes");
        Ok(())
    });
}

#[test]
fn links_and_virtual_datasets_nest_16_deep() {
    capped_with(1 << 20, || {
        let file = File::in_memory()?;
        file.new_dataset_builder().with_data(&[7_u8]).create("virtual 0")?;
        file.link_hard("virtual 0", "link 0")?;
        for depth in 1..=17 {
            file.link_soft(format!("link {}", depth - 1), format!("link {depth}"))?;
            let source = VirtualSource::new(".", format!("virtual {}", depth - 1));
            file.new_dataset::<u8>().shape(1).map(.., source).create(format!("virtual {depth}"))?;
        }
        let read = |name| file.dataset(name)?.read_raw::<u8>();
        assert_eq!([read("link 16")?, read("virtual 16")?], [[7]; 2]);
        assert_refused(read("link 17"), "too many links");
        assert_refused(read("virtual 17"), "nested more than 16 deep");
        Ok(())
    });
}

#[test]
fn a_chunk_may_not_inflate_past_its_size() {
    capped_with(1 << 20, || {
        let (file, zeros) = (File::in_memory()?, vec![0; 4 << 20]);
        for filter in [spec::deflate(1), spec::zstd(1), spec::lz4(), spec::lzf(), spec::bzip2(1)] {
            let codec = Codec::new(&[filter.clone()].into_iter().collect());
            let new = file.new_dataset::<u8>().shape(100).chunk(100).filter(filter.clone());
            let data = new.create(filter.id.to_string())?;
            data.write_chunk(&[0], codec.encode(&zeros, &mut Scratch::default())?.0, 0)?;
            assert_refused(data.read_raw::<u8>(), "could not decode a chunk");
        }
        assert_eq!(file.check()?.problems.len(), 5);
        Ok(())
    });
}

#[test]
fn a_long_pipeline_needs_no_more_memory() {
    capped(|| {
        let mut image = Image::of(Release::LATEST, |file| {
            let builder = file.new_dataset_builder().with_data(&[7_u8; 100]);
            (0..32).fold(builder, |builder, _| builder.deflate(1)).create("a").map(drop)
        })?;
        assert_eq!(image.open()?.dataset("a")?.read_raw::<u8>()?, [7; 100]);
        Ok(())
    });
}

#[test]
fn sizes_that_a_header_states_are_not_taken_on_trust() {
    capped(|| {
        let file = File::with_options().core(false).libver_bounds(Release::LATEST, Release::LATEST).create("vast")?;
        let vast = file.new_dataset::<u8>().shape(1 << 50).chunk(1 << 44).deflate(1).create("vast")?;
        vast.write_chunk(&[0], &[0; 10], 0)?;
        assert_eq!(vast.read_slice_raw::<u8>(1 << 44..(1 << 44) + 2)?, [0, 0]);
        assert_refused(vast.read_slice_raw::<u8>(0..2), "no memory");
        assert_refused(vast.read_raw::<u8>(), "no memory");

        let wide = Datatype::compound(3 << 30, Datatype::packed([("0", Datatype::U8)]).members().to_vec());
        let wide = file.new_dataset_builder().empty_as(&wide).shape(1).create("wide")?;
        assert_refused(wide.read_raw::<(u8,)>(), "no memory");

        let mut image =
            Image::of(Release::Earliest, |file| file.new_attr_builder().with_data(&[0_u8; 99]).create("a").map(drop))?;
        image.all(&99_u64.to_le_bytes()).into_iter().for_each(|at| image.set(at, 1 << 40));
        assert_refused(image.open()?.attr("a"), "too short for its elements");
        Ok(())
    });
}

#[test]
fn blocks_of_a_region_may_not_cross_without_bound() {
    const RANK: usize = 24;
    capped(|| {
        let mut image = Image::of(Release::V1_8, |file| {
            let data = file.new_dataset::<u8>().shape([5; RANK]).chunk([1; RANK]).create("a")?;
            let points = Selection::points(vec![[4; RANK]; 2 * RANK]);
            file.set_attr("region", &data.region_reference(points)?)
        })?;
        // The points become the corners of blocks, each of which crosses all others on an axis of its own.
        let first = image.first(&4_u32.to_le_bytes().repeat(2 * RANK));
        image.put(first - 24, &[2]);
        image.put(first - 4, &[RANK as u8]);
        for axis in 0..RANK {
            let block = first + 8 * RANK * axis;
            image.put(block, &[0; 4 * RANK]);
            [axis, RANK + axis].into_iter().for_each(|at| image.put(block + 4 * at, &[2]));
        }
        let file = image.open()?;
        let region: RegionReference = file.attr("region")?.read_scalar()?;
        assert_refused(file.dereference_region(&region), "too many blocks that are out of order");
        Ok(())
    });
}
