//! Every kind of change gives the same file in a numbered transaction as outside one.

use pentad::diff::{self, Options};
use pentad::tiers::Request;
use pentad::types::ObjectReference;
use pentad::{AllocationTime, File, FileBuilder, FileSpace, H5Type, Release, Result, Strategy, VirtualSource, s};
use pentad_testkit::h5py;

use super::{assert_sound, create, grid};
use crate::assert_fails;

#[derive(H5Type, Clone, Debug, PartialEq)]
#[repr(C)]
struct Reading {
    time: f64,
    label: String,
}

fn build(file: &File, source: &File) -> Result<()> {
    let group = file.new_group().track_order(true).create("deep/group")?;
    (0..40).try_for_each(|number| group.set_attr(format!("a{number}"), &format!("text {number}")))?;
    group.delete_attr("a3")?;
    group.set_attr("a4", &[1.5, 2.5])?;
    group.set_comment("a comment")?;
    (0..40).try_for_each(|number| group.create_group(format!("g{number}")).map(drop))?;
    file.link_soft("/deep/group", "soft")?;
    file.link_hard("deep/group/g1", "hard")?;
    file.relink("deep/group/g2", "moved")?;
    file.unlink("deep/group/g3")?;

    let readings: Vec<_> = (0..3000).map(|it| Reading { time: it.into(), label: format!("reading {it}") }).collect();
    let table = file.new_dataset_builder().with_data(&readings).create("readings")?;
    file.commit_type("type", table.dtype())?;
    file.new_dataset_builder().with_data(&[group.reference(), table.reference()]).create("references")?;
    file.new_dataset_builder().with_data(&[table.region_reference(5..9)?]).create("regions")?;
    file.new_dataset_builder().with_data(&[1_u8, 2]).compact().create("compact")?;
    file.new_dataset::<f32>().create("scalar")?.write_scalar(&0.5_f32)?;
    let log = file.new_dataset::<i64>().shape((0.., 2)).fill_value(-1_i64).create("log")?;
    (0..5_i32).try_for_each(|step| log.append(&[step, step * step]))?;
    log.resize((7, 2))?;
    let early =
        file.new_dataset::<f64>().shape((96, 999)).chunk((50, 50)).fill_value(3.0).alloc_time(AllocationTime::Early);
    let early = early.create("early")?;
    early.write_slice(&grid(1).slice(s![10..;3, ..]), s![10..;3, ..])?;
    early.write_slice(&grid(2).slice(s![..70, 20..]), s![..70, 20..])?;
    file.new_dataset::<u8>().shape(8).chunk(4).create("stored")?.write_chunk(&[4], &[1, 2, 3, 4], 0)?;
    let scale = file.new_dataset_builder().with_data(&[10, 20]).create("scale")?;
    scale.make_scale("columns")?;
    log.attach_scale(1, &scale)?;
    let view = file.new_dataset::<u8>().shape(8).map(.., VirtualSource::new(".", "stored")).create("view")?;
    view.write_slice(&[7_u8], 0..1)?;
    file.copy(&source.group("tree")?, "copy").map(drop)
}

#[test]
fn every_change_can_be_made_in_every_kind_of_file() -> Result<()> {
    let source = File::in_memory()?;
    source.new_dataset_builder().with_data(&grid(4)).deflate(1).create("tree/packed")?.set_attr("units", &"K")?;
    source.new_dataset_builder().with_data(&grid(5)).create("tree/plain")?;
    // With persistent free space too, libhdf5 may never finish closing a file (HDFGroup/hdf5#5121).
    let paged = FileSpace { strategy: Strategy::Paged, page_size: 512, ..FileSpace::default() };
    let kinds: [FileBuilder; 4] = [
        File::with_options(),
        File::with_options().libver_bounds(Release::Earliest, Release::LATEST).userblock(1024),
        File::with_options().libver_bounds(Release::LATEST, Release::LATEST).alignment(64, 512),
        File::with_options().file_space(paged),
    ];
    for options in kinds {
        let folder = tempfile::tempdir()?;
        let (numbered, ordinary) = (folder.path().join("numbered.h5"), folder.path().join("ordinary.h5"));
        build(&options.create(&ordinary)?, &source)?;
        let container = options.create_container(&numbered)?;
        let first = container.acquire(Request::Last)?;
        let [aborted, transaction, open] = [2, 3, 4].map(|number| container.start(&first, number).unwrap());
        [&aborted, &open].into_iter().try_for_each(|other| other.create_group("never").map(drop))?;
        build(&transaction, &source)?;
        assert_fails(transaction.dataset("early")?.read_raw::<f64>(), "is read through a context");
        assert_fails(transaction.flush(), "committed by finishing it");
        transaction.finish().and_then(|()| aborted.abort()).and_then(|()| open.abort())?;
        container.start(&first, 5)?.finish()?;
        container.close()?;

        assert_sound(&numbered)?;
        let (found, expected) = (File::open(&numbered)?, File::open(&ordinary)?);
        let report = diff::compare(&found, &expected, &Options::default())?;
        assert!(report.is_same(), "{report:?}");
        let targets = found.dataset("references")?.read_raw::<ObjectReference>()?;
        assert_eq!(found.dereference(&targets[1])?.name(), "/readings");
        drop(found);
        let script = "
            with h5py.File(args[0], 'r+') as f:
                print(f['readings'][f['regions'][0]]['label'][0], f['log'].dims[1][0][:], f['view'][:], f['copy/packed'][1, 2])
                for number in range(30):
                    f['deep/group'][f'new {number}'] = np.arange(500)
                del f['early']";
        assert_eq!(h5py(script, &[&numbered]), "b'reading 5' [10 20] [7 0 0 0 1 2 3 4] 4001002\n");
        assert_sound(&numbered)?;
    }
    Ok(())
}

#[test]
fn a_named_version_outlives_the_container_and_later_transactions() -> Result<()> {
    let (_folder, path, container, mut base) = create()?;
    for number in 2..7 {
        let transaction = container.start(&base, number)?;
        if number != 2 {
            transaction.unlink("data")?;
        }
        transaction.new_dataset_builder().with_data(&grid(number)).create("data")?;
        transaction.finish()?;
        base = container.acquire(Request::Last)?;
        if number % 2 == 0 {
            base.keep_as(&format!("step {number}"))?;
        }
    }
    container.close()?;
    assert_sound(&path)?;
    let file = File::open(&path)?;
    for number in [2, 4, 6] {
        assert!(file.open_version(&format!("step {number}"))?.dataset("data")?.read_2d::<u64>()? == grid(number));
    }
    Ok(())
}
