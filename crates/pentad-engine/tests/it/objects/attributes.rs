//! Attributes at the edges of each way of storing them.

use pentad_engine::{CreationOrder, ObjectSpec, Order};

use super::*;

#[test]
fn each_size_and_shape_goes_both_ways() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    let sizes = [0, 1, 4000, 4100, 65_400, 65_600, 1 << 20];
    for size in sizes {
        let attribute = set_bytes(&make_group(&root, &size.to_string()), "a", BYTE.into(), &vec![1; size]).unwrap();
        attribute.write(Memory::flat(&BYTE, &vec![7; size])).unwrap();
        assert_eq!(attribute.owner().attribute_storage_size().unwrap().heap > 0, size > 65_500);
    }
    root.create_attribute(b"null", &AttributeSpec::new(BYTE, Dataspace::Null), None).unwrap();
    let spec = AttributeSpec { charset: Charset::Utf8, ..AttributeSpec::new(BYTE, Dataspace::Scalar) };
    root.create_attribute("zéro".as_bytes(), &spec, None).unwrap();
    drop(root);
    let script = "
        with h5py.File(path, 'r+', libver='v108') as f:
            assert f.attrs['null'] == h5py.Empty('u1') and f.attrs['zéro'] == 0
            f.attrs['empty'] = h5py.Empty('f4')
            for name, group in f.items():
                assert np.array_equal(group.attrs['a'], np.full(int(name), 7))
                group.attrs['b'] = np.full(int(name), 9, '>i2')";
    python(script, &folder.path("a.h5"));
    let root = read(&folder.path("a.h5"));
    assert_eq!(*root.attribute(b"empty").unwrap().dataspace(), Dataspace::Null);
    assert_eq!(root.attribute("zéro".as_bytes()).unwrap().charset(), Charset::Utf8);
    for size in sizes {
        assert_eq!(bytes_of(&root.open(size.to_string().as_bytes()).unwrap().attribute(b"b").unwrap()), vec![9; size]);
    }
}

#[test]
fn an_old_header_refuses_a_large_attribute_and_stays_sound() {
    let folder = Folder::new();
    let root = folder.create("a.h5", EARLIEST);
    fails(set_bytes(&root, "large", BYTE.into(), &[0; 65_536]), "too large");
    fails(root.create_attribute(b"huge", &AttributeSpec::new(BYTE, Dataspace::fixed(&[1 << 60])), None), "memory");
    (0..3).for_each(|n| drop(set_bytes(&root, &n.to_string(), BYTE.into(), &[n; 65_400]).unwrap()));
    fails(set_bytes(&root, "1", BYTE.into(), &[0]), "already exists");
    fails(root.rename_attribute(b"0", b"1"), "already exists");
    root.delete_attribute(b"1").unwrap();
    drop(root);
    python(
        "assert {k: v[-1] for k, v in h5py.File(path, 'r+').attrs.items()} == {'0': 0, '2': 2}",
        &folder.path("a.h5"),
    );
}

#[test]
fn many_attributes_are_renamed_listed_and_removed() {
    // To tidy an old header after a delete takes libhdf5 most of a minute once it has 1,500 attributes.
    let cases = [(EARLIEST, CreationOrder::Untracked, 300), (Bounds::default(), CreationOrder::Indexed, 1500)];
    for (bounds, order, count) in cases {
        let folder = Folder::new();
        let spec =
            GroupSpec { object: ObjectSpec { attribute_order: order, ..ObjectSpec::bare() }, ..GroupSpec::default() };
        let group = folder.create("a.h5", bounds).create_group(b"g", &spec, &LinkSpec::default()).unwrap();
        (0..count).for_each(|n| drop(set_bytes(&group, &format!("a{n}"), BYTE.into(), &[n as u8]).unwrap()));
        for index in [0, 1, count - 1] {
            assert_eq!(group.attribute_at(Order::Creation, index).unwrap().name(), format!("a{index}").as_str());
        }
        for n in (0..count).step_by(3) {
            group.rename_attribute(format!("a{n}").as_bytes(), format!("a longer name {n}").as_bytes()).unwrap();
            group.delete_attribute(format!("a{}", n + 1).as_bytes()).unwrap();
        }
        drop(group);
        let script = "
            attrs = h5py.File(path, 'r+')['g'].attrs
            count = len(attrs) * 3 // 2
            expected = {f'a{n}' if n % 3 else f'a longer name {n}': n % 256 for n in range(count) if n % 3 != 1}
            assert {name: attrs[name][0] for name in attrs} == expected
            assert list(attrs) in (list(expected), sorted(expected))
            for name in list(attrs)[:100]: del attrs[name]";
        python(script, &folder.path("a.h5"));
        let group = modify(&folder.path("a.h5")).open(b"g").unwrap();
        for left in (0..count * 2 / 3 - 100).rev() {
            group.delete_attribute(group.attribute_at(Order::Name, left).unwrap().name()).unwrap();
        }
        assert_eq!((group.attribute_count().unwrap(), group.attribute_storage_size().unwrap()), Default::default());
    }
}

#[test]
fn an_open_attribute_follows_its_name() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    let attribute = set_bytes(&root, "first", BYTE.into(), &[1]).unwrap();
    root.rename_attribute(b"first", b"second").unwrap();
    set_bytes(&root, "first", BYTE.into(), &[2, 2]).unwrap();
    root.attribute(b"second").unwrap().write(Memory::flat(&BYTE, &[3])).unwrap();
    assert_eq!((attribute.name().to_string(), bytes_of(&attribute)), ("second".into(), vec![3]));
    root.delete_attribute(b"second").unwrap();
    set_bytes(&root, "second", BYTE.into(), &[4]).unwrap();
    fails(attribute.write(Memory::flat(&BYTE, &[5])), "does not exist");
}

#[test]
fn a_named_type_lives_while_an_attribute_uses_it() {
    for bounds in [EARLIEST, Bounds::default()] {
        let folder = Folder::new();
        let root = folder.create("a.h5", bounds);
        let named = root.commit_type(b"t", &BYTE, &ObjectSpec::default(), &LinkSpec::default()).unwrap();
        set_bytes(&folder.create("b.h5", bounds), "a", named.clone().into(), &[5]).unwrap();
        set_bytes(&root, "a", named.into(), &[5]).unwrap();
        root.unlink(b"t").unwrap();
        assert_eq!(root.attribute(b"a").unwrap().named_type().unwrap().unwrap().info().unwrap().link_count, 1);
        assert_eq!(read(&folder.path("b.h5")).attribute(b"a").unwrap().named_type().unwrap(), None);
        drop(root);
        let script =
            "a = h5py.File(path, 'r+').attrs; assert a.get_id('a').get_type().committed() and a['a'] == 5; del a['a']";
        python(script, &folder.path("a.h5"));
    }
}

#[test]
fn a_header_grows_past_the_size_at_which_it_counts_as_large() {
    for bounds in [EARLIEST, Bounds::default()] {
        let folder = Folder::new();
        let root = folder.create("a.h5", bounds);
        for size in 3700..4100 {
            // The second group keeps the first from growing where it is.
            let [group, _] = ["first", "second"].map(|name| make_group(&root, &format!("{name} {size}")));
            assert_eq!(bytes_of(&set_bytes(&group, "a", BYTE.into(), &vec![1; size]).unwrap()).len(), size);
        }
    }
}

#[test]
fn names_with_one_hash_are_told_apart() {
    let mut names: Vec<_> = (0..300_000).map(|n| format!("n{n}")).collect();
    let hash = |name: &String| pentad_format::checksum(name.as_bytes());
    names.sort_by_cached_key(hash);
    let twins: Vec<_> = names.chunk_by(|a, b| hash(a) == hash(b)).filter(|alike| alike.len() > 1).flatten().collect();
    assert!(twins.len() > 8);
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    for name in &twins {
        set_bytes(&root, name, BYTE.into(), name.as_bytes()).unwrap();
        make_group(&root, name);
    }
    twins.iter().for_each(|name| assert_eq!(bytes_of(&root.attribute(name.as_bytes()).unwrap()), name.as_bytes()));
    drop(root);
    let script = "
        with h5py.File(path) as f:
            assert len(f) == len(f.attrs) > 8 and all(f[k].name[1:] == bytes(f.attrs[k]).decode() for k in f)";
    python(script, &folder.path("a.h5"));
}
