//! Many pointers to the same bytes, which make a small file seem vast without any cycle.

use pentad::{Axis, Dataset, File, Order, Release, Result, VirtualSource};

use crate::{Image, assert_refused, capped, capped_with};

const SHARED: &str = "many pointers lead to the same bytes";

#[test]
fn tree_nodes_that_share_their_children() {
    const NODE: usize = 544;
    capped(|| {
        let mut image = Image::of(Release::Earliest, |file| file.create_group("a")?.link_soft("/", "link"))?;
        let root = *image.all(b"TREE").last().unwrap();
        for level in 1..=60 {
            let below = image.0.len();
            image.0.extend_from_within(root..root + NODE);
            image.put(root + 5, &[level, 2]);
            [32, 48].into_iter().for_each(|child| image.set(root + child, below));
        }
        image.set(40, image.0.len());
        assert_refused(image.open()?.group("a")?.links(Order::Name), "its index is larger than the file");
        image.exercise()
    });
}

#[test]
fn links_that_share_one_long_name() {
    capped(|| {
        let mut image = Image::of(Release::Earliest, |file| {
            file.link_soft("/", "a".repeat(50_000))?;
            (0..300).try_for_each(|number| file.link_soft("/", format!("b{number}")))
        })?;
        let nodes = image.all(b"SNOD");
        let name = image.first(b"aaaaaaaa") - image.get(image.first(b"HEAP") + 24);
        nodes.iter().for_each(|node| (0..8).for_each(|entry| image.set(node + 8 + 40 * entry, name)));
        assert_refused(image.open()?.links(Order::Name), SHARED);
        image.assert_damaged(SHARED)
    });
}

#[test]
fn groups_that_share_one_table_of_them_all() {
    capped(|| {
        let name = |number| format!("{number:0>900}");
        let mut image =
            Image::of(Release::Earliest, |file| (0..100).try_for_each(|at| file.create_group(name(at)).map(drop)))?;
        // The superblock keeps the root's table.
        image.all(&[0x11, 0, 0x10, 0]).into_iter().for_each(|message| image.0.copy_within(80..96, message + 8));
        assert_refused(image.open()?.visit(|_| Ok(())), SHARED);
        Ok(())
    });
}

#[test]
fn datasets_that_share_one_index() {
    capped(|| {
        let mut image = Image::of(Release::V1_8, |file| {
            let new = |name: usize| file.new_dataset::<u8>().shape(777).chunk(1).create(name.to_string());
            let first = new(0)?;
            (0..777).rev().try_for_each(|at| first.write_chunk(&[at], &[1], 0))?;
            (1..100).try_for_each(|name| new(name).map(drop))
        })?;
        let root = image.first(b"TREE\x01\x01");
        image.all(&[&[3, 2, 2][..], &[0xff; 8]].concat()).into_iter().for_each(|layout| image.set(layout + 3, root));
        let report = image.open()?.check()?;
        assert!(report.problems[0].to_string().contains("claim the same bytes over and over"));
        Ok(())
    });
}

/// Fifteen virtual datasets, each of which maps the one before four times.
fn tower(file: &File, shape: &dyn Fn(String) -> (Axis, VirtualSource)) -> Result<Dataset> {
    file.new_dataset_builder().with_data(&[1_u8]).shape(1..).create("0")?;
    for level in 1..=15 {
        let mappings = std::iter::repeat_n(shape((level - 1).to_string()), 4);
        let builder = mappings.fold(file.new_dataset::<u8>().shape(1..), |it, (target, source)| it.map(target, source));
        builder.create(level.to_string())?;
    }
    file.dataset("15")
}

#[test]
fn virtual_datasets_that_map_their_source_many_times() {
    capped_with(1 << 20, || {
        let endless = || Axis::unlimited(0, 1, 1);
        let limited = |name| (Axis::from(0..1), VirtualSource::new(".", name));
        let growing = |name| (endless(), VirtualSource::new(".", name).slice(1.., endless()));
        for shape in [&limited as &dyn Fn(_) -> _, &growing] {
            let file = File::in_memory()?;
            assert_refused(tower(&file, shape).and_then(|top| top.read_raw::<u8>()), "overlap more than 4096 times");
            assert_eq!(file.dataset("4")?.read_raw::<u8>()?, [1]);
        }
        Ok(())
    });
}
