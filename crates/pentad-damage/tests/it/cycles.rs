//! Whatever can point can point back.

use pentad::{Axis, File, Order, Release, Result, VirtualSource, diff};

use crate::{Image, assert_refused, capped};

fn with_links(release: Release, count: usize) -> Result<Image> {
    Image::of(release, |file| (0..count).try_for_each(|number| file.link_soft("/", format!("link {number}"))))
}

#[test]
fn groups_that_hold_themselves_are_entered_once() {
    capped(|| {
        let (file, other, mut paths) = (File::in_memory()?, File::in_memory()?, Vec::new());
        file.create_group("a/b")?.link_hard("/a", "up")?;
        file.visit(|member| {
            paths.push(member.path().into_owned());
            Ok(())
        })?;
        assert_eq!(paths, ["a", "a/b"]);
        other.copy(&file.group("a")?, "a")?;
        assert_eq!(other.group("a/b/up")?, other.group("a")?);
        assert!(diff::compare(&file, &other, &diff::Options::default())?.is_same() && other.check()?.is_clean());
        Ok(())
    });
}

#[test]
fn soft_and_external_links() {
    capped(|| {
        let mut image = Image::of(Release::LATEST, |file| {
            file.link_soft("soft/deeper", "soft")?;
            file.link_external("self.h5", "external", "external")
        })?;
        for name in ["soft", "external"] {
            assert_refused(image.open()?.object(name), "too many links; they may form a cycle");
        }
        image.exercise()
    });
}

#[test]
fn version_1_b_trees() {
    capped(|| {
        let chunks = |file: &File| file.new_dataset_builder().with_data(&[1; 70]).chunk(1).create("a").map(drop);
        let trees = [
            (with_links(Release::Earliest, 300)?, b"TREE\0\x01"),
            (Image::of(Release::V1_8, chunks)?, b"TREE\x01\x01"),
        ];
        for (mut image, root) in trees {
            image.turn_back(image.first(root), b"TREE");
            let file = image.open()?;
            assert_refused(
                file.links(Order::Name).and_then(|_| file.dataset("a")?.read_raw::<i32>()),
                "does not fit its place",
            );
            image.assert_damaged("does not fit its place")?;
        }
        Ok(())
    });
}

#[test]
fn version_2_b_trees() {
    capped(|| {
        let mut image = with_links(Release::V1_8, 100)?;
        image.turn_back(image.first(b"BTIN"), b"BTLF");
        assert_refused(image.open()?.links(Order::Name), "two pointers to it disagree");
        image.assert_damaged("two pointers to it disagree")
    });
}

#[test]
fn fractal_heaps() {
    capped(|| {
        let mut image = with_links(Release::V1_8, 100)?;
        image.turn_back(image.first(b"FHIB"), b"FHDB");
        assert_refused(image.open()?.links(Order::Name), "two different structures claim this address");
        image.assert_damaged("two different structures claim this address")
    });
}

#[test]
fn the_free_list_of_a_local_heap() {
    capped(|| {
        let mut image = with_links(Release::Earliest, 2)?;
        let heap = image.first(b"HEAP");
        let (free, data) = (image.get(heap + 16), image.get(heap + 24));
        image.set(data + free, free);
        assert_eq!(image.open()?.member_names()?, ["link 0", "link 1"]);
        image.assert_damaged("free")
    });
}

#[test]
fn sequences_that_hold_themselves() {
    type Nested<T> = Vec<Vec<Vec<Vec<T>>>>;
    capped(|| {
        let mut value = Nested::<Nested<u8>>::default();
        value.resize(40, vec![]);
        let mut image = Image::of(Release::V1_8, |file| {
            file.new_dataset_builder().with_data(&[value.clone()]).create("a")?;
            file.set_attr("a", &value)
        })?;
        // Each of the two outermost sequences gets its own descriptor for every item.
        let heap = image.first(b"GCOL");
        for object in image.all(&(40_u64 * 16).to_le_bytes()).into_iter().filter(|&at| at > heap) {
            let own = [&40_u32.to_le_bytes()[..], &(heap as u64).to_le_bytes(), &image.0[object - 8..][..2], &[0; 2]];
            image.put(object + 8, &own.concat().repeat(40));
        }
        let file = image.open()?;
        assert_refused(file.dataset("a")?.read_values(), "many pointers lead to the same bytes");
        assert_refused(file.attr("a")?.read_values(), "many pointers lead to the same bytes");
        Ok(())
    });
}

#[test]
fn header_continuations() {
    capped(|| {
        let mut image = Image::of(Release::Earliest, |file| {
            let group = file.create_group("a")?;
            file.create_group("in the way")?;
            group.set_attr("name", &[0_u8; 100])
        })?;
        let message = image.first(&[0x10, 0, 0x10, 0, 0, 0, 0, 0]);
        let (chunk, len) = (image.get(message + 8), image.get(message + 16));
        image.0[chunk..][..len].fill(0);
        image.0.copy_within(message..message + 24, chunk);
        assert_refused(image.open()?.group("a"), "its continuations form a cycle");
        image.assert_damaged("its continuations form a cycle")
    });
}

#[test]
fn virtual_datasets() {
    capped(|| {
        let mut image = Image::of(Release::LATEST, |file| {
            for (name, source) in [("own", "own"), ("a", "b"), ("b", "a")] {
                file.new_dataset::<u8>().shape(2).map(.., VirtualSource::new("self.h5", source)).create(name)?;
            }
            // The last part of an absolute name is also looked for beside the file.
            let endless = VirtualSource::numbered("/nonexistent/%b/self.h5", "own");
            file.new_dataset::<u8>().shape((0.., 2)).map(Axis::unlimited(0, 1, 1), endless).create("endless").map(drop)
        })?;
        let read = |file: File, name| file.dataset(name)?.read_raw::<u8>();
        assert_refused(read(image.open()?, "own"), "among its own sources");
        assert_refused(read(image.open()?, "a"), "among its own sources");
        assert_refused(read(image.open()?, "endless"), "leads to a dataset for every number");
        image.exercise()
    });
}
