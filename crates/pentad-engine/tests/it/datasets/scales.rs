//! Dimension scales.

use super::*;

fn plain(file: &File, name: &str, dims: &[u64]) -> Dataset {
    make(file, name, &INT, Dataspace::fixed(dims), DatasetCreation::default()).unwrap()
}

#[test]
fn scales_are_shared_with_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let file = create(&path, Release::Earliest);
    {
        let (data, x, y) = (plain(&file, "data", &[2, 3]), plain(&file, "x", &[2]), plain(&file, "y", &[3]));
        x.make_scale(Some(b"across")).unwrap();
        [(0, &x), (0, &x), (1, &y), (1, &x)]
            .into_iter()
            .for_each(|(axis, scale)| data.attach_scale(axis, scale).unwrap());
        data.set_axis_label(1, b"down").unwrap();
        fails(data.attach_scale(2, &x), "no axis 2");
        fails(x.attach_scale(0, &y), "cannot have scales");
        fails(plain(&file, "other", &[2]).attach_scale(0, &data), "cannot be one");
        fails(data.detach_scale(0, &y), "not attached");
    }
    close_clean(file);
    let script = "
        with h5py.File(path, 'r+') as f:
            dims = f['data'].dims
            assert [[scale.name for scale in axis.values()] for axis in dims] == [['/x'], ['/y', '/x']]
            assert (dims[0].keys(), dims[0].label, dims[1].label) == (['across'], '', 'down')
            assert h5py.h5ds.is_attached(f['data'].id, f['y'].id, 1) and len(f['x'].attrs['REFERENCE_LIST']) == 2
            dims[1].detach_scale(f['x'])
            f['z'] = [1, 2]; f['z'].make_scale('depth'); dims[0].attach_scale(f['z']); dims[0].label = 'side'
            f['other'].dims[0].attach_scale(f['x'])
            for ours, theirs in ('x', 'z'), ('data', 'other'):
                for name in set(f[theirs].attrs) - {'NAME'}:
                    assert f[ours].attrs.get_id(name).get_type() == f[theirs].attrs.get_id(name).get_type(), name";
    python(script, &path);

    let file = modify(&path);
    let [data, x, y, z, other] = ["data", "x", "y", "z", "other"].map(|name| open(&file, name, None));
    assert_eq!((data.scales(0).unwrap(), data.scale_count(1).unwrap()), (vec![x.clone(), z.clone()], 1));
    assert_eq!((z.scale_name().unwrap().unwrap(), y.scale_name().unwrap()), ("depth".into(), None));
    assert_eq!(data.axis_label(0).unwrap().unwrap(), "side");
    assert!(other.has_scale(0, &x).unwrap() && !data.has_scale(1, &x).unwrap() && !data.is_scale().unwrap());
    [(0, &x), (0, &z), (1, &y)].into_iter().for_each(|(axis, scale)| data.detach_scale(axis, scale).unwrap());
    assert_eq!([&data, &x, &y].map(|end| end.attribute_count().unwrap()), [1, 3, 1]);
}

#[test]
fn threads_attach_one_scale_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    let (scale, users) =
        (plain(&file, "x", &[2]), (0..60).map(|n| plain(&file, &n.to_string(), &[2])).collect::<Vec<_>>());
    std::thread::scope(|scope| {
        for users in users.chunks(15) {
            scope.spawn(|| users.iter().for_each(|user| user.attach_scale(0, &scale).unwrap()));
        }
    });
    assert!(users.iter().all(|user| user.has_scale(0, &scale).unwrap()));
}

#[test]
fn a_list_that_outgrows_an_old_header_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let script = "
        with h5py.File(path, 'w', libver='earliest') as f:
            f['x'], f['a'], f['b'] = [1], [1], [1]
            f['a'].dims[0].attach_scale(f['x'])
            f['x'].attrs['REFERENCE_LIST'] = np.repeat(f['x'].attrs['REFERENCE_LIST'], 4085)";
    python(script, &path);
    let file = modify(&path);
    let (scale, user) = (open(&file, "x", None), open(&file, "b", None));
    fails(user.attach_scale(0, &scale), "too large");
    assert!(open(&file, "a", None).has_scale(0, &scale).unwrap() && user.attribute_count().unwrap() == 0);
    file.flush().unwrap();
}
