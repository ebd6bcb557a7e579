//! What the seed files hold: a few features each, since a fuzzer is quicker on small files.

use pentad::datatype::{ByteOrder, Charset, Padding};
use pentad::filters::spec::{self, Scale, SzipCoding};
use pentad::ndarray::Array2;
use pentad::{AllocationTime, Axis, Datatype, File, Result, Selection, VirtualSource};

use super::Content;

pub const ALL: [Content; 15] = [
    links,
    many_links,
    many_attributes,
    numbers,
    records,
    variable_lengths,
    references,
    layouts,
    growing,
    filtered,
    mapped,
    scales,
    holes,
    checksums,
    versions,
];

fn links(file: &File) -> Result<()> {
    file.new_group().track_times(true).create("a")?.set_comment("a comment")?;
    file.link_hard("/", "a/up")?;
    file.link_soft("/a/up/a", "soft")?;
    file.link_external("self.h5", "/soft", "external")
}

pub fn many_links(file: &File) -> Result<()> {
    file.create_group("a")?;
    (0..50).try_for_each(|number| file.link_hard("a", format!("link {number}")))
}

pub fn many_attributes(file: &File) -> Result<()> {
    (0..12_u8).try_for_each(|number| file.set_attr(number.to_string(), &number))?;
    file.new_attr_builder().with_data(&[0_u8; 4200]).create("huge")?;
    file.delete_attr("3")
}

fn numbers(file: &File) -> Result<()> {
    let (big, text) = (ByteOrder::Big, Datatype::string(5, Padding::SpacePadded, Charset::Ascii));
    let floats = [Datatype::float(11, 52, big), Datatype::F16, Datatype::F8_E4M3, Datatype::X87_EXTENDED];
    let others = [Datatype::integer(3, true, big), Datatype::bitfield(2, big), Datatype::opaque(3, "tag"), text];
    let all = floats.into_iter().chain(others).chain([Datatype::complex(Datatype::F32)]);
    all.enumerate().try_for_each(|(number, datatype)| {
        let attribute = file.new_attr_builder().empty_as(&datatype).shape(2).create(number.to_string())?;
        attribute.write_bytes_as(&datatype, &vec![0x41; 2 * datatype.size])
    })
}

fn records(file: &File) -> Result<()> {
    let rows = [(1_u8, [1.5_f32, 2.5], (true, -7_i64)); 3];
    let data = file.new_dataset_builder().with_data(&rows).fill_value(rows[0]).create("records")?;
    let named = file.commit_type("type", data.dtype())?;
    file.new_dataset_builder().named_type(&named).shape(2).create("typed")?;
    data.new_attr_builder().named_type(&named).shape(()).create("typed").map(drop)
}

pub fn variable_lengths(file: &File) -> Result<()> {
    let rows = [("one".to_owned(), vec![vec![1_u16, 2], vec![]]), ("two".to_owned(), vec![vec![3]])];
    file.new_dataset_builder().with_data(&rows).create("nested")?;
    file.new_dataset::<String>().shape(3).chunk(2).fill_value("none").create("text")?.write_slice(&["a"], 0..1)?;
    file.set_attr("title", &"text")
}

fn references(file: &File) -> Result<()> {
    let data = file.new_dataset::<u8>().shape((4, 5)).create("data")?;
    let regions = [Selection::points([[0, 1], [3, 2]]), (1..3, 2..4).into(), Selection::from((0, ..2)).union((3, 3..))];
    let regions = regions.into_iter().map(|region| data.region_reference(region)).collect::<Result<Vec<_>>>()?;
    file.new_dataset_builder().with_data(&regions).create("regions")?;
    file.set_attr("object", &data.reference())?;
    file.set_attr("attribute", &file.attr("object")?.reference())
}

fn layouts(file: &File) -> Result<()> {
    let new = || file.new_dataset_builder().with_data(&[1_i16, 2, 3, 4, 5]);
    new().create("contiguous")?;
    new().compact().create("compact")?;
    new().chunk(5).create("one chunk")?;
    new().chunk(2).alloc_time(AllocationTime::Early).create("implicit")?;
    file.new_dataset::<i16>().shape(5).external("a.raw", 2, 4).external("b.raw", 0, 6).create("external").map(drop)
}

pub fn growing(file: &File) -> Result<()> {
    let (row, grid) = (file.new_dataset::<u8>().shape(300..).chunk(1), Array2::from_elem((9, 8), 3_u8));
    let row = row.fill_value(9_u8).create("row")?;
    [0..6, 290..300].into_iter().try_for_each(|part| row.write_slice(&vec![1_u8; part.len()], part))?;
    file.new_dataset::<u8>().shape((9.., 8..)).chunk((1, 1)).create("grid")?.write(&grid)
}

pub fn paged_index(file: &File) -> Result<()> {
    file.new_dataset::<u8>().shape(1030).chunk(1).create("paged")?.write_slice(&[1_u8, 2], 1027..1029)
}

pub fn filtered(file: &File) -> Result<()> {
    let grid = Array2::from_shape_fn((5, 16), |(row, column)| (row + column / 4) as i32);
    let new = || file.new_dataset_builder().with_data(&grid);
    new().chunk((2, 16)).shuffle().deflate(1).fletcher32().create("fixed")?;
    new().chunk((5, 16)).filter(spec::szip(SzipCoding::NearestNeighbor, 8)).create("one chunk")?;
    new().shape((5.., 16)).chunk((3, 9)).filter(spec::scale_offset(Scale::Integer(0))).create("rows").map(drop)
}

fn mapped(file: &File) -> Result<()> {
    file.new_dataset_builder().with_data(&[1, 2, 3]).create("0")?;
    let (whole, part) = (VirtualSource::new(".", "0"), VirtualSource::new("self.h5", "0").slice(3, 1..));
    file.new_dataset::<i32>().shape((2, 3)).fill_value(-1).map(0, whole).map((1, ..2), part).create("1")?;
    let (endless, numbered) = (Axis::unlimited(0, 1, 1), VirtualSource::numbered(".", "%b/"));
    file.new_dataset::<i32>().shape((0.., 3)).map(endless.clone(), numbered).create("numbered")?;
    let source = VirtualSource::new(".", "0").slice(3.., endless);
    file.new_dataset::<i64>().shape(0..).map(Axis::unlimited(1, 2, 1), source).create("endless").map(drop)
}

fn scales(file: &File) -> Result<()> {
    let [data, time] = ["data", "time"].map(|name| file.new_dataset_builder().with_data(&[1.0, 2.0]).create(name));
    let (data, time) = (data?, time?);
    time.make_scale("time")?;
    data.attach_scale(0, &time)?;
    data.set_axis_label(0, "t")
}

/// Leaves free space.
pub fn holes(file: &File) -> Result<()> {
    for name in ["a", "b", "c", "d"] {
        file.new_dataset_builder().with_data(&[0_u8; 600]).create(name)?.set_attr("unit", &1)?;
    }
    file.flush()?;
    file.unlink("a").and(file.unlink("c"))
}

fn checksums(file: &File) -> Result<()> {
    let new = || file.new_dataset_builder().with_data(&[1_i16, 2, 3, 4, 5]).checksums(true);
    new().create("contiguous")?;
    new().compact().create("compact")?;
    new().shape(5..).chunk(2).deflate(1).create("chunked").map(drop)
}

fn versions(file: &File) -> Result<()> {
    let data = file.new_dataset_builder().with_data(&[1, 2]).create("data")?;
    file.name_version("first")?;
    data.write_raw(&[3, 4])?;
    file.name_version("second")
}
