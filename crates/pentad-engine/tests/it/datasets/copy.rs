//! Copying objects.

use bstr::BStr;
use pentad_engine::{CopyHooks, CopyOptions, Error, Group, Object, Order};
use pentad_format::Widths;

use super::*;

/// Runs a script that has the functions of `copy.py`.
#[track_caller]
fn libhdf5(script: &str, path: &Path) {
    let code = "exec(args[2]); path = args[1]; exec(textwrap.dedent(args[0]))";
    pentad_testkit::h5py(code, &[&script, &path, &include_str!("copy.py")]);
}

fn source(folder: &Path) -> Object {
    libhdf5("make(path)", &folder.join("source"));
    File::open(folder.join("source"), &Access::default()).unwrap().root().unwrap().open(b"g").unwrap()
}

fn copy(source: &Object, file: &File, path: &str, options: CopyOptions) -> Result<()> {
    file.root()?.copy_object(
        path.as_bytes(),
        source,
        &options,
        &LinkSpec { create_intermediate: true, ..LinkSpec::default() },
    )
}

#[test]
fn a_copy_has_everything_under_any_bounds_and_widths() {
    let folder = tempfile::tempdir().unwrap();
    let group = source(folder.path());
    let narrow = Creation { widths: Widths { address: 4, length: 8 }, ..Creation::default() };
    let narrow =
        File::create(folder.path().join("narrow"), IfExists::Fail, &narrow, &writable(Release::V1_10)).unwrap();
    for file in [
        create(&folder.path().join("old"), Release::Earliest),
        create(&folder.path().join("new"), Release::LATEST),
        narrow,
    ] {
        copy(&group, &file, "to/g", CopyOptions::default()).unwrap();
        fails(copy(&group, &file, "to/g", CopyOptions::default()), "already exists");
        assert!(file.check().unwrap().is_sound());
        file.close().unwrap();
    }
    drop(group);
    let script = "
        for name in 'old', 'new', 'narrow':
            with h5py.File(path + '/source', 'r+') as source, h5py.File(f'{path}/{name}', 'r+') as f:
                g = f['to/g']
                assert differences(source['g'], g) == ['refs'], (name, differences(source['g'], g))
                assert name == 'narrow' or (not g['refs'][0] and f[g['refs'][1]] == g['later'])
                assert g['packed'].dims[0][0] == g['x']
                g['sparse'].resize((1 << 25,)); g['packed'][:] = 1; g['early'][:] = 2; del g['words']";
    libhdf5(script, folder.path());
}

#[test]
fn each_option_does_what_it_does_in_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let (group, file) = (source(folder.path()), create(&folder.path().join("ours"), Release::LATEST));
    let none = CopyOptions::default();
    for (name, options) in [
        ("shallow", CopyOptions { shallow: true, ..none }),
        ("expand_soft", CopyOptions { expand_soft_links: true, ..none }),
        ("expand_external", CopyOptions { expand_external_links: true, ..none }),
        ("expand_refs", CopyOptions { expand_references: true, ..none }),
        ("without_attrs", CopyOptions { without_attributes: true, ..none }),
    ] {
        copy(&group, &file, name, options).unwrap();
    }
    assert!(file.check().unwrap().is_sound());
    drop((file, group));
    let script = "
        with h5py.File(path + '/source', 'r+') as source, h5py.File(path + '/ours', 'r+') as f:
            changed = lambda name: differences(source['g'], f[name])
            assert changed('expand_refs') == [] and f[f['expand_refs/refs'][0]].name.startswith('/~obj_pointed_by_')
            assert len(f) == 6 and changed('shallow') == ['later', 'later/deep', 'later/deep/loop', 'refs']
            assert changed('expand_soft') == ['soft'] and list(f['expand_soft/soft']) == [9]
            assert changed('expand_external') == ['external', 'refs'] and f['expand_external/external'].file == f
            f['without_attrs'].visititems(lambda name, item: sys.exit(name) if item.attrs else None)";
    libhdf5(script, folder.path());
}

#[test]
fn a_group_is_copied_into_itself_and_named_types_merge() {
    let folder = tempfile::tempdir().unwrap();
    drop(source(folder.path()));
    let file = modify(&folder.path().join("source"));
    let root = file.root().unwrap();
    copy(&root.open(b"g").unwrap(), &file, "g/new/g", CopyOptions::default()).unwrap();
    let count = |path: &[u8]| root.open(path).unwrap().into_group().unwrap().links(Order::Name).unwrap().len();
    assert_eq!(count(b"g"), count(b"g/new/g") + 1);

    let typed = open(&file, "g/typed", None);
    copy(&typed, &file, "merged", CopyOptions { merge_named_types: true, ..CopyOptions::default() }).unwrap();
    copy(&typed, &file, "apart", CopyOptions::default()).unwrap();
    let type_of = |name| open(&file, name, None).named_type().unwrap().unwrap();
    assert!(type_of("merged") == type_of("g/typed") || type_of("merged") == type_of("g/new/g/typed"));
    assert!(type_of("apart") != type_of("merged") && type_of("apart").attribute_count().unwrap() == 1);
    assert!(file.check().unwrap().is_sound());
    drop((root, typed, file));
    let script = "
        with h5py.File(path) as f:
            assert [f[ref] for ref in f['g/new/g/refs'][:2]] == [f['outside'], f['g/later']]";
    libhdf5(script, &folder.path().join("source"));
}

/// Gives other chunks to all that can have some, until it has seen `limit` bytes.
struct Rechunk {
    limit: u64,
}

impl CopyHooks for Rechunk {
    fn dataset(&mut self, dataset: &Dataset, path: &BStr) -> Result<Option<DatasetCreation>> {
        let chunk: Vec<_> = dataset.dims().iter().map(|&dim| dim.min(11).max(dim.min(1 << 19) / 40)).collect();
        let recast = DatasetCreation {
            fill: dataset.creation()?.fill,
            object: dataset.object_spec()?,
            ..chunked(&chunk, &[pentad_filters::spec::lzf()])
        };
        Ok((!chunk.is_empty() && path != "/g/plugin").then_some(recast))
    }

    fn progress(&mut self, bytes: u64) -> Result<()> {
        self.limit = self.limit.checked_sub(bytes).ok_or_else(|| Error::limit("enough"))?;
        Ok(())
    }
}

#[test]
fn hooks_store_datasets_anew_or_stop_the_copy() {
    let folder = tempfile::tempdir().unwrap();
    let (group, file) = (source(folder.path()), create(&folder.path().join("ours"), Release::V1_8));
    let (root, options): (Group, _) = (file.root().unwrap(), CopyOptions::default());
    let stopped =
        root.copy_with(b"p", &group.open(b"plain").unwrap(), &options, &LinkSpec::default(), &mut Rechunk { limit: 9 });
    fails(stopped, "enough");
    assert!(root.is_empty().unwrap());
    root.copy_contents(&group.file().root().unwrap(), &options, &mut Rechunk { limit: u64::MAX }).unwrap();
    drop((root, group));
    close_clean(file);
    let script = "
        kept = content
        content = lambda found: kept(found)[0]
        with h5py.File(path + '/source', 'r+') as source, h5py.File(path + '/ours', 'r+') as f:
            assert differences(source['/'], f['/']) == [], differences(source['/'], f['/'])
            assert (f['g/packed'].chunks, f['g/plain'].compression, f['g/sparse'].id.get_num_chunks()) == ((11, 11), 'lzf', 1)";
    libhdf5(script, folder.path());
}

#[test]
fn a_vast_sparse_dataset_keeps_a_small_index() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) =
        (create(&folder.path().join("old"), Release::V1_8), create(&folder.path().join("new"), Release::LATEST));
    let (place, creation) = (Selection::block(&[1 << 39], &[1]), chunked(&[2], &[]));
    for (name, max) in [("fixed", 1 << 40), ("endless", pentad_format::UNLIMITED)] {
        let dataset = make(&old, name, &INT, Dataspace::growable(&[1 << 40], &[max]), creation.clone()).unwrap();
        put(&dataset, &place, &[7]).unwrap();
        copy(&dataset, &new, name, CopyOptions::default()).unwrap();
        assert!(get(&open(&new, name, None), &place).unwrap() == [7] && new.size() < 20_000);
    }
}
