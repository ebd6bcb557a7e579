//! Paths, links of each kind, mounts, and how long objects live.

use std::sync::Arc;

use pentad_engine::{ErrorKind, FirstPaths, Flow, LinkAccess, LinkHooks, LinkStorage, Order, Target};

use super::*;

fn link(group: &Group, path: &str, target: Target) {
    group.add_link(path.as_bytes(), &target, &LinkSpec::default()).unwrap();
}

fn external(file: impl AsRef<Path>, path: &str) -> Target {
    Target::External { file: file.as_ref().to_str().unwrap().into(), path: path.into() }
}

fn paths(group: &Group) -> Vec<String> {
    let mut paths = Vec::new();
    group
        .visit(Order::Name, &mut |visit| {
            paths.push(visit.path.to_string());
            Ok(Flow::Continue)
        })
        .unwrap();
    paths
}

#[test]
fn paths_follow_dots_slashes_and_soft_links() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    let deep = make_group(&root, "/a//b/./c/");
    link(&root, "a/near", Target::Soft("b/c".into()));
    link(&deep, "top", Target::Soft("/a".into()));
    link(&root, "loop", Target::Soft("loop".into()));
    link(&root, "dangling", Target::Soft("nowhere".into()));
    for path in ["a/b/c", "/a/near", "./a/near/top/near/.", "a//b/c/"] {
        assert_eq!(root.open(path.as_bytes()).unwrap(), *deep, "{path}");
    }
    assert_eq!(deep.open(b"/").unwrap(), *root);
    assert_eq!(deep.path().unwrap().unwrap(), "/a/b/c");
    fails(root.open(b"loop"), "too many links");
    fails(root.open_with(b"a/near/top", &LinkAccess { max_links: 1, ..LinkAccess::DEFAULT }), "too many links");
    fails(root.open(b"dangling"), "\"nowhere\" does not exist");
    fails(root.open(b""), "empty");
    assert!(root.exists(b"dangling").unwrap() && root.exists(b"/").unwrap() && !root.exists(b"x/y").unwrap());
    for path in ["a", ".", "/", "dangling"] {
        fails(root.create_group(path.as_bytes(), &GroupSpec::default(), &LinkSpec::default()), "already exists");
    }
    fails(root.move_link(b"a", &root, b"a/b/inside", &LinkSpec::default()), "into itself");
    fails(root.move_link(b"a", &deep, b"inside", &LinkSpec::default()), "into itself");
    root.file().flush().expect("refusals leave the file sound");
}

#[test]
fn wide_groups_and_long_names_go_both_ways() {
    for bounds in [EARLIEST, Bounds::default()] {
        let folder = Folder::new();
        let root = folder.create("a.h5", bounds);
        let names: Vec<String> =
            (0..700).map(|n| format!("n{n}")).chain([5000, 70_000].map(|n| "x".repeat(n))).collect();
        names.iter().for_each(|name| link(&root, name, Target::Hard(root.address())));
        drop(root);
        let script = "
            with h5py.File(path, 'r+') as f:
                assert list(f) == sorted([f'n{n}' for n in range(700)] + ['x' * 5000, 'x' * 70000])
                assert h5py.h5o.get_info(f.id).rc == 703
                for n in range(0, 700, 2): del f[f'n{n}']
                for n in range(300): f[f'p{n}'] = h5py.SoftLink('/')
                f['y' * 6000] = f['/']";
        python(script, &folder.path("a.h5"));

        let root = modify(&folder.path("a.h5"));
        let links = root.links(Order::Name).unwrap();
        assert_eq!((links.len(), root.len().unwrap()), (653, 653));
        for (index, link) in links.iter().enumerate() {
            assert_eq!(root.link_at(Order::Name, index as u64).unwrap(), *link);
        }
        while let Ok(first) = root.link_at(Order::Name, 0) {
            root.unlink(&first.name).unwrap();
        }
        assert_eq!((root.len().unwrap(), root.info().unwrap().link_count), (0, 1));
        drop(root);
        python("f = h5py.File(path, 'r+'); assert len(f) == 0; f.create_group('again')", &folder.path("a.h5"));
    }
}

#[test]
fn storage_changes_at_the_thresholds() {
    let folder = Folder::new();
    let root = folder.create("a.h5", EARLIEST);
    let storage = || root.status().unwrap().storage;
    (0..7).for_each(|n| drop(make_group(&root, &n.to_string())));
    assert_eq!(storage(), LinkStorage::SymbolTable);
    link(&root, "7", external("b.h5", "/"));
    assert_eq!(storage(), LinkStorage::Compact);
    make_group(&root, "8");
    assert_eq!(storage(), LinkStorage::Dense);
    [b"0", b"1", b"2"].iter().for_each(|name| root.unlink(*name).unwrap());
    assert_eq!(storage(), LinkStorage::Dense);
    root.unlink(b"3").unwrap();
    assert_eq!(storage(), LinkStorage::Compact);
    drop(root);
    python("f = h5py.File(path, 'r+'); f.create_group('9'); assert list(f) == list('456789')", &folder.path("a.h5"));
}

#[test]
fn a_group_can_filter_its_links() {
    let folder = Folder::new();
    let mut spec = GroupSpec::default();
    spec.pipeline.filters.push(pentad_filters::spec::deflate(6));
    let group = folder.create("a.h5", EARLIEST).create_group(b"g", &spec, &LinkSpec::default()).unwrap();
    (0..300).for_each(|n| link(&group, &format!("link {n}"), Target::Soft("/".into())));
    drop(group);
    python("g = h5py.File(path, 'r+')['g']; assert len(list(g)) == 300; g.create_group('more')", &folder.path("a.h5"));
    let group = read(&folder.path("a.h5")).open(b"g").unwrap().into_group().unwrap();
    assert_eq!((group.links(Order::Name).unwrap().len(), group.spec().unwrap().pipeline.filters.len()), (301, 1));
}

#[test]
fn external_links_are_found_and_writes_through_them_confined() {
    let folder = Folder::new();
    let script = "
        import os; os.chdir(path); os.mkdir('home'); os.mkdir('away')
        for name in 'home/near.h5', 'away/far.h5': h5py.File(name, 'w').create_group('g')
        os.symlink('../away/far.h5', 'home/alias.h5')
        with h5py.File('home/a.h5', 'w') as f:
            for name, to in dict(near='near.h5', moved='/no/such/near.h5', up='../away/far.h5', alias='alias.h5',
                                 absolute=path + '/away/far.h5', bare='far.h5').items():
                f[name] = h5py.ExternalLink(to, '/g')
            f['cycle'] = h5py.ExternalLink('a.h5', 'cycle')";
    python(script, &folder.path(""));
    let root = modify(&folder.path("home/a.h5"));
    make_group(&root, "near/new");
    assert!(root.exists(b"moved/new").unwrap());
    fails(root.open(b"cycle"), "too many links");
    fails(root.open(b"bare"), "\"far.h5\" does not exist");
    for name in ["up", "alias", "absolute"] {
        let group = root.open(name.as_bytes()).unwrap().into_group().unwrap();
        let error = group.create_group(b"new", &GroupSpec::default(), &LinkSpec::default()).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Confined { .. }), "{error}");
    }
    let access = LinkAccess { external_prefix: Some(folder.path("away")), ..LinkAccess::DEFAULT };
    root.create_group(b"bare/by prefix", &GroupSpec::default(), &LinkSpec { access, ..LinkSpec::default() }).unwrap();
    link(&root, "own", external(folder.path("away/far.h5"), "g"));
    make_group(&root, "own/by trust");
    assert_eq!(paths(&read(&folder.path("away/far.h5"))), ["g", "g/by prefix", "g/by trust"]);
}

#[test]
fn user_defined_links_go_to_the_hook() {
    #[derive(Debug)]
    struct Reversed;
    impl LinkHooks for Reversed {
        fn follow(&self, parent: &Group, _: &[u8], _: u8, data: &[u8], _: usize) -> Result<Object> {
            parent.open(&data.iter().rev().copied().collect::<Vec<u8>>())
        }
    }
    let folder = Folder::new();
    let root = folder.create("a.h5", EARLIEST);
    let inner = make_group(&root, "abc/inner");
    link(&root, "user", Target::User { class: 100, data: b"cba".into() });
    fails(root.open(b"user"), "class 100");
    let access = LinkAccess { hooks: Some(Arc::new(Reversed)), ..LinkAccess::DEFAULT };
    assert_eq!(root.open_with(b"user/inner", &access).unwrap(), *inner);
    drop((root, inner));
    python("f = h5py.File(path); assert f.id.links.get_info(b'user').type == 100", &folder.path("a.h5"));
}

#[test]
fn a_mount_hides_a_group_until_it_ends() {
    let folder = Folder::new();
    let (parent, child) = (folder.create("a.h5", EARLIEST), folder.create("b.h5", EARLIEST));
    make_group(&parent, "point/hidden");
    let inner = make_group(&child, "inner");
    parent.mount(b"point", child.file()).unwrap();
    assert_eq!(paths(&parent), ["point", "point/inner"]);
    assert_eq!(inner.open(b"/point/inner").unwrap(), *inner);
    fails(inner.mount(b".", parent.file()), "inside itself");
    fails(parent.link_object(b"hard", &inner, &LinkSpec::default()), "another file");
    assert_eq!(parent.unmount(b"point").unwrap(), *child.file());
    assert_eq!(paths(&parent), ["point", "point/hidden"]);
    assert_eq!(inner.open(b"/").unwrap(), *child);
}

#[test]
fn first_paths_stay_out_of_mounted_files_whose_addresses_are_the_same() {
    let folder = Folder::new();
    let (parent, child) = (folder.create("a.h5", EARLIEST), folder.create("b.h5", EARLIEST));
    let (own, other) = (make_group(&parent, "x"), make_group(&child, "inner"));
    assert_eq!(own.address(), other.address());
    make_group(&parent, "point");
    make_group(&parent, "z").link_object(b"again", &own, &LinkSpec::default()).unwrap();
    parent.mount(b"point", child.file()).unwrap();
    for (reversed, path) in [(false, "/x"), (true, "/z/again")] {
        let paths = FirstPaths::find(parent.file(), Order::Name, reversed);
        assert_eq!([own.address(), parent.address()].map(|at| paths.to(at).unwrap()), [path.as_bytes(), b"/"]);
    }
}

#[test]
fn an_object_lives_until_its_last_handle_closes() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    let kept = make_group(&root, "kept");
    let group = make_group(&root, "a/b");
    group.link_object(b"to kept", &kept, &LinkSpec::default()).unwrap();
    root.unlink(b"a").unwrap();
    set_bytes(&group, "still here", BYTE.into(), &[1]).unwrap();
    assert_eq!((group.info().unwrap().link_count, kept.info().unwrap().link_count), (0, 2));
    drop(group);
    assert_eq!(kept.info().unwrap().link_count, 1);

    let anonymous = root.file().create_anonymous_group(&GroupSpec::default()).unwrap();
    assert_eq!(anonymous.path().unwrap(), None);
    root.link_object(b"named", &anonymous, &LinkSpec::default()).unwrap();
    drop(anonymous);
    assert_eq!(root.open(b"named").unwrap().info().unwrap().link_count, 1);
}

#[test]
fn a_tree_ten_thousand_deep_is_walked_and_deleted() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    let deepest = make_group(&root, &"d/".repeat(10_000));
    deepest.link_object(b"up", &root, &LinkSpec::default()).unwrap();
    drop(deepest);
    let mut depth = 0;
    let mut measure = |visit: pentad_engine::Visit| {
        depth = visit.depth;
        Ok(Flow::Continue)
    };
    root.visit(Order::Name, &mut measure).unwrap();
    assert_eq!((depth, root.info().unwrap().link_count), (10_000, 2));
    root.unlink(b"d").unwrap();
    assert_eq!(root.info().unwrap().link_count, 1);
}

#[test]
fn a_walk_survives_a_callback_that_deletes() {
    let folder = Folder::new();
    let root = folder.create("a.h5", Bounds::default());
    ["a/x", "b/y", "c"].iter().for_each(|path| drop(make_group(&root, path)));
    let mut seen = Vec::new();
    root.visit(Order::Name, &mut |visit| {
        seen.push(visit.path.to_string());
        if visit.path == "a" {
            root.unlink(b"a").and(root.unlink(b"b"))?;
        }
        Ok(Flow::Continue)
    })
    .unwrap();
    assert_eq!(seen, ["a", "a/x", "c"]);
}

#[test]
fn deletion_frees_all_that_an_object_owns() {
    for bounds in [EARLIEST, Bounds::default()] {
        let folder = Folder::new();
        let root = folder.create("a.h5", bounds);
        let mut sizes = Vec::new();
        for _ in 0..8 {
            let group = make_group(&root, "g");
            for n in 0..30 {
                set_text(&make_group(&group, &format!("{n}/inner")), "text", &"t".repeat(3000)).unwrap();
                set_bytes(&group, &n.to_string(), BYTE.into(), &vec![1; n * 200]).unwrap();
            }
            root.file().flush().unwrap();
            sizes.push(root.file().size());
            drop(group);
            root.unlink(b"g").unwrap();
            root.file().sync().unwrap();
        }
        assert!(sizes[7] < sizes[0] * 11 / 10, "{sizes:?}");
    }
}
