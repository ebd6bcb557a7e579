//! What goes wrong is named.

use pentad::{File, Result};

use crate::{Scratch, assert_fails};

#[test]
fn an_error_names_the_path_that_the_program_took() -> pentad::Result<()> {
    let file = pentad::File::in_memory()?;
    file.new_dataset::<u8>().shape(1).create("a")?.set_attr("unit", &"m")?;
    file.link_hard("a", "group/b")?;
    let data = file.group("group")?.dataset("./b")?;
    assert_fails(data.write_raw(&[300]), "\"/group/b\"");
    assert_fails(data.attr("unit")?.read_scalar::<u8>(), "\"/group/b@unit\"");
    assert_fails(data.set_attr("text", &"\0"), "\"/group/b@text\"");
    file.unlink("group")?;
    assert_fails(data.write_raw(&[300]), "\"/a\"");
    Ok(())
}

#[test]
fn a_bad_file_says_how_it_is_bad() -> Result<()> {
    let scratch = Scratch::new();
    assert_fails(File::open(&scratch.path), "No such file");
    scratch.create().new_dataset_builder().with_data(&[1_u8; 5000]).create("data")?;
    let bytes = std::fs::read(&scratch.path)?;
    let cuts = (8..bytes.len()).step_by(97).map(|len| (&bytes[..len], "truncated"));
    for (content, words) in cuts.chain([(&b""[..], "empty"), (b"x,y\n1,2\n", "not an HDF5 file")]) {
        std::fs::write(&scratch.path, content)?;
        assert_fails(File::open(&scratch.path), words);
        assert_fails(File::open_rw(&scratch.path), "test.h5");
        assert_eq!(std::fs::read(&scratch.path)?, content);
    }
    assert_fails(File::append(&scratch.path), "not an HDF5 file");
    assert_fails(File::create_excl(&scratch.path), "exists");
    Ok(())
}

#[test]
fn misuse_names_the_object_and_the_cause() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let data = file.new_dataset::<f32>().shape((2, 3)).create("a/data")?;
    assert_fails(file.dataset("a/other"), "does not exist");
    assert_fails(file.group("a/data"), "\"/a/data\": it is a dataset, not a group");
    assert_fails(file.create_group("a"), "already exists");
    assert_fails(data.attr("units"), "\"/a/data\": attribute \"units\" does not exist");
    assert_fails(data.read_1d::<f32>(), "does not have 1 axes");
    assert_fails(data.read_slice_1d::<f32>((2, ..)), "index 2 is outside axis 0");
    assert_fails(data.write_raw(&[0.0; 5]), "5 values do not fit");
    assert_fails(data.write(&pentad::ndarray::Array2::<f32>::zeros((3, 2))), "does not fit");
    assert_fails(data.read_raw::<String>(), "/a/data");
    assert_fails(data.resize((3, 3)), "/a/data");
    assert_fails(file.new_dataset_builder().create("bare"), "no type");
    drop((file, data));
    assert_fails(scratch.open().create_group("b"), "read-only");
    Ok(())
}

#[test]
fn a_dataset_larger_than_memory_is_refused_whole_and_read_in_part() -> Result<()> {
    let scratch = Scratch::new();
    let vast = scratch.create().new_dataset::<f64>().shape([1 << 28; 2]).chunk([64; 2]).create("vast")?;
    vast.write_slice(&[1.5], ((1 << 28) - 1, 77))?;
    assert_fails(vast.read_raw::<f64>(), "read them in blocks");
    assert_eq!(vast.read_slice_raw::<f64>(((1 << 28) - 1, 76..79))?, [0.0, 1.5, 0.0]);
    Ok(())
}
