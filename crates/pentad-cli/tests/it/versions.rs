//! `pentad versions`, and `FILE@VERSION` in the other commands.

use crate::Folder;

#[test]
fn versions_are_named_read_exported_and_dropped() {
    let folder = Folder::with("f['g/x'] = [1, 2, 3]");
    assert_eq!(folder.text("versions a.h5"), "");
    folder.text("versions a.h5 --name raw");
    folder.text("copy -i a.h5 -o a.h5 -s /g/x -d /y");
    folder.text("versions a.h5 --name copied");
    let names = || folder.text("versions a.h5").lines().map(|line| line[22..].to_owned()).collect::<Vec<_>>();
    assert_eq!(names(), ["raw", "copied"]);

    assert_eq!([folder.text("ls a.h5@raw"), folder.text("ls a.h5@copied")].map(|it| it.lines().count()), [1, 2]);
    assert!(folder.text("ls a.h5@raw/g").starts_with("x "));
    assert!(folder.text("dump -d /y a.h5@copied").contains("(0): 1, 2, 3"));
    assert_eq!(folder.text("diff a.h5@copied a.h5"), "");
    folder.complaint("diff a.h5@raw a.h5@copied", 1);
    assert!(folder.complaint("ls a.h5@none/g", 1).contains("version \"none\" does not exist"));

    folder.text("versions a.h5 --export raw b.h5");
    let script = "with h5py.File(args[0]) as f: print(list(f), f['g/x'][:])";
    assert_eq!(pentad_testkit::h5py(script, &[&folder.0.path().join("b.h5")]).trim(), "['g'] [1 2 3]");
    assert!(folder.complaint("versions a.h5 --export raw a.h5", 1).contains("would overwrite the input"));
    assert!(folder.complaint("repack a.h5@raw a.h5", 1).contains("would overwrite the input"));
    assert!(folder.complaint("dump -o a.h5 a.h5@raw", 1).contains("is being read"));

    // A file of the whole name comes first.
    std::fs::rename(folder.0.path().join("b.h5"), folder.0.path().join("a.h5@copied")).unwrap();
    assert_eq!(folder.text("ls a.h5@copied").lines().count(), 1);
    folder.text("versions a.h5 --drop raw");
    assert_eq!(names(), ["copied"]);
}
