//! Elements in plain files of their own.

use pentad_engine::ExternalFile;
use pentad_format::UNLIMITED;

use super::*;

#[test]
fn external_files_are_shared_with_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let (path, elsewhere) = (folder.path().join("f"), tempfile::tempdir().unwrap());
    let piece =
        |name, offset, size| ExternalFile { name: elsewhere.path().join(name).to_str().unwrap().into(), offset, size };
    let file = create(&path, Release::V1_8);
    let creation =
        DatasetCreation { external: vec![piece("a", 3, 10), piece("b", 0, UNLIMITED)], ..Default::default() };
    let dataset = make(&file, "d", &INT, Dataspace::growable(&[2, 2], &[UNLIMITED, 2]), creation.clone()).unwrap();
    assert_eq!(dataset.creation().unwrap().external, creation.external);
    put(&dataset, &Selection::All, &[1, 2, 3, 4]).unwrap();
    assert_eq!(std::fs::read(elsewhere.path().join("a")).unwrap().len(), 13);
    dataset.resize(&[4, 2]).unwrap();
    put(&dataset, &Selection::block(&[1, 1], &[2, 1]), &[8, 9]).unwrap();
    assert_eq!(get(&dataset, &Selection::All).unwrap(), [1, 2, 3, 8, 0, 9, 0, 0]);
    drop(dataset);
    close_clean(file);

    python("with h5py.File(path, 'r+') as f: f['d'][3] = f['d'][1] * 2", &path);
    let file = modify(&path);
    assert_eq!(get(&open(&file, "d", None), &Selection::All).unwrap(), [1, 2, 3, 8, 0, 9, 6, 16]);
    file.root().unwrap().unlink(b"d").unwrap();
    close_clean(file);
}

#[test]
fn a_file_reaches_only_its_own_folder_or_a_prefix() {
    let folder = tempfile::tempdir().unwrap();
    let (home, outside) = (folder.path().join("home"), folder.path().join("outside"));
    std::fs::create_dir(&home).unwrap();
    std::fs::write(&outside, 5_i32.to_ne_bytes()).unwrap();
    std::fs::write(home.join("near"), 6_i32.to_ne_bytes()).unwrap();
    let script = "
        import os
        with h5py.File(path, 'w') as f:
            f.create_dataset('far', (1,), 'i4', external=os.path.abspath(path + '/../../outside'))
            f.create_dataset('near', (1,), 'i4', external='near')
            f.create_dataset('absent', (1,), 'i4', external='absent')";
    python(script, &home.join("f"));
    let file = modify(&home.join("f"));
    assert_eq!(get(&open(&file, "near", None), &Selection::All).unwrap(), [6]);
    fails(get(&open(&file, "absent", None), &Selection::All), "external file \"absent\"");
    fails(get(&open(&file, "far", None), &Selection::All), "HDF5_EXTFILE_PREFIX");
    fails(put(&open(&file, "far", None), &Selection::All, &[1]), "outside its own folder");

    let access = DatasetAccess { external_prefix: Some("${ORIGIN}/..".into()), ..DatasetAccess::DEFAULT };
    let far = file.root().unwrap().open(b"far").unwrap().into_dataset(&access).unwrap();
    assert_eq!(get(&far, &Selection::All).unwrap(), [5]);
    file.flush().unwrap();
}
