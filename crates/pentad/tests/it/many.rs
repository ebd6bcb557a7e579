//! Many objects, and many openings of one file.

use std::time::Duration;

use pentad::{File, ObjectKind};

use crate::Scratch;

#[test]
fn a_wide_group_is_walked_in_the_order_of_its_names() {
    let name = |n: usize| format!("{}{}", "the same start ".repeat(n % 3), n * 7919 % 1000);
    for libver in ["earliest", "latest"] {
        let scratch = Scratch::new();
        let script = "
            with h5py.File(args[0], 'w', libver=args[1]) as f:
                for n in range(600):
                    name = 'the same start ' * (n % 3) + str(n * 7919 % 1000)
                    member = f.create_group(name) if n % 50 == 0 else f.create_dataset(name, data=n)
                    if n % 7 == 0: member.attrs['long'] = [0] * (n * 3)
                f['~again'], f['~soft'] = member, h5py.SoftLink('0')";
        pentad_testkit::h5py("exec(textwrap.dedent(args[2]))", &[&scratch.path, &libver, &script]);
        let kind = |n: usize| if n.is_multiple_of(50) { ObjectKind::Group } else { ObjectKind::Dataset };
        let mut expected: Vec<_> = (0..600).map(|n| (name(n), kind(n))).collect();
        expected.sort_by(|first, second| first.0.cmp(&second.0));
        let mut found = Vec::new();
        let note = |member: pentad::Member| {
            found.push((member.path().into_owned(), member.kind()));
            Ok(())
        };
        scratch.open().visit(note).unwrap();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_file_that_is_opened_again_shows_every_change() {
    let scratch = Scratch::new();
    scratch.create().create_group("group").unwrap().set_attr("step", &0).unwrap();
    let step = || File::open(&scratch.path).unwrap().group("group").unwrap().attr("step").unwrap().read_scalar::<i32>();
    let before = std::fs::metadata(&scratch.path).unwrap();
    for next in 1..4 {
        // Only the metadata of a file that has rested is kept.
        std::thread::sleep(Duration::from_millis(40));
        (0..4).for_each(|_| assert_eq!(step().unwrap(), next - 1));
        File::open_rw(&scratch.path)
            .unwrap()
            .group("group")
            .unwrap()
            .attr("step")
            .unwrap()
            .write_scalar(&next)
            .unwrap();
        // As `rsync --inplace --times` leaves it.
        let raw = std::fs::File::options().write(true).open(&scratch.path).unwrap();
        raw.set_modified(before.modified().unwrap()).unwrap();
        assert_eq!(raw.metadata().unwrap().len(), before.len());
        if next % 2 == 1 {
            assert_eq!(step().unwrap(), next);
        }
    }
}

#[test]
fn many_attributes_take_no_more_room_than_with_libhdf5() {
    let (ours, theirs) = (Scratch::new(), Scratch::new());
    let file = ours.create();
    (0..1000_i64).for_each(|n| file.set_attr(format!("a{n}"), &n).unwrap());
    file.close().unwrap();
    let script = "with h5py.File(args[0], 'w', libver='v108') as f: f.attrs.update({f'a{n}': n for n in range(1000)})";
    pentad_testkit::h5py(script, &[&theirs.path]);
    let [ours, theirs] = [ours, theirs].map(|scratch| std::fs::metadata(&scratch.path).unwrap().len());
    assert!(ours * 100 <= theirs * 102, "{ours} bytes, against {theirs}");
}
