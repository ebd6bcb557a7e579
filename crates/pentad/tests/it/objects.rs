//! Groups, links and attributes.

use pentad::{File, ObjectKind, Order, Result, Target};

use crate::Scratch;

#[test]
fn links_of_every_kind_are_followed_by_both() -> Result<()> {
    let scratch = Scratch::new();
    File::create(scratch.path.with_file_name("other.h5"))?.create_group("far")?.set_attr("n", &3)?;
    let file = scratch.create();
    let data = file.new_dataset_builder().with_data(&[1, 2]).create("año/first")?;
    file.link_hard("año/first", "twin")?;
    file.link_soft("/año", "soft")?;
    file.link_soft("/nowhere", "dangling")?;
    file.link_external("other.h5", "/far", "outside")?;
    assert_eq!(data.name(), "/año/first");
    file.relink("año/first", "año/second")?;
    file.unlink("twin")?;
    assert_eq!(data.name(), "/año/second");
    data.set_comment("moved")?;
    drop((file, data));
    scratch.h5py(
        "
        assert list(f) == ['año', 'dangling', 'outside', 'soft']
        assert f['soft/second'][:].tolist() == [1, 2] and f['outside'].attrs['n'] == 3
        assert f.id.get_comment('año/second'.encode()) == b'moved'
        f['año/loop'] = f['/']
        ",
    );
    let file = scratch.open();
    assert_eq!(file.link("soft")?.target, Target::Soft("/año".into()));
    assert_eq!(file.groups()?.len(), 3);
    assert_eq!(file.group("soft")?.datasets()?, [file.dataset("año/loop/año/second")?]);
    let mut met = Vec::new();
    file.visit(|member| member.open().map(|object| met.push((object.name(), member.kind()))))?;
    assert_eq!(met, [("/año".into(), ObjectKind::Group), ("/año/second".into(), ObjectKind::Dataset)]);
    Ok(())
}

#[test]
fn creation_order_is_kept_where_asked() -> Result<()> {
    let scratch = Scratch::new();
    let group = scratch.create().new_group().track_order(true).create("ordered")?;
    let names: Vec<_> = (0..20).rev().map(|number| format!("n{number:02}")).collect();
    for name in &names {
        group.create_group(name)?;
        group.set_attr(name, &0)?;
    }
    group.set_attr("n00", &"replaced")?;
    assert!(group.links(Order::Creation)?.iter().map(|link| &link.name).eq(&names));
    drop(group);
    scratch.h5py(
        "
        names = [f'n{n:02}' for n in range(19, -1, -1)]
        assert list(f['ordered']) == list(f['ordered'].attrs) == names and f['ordered'].attrs['n00'] == 'replaced'
        ",
    );
    Ok(())
}

#[test]
fn append_opens_or_creates() -> Result<()> {
    let scratch = Scratch::new();
    File::append(&scratch.path)?.create_group("one")?;
    File::append(&scratch.path)?.create_group("two")?;
    assert_eq!(scratch.open().member_names()?, ["one", "two"]);
    Ok(())
}

#[test]
fn a_closed_file_opens_again_while_a_handle_lingers() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let _lingering = file.new_dataset_builder().with_data(&[5]).create("data")?;
    file.close()?;
    let file = File::open(&scratch.path)?;
    assert_eq!(file.dataset("data")?.read_raw::<i32>()?, [5]);
    Ok(())
}
