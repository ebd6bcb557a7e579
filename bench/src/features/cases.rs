//! The cases of `features.c` and `half.py` through the Rust API, with the same data and digests.

use anyhow::Result;
use pentad::filters::FilterSpec;
use pentad::filters::spec::{self, BitshuffleCodec, BloscCodec, BloscShuffle, Scale, SzipCoding};
use pentad::ndarray::Array2;
use pentad::{Dataset, DatasetBuilder, File, ObjectKind, Selection, VirtualSource};

use crate::workloads::{BOTH, Case, Job, READ, WRITE, case, foreign_case, mix, room};

pub const CASES: [Case; 37] = [
    case("plain", BOTH, |job| stored(job, noisy, |builder, _| builder), read_whole),
    case("no_filter", BOTH, write_chunked, read_whole),
    case("deflate_noisy", BOTH, |job| shuffled(job, noisy, spec::deflate(4)), read_whole),
    case("deflate_rounded", BOTH, |job| shuffled(job, rounded, spec::deflate(4)), read_whole),
    case("deflate_sparse", BOTH, |job| shuffled(job, sparse, spec::deflate(4)), read_whole),
    case("fletcher32", BOTH, |job| filtered(job, noisy, &[spec::fletcher32()]), read_whole),
    case("scale_offset", BOTH, |job| filtered(job, rounded, &[spec::scale_offset(Scale::Decimal(4))]), read_whole),
    case("szip", BOTH, |job| filtered(job, noisy, &[spec::szip(SzipCoding::NearestNeighbor, 8)]), read_whole),
    case("lzf", BOTH, |job| shuffled(job, noisy, spec::lzf()), read_whole),
    case("zstd", BOTH, |job| shuffled(job, noisy, spec::zstd(3)), read_whole),
    case("lz4", BOTH, |job| shuffled(job, noisy, spec::lz4()), read_whole),
    case("bzip2", BOTH, |job| shuffled(job, rounded, spec::bzip2(9)), read_whole),
    case("bitshuffle", BOTH, |job| filtered(job, noisy, &[spec::bitshuffle(BitshuffleCodec::Lz4)]), read_whole),
    case("blosc", BOTH, |job| filtered(job, noisy, &[spec::blosc(BloscCodec::Lz4, 5, BloscShuffle::Byte)]), read_whole),
    case(
        "float16",
        BOTH,
        |job| stored(job, |index| rounded(index).floor(), |builder, _| builder.empty::<pentad::types::f16>()),
        read_whole,
    ),
    case("index_list", READ, write_chunked, read_index_list),
    case("mask", READ, write_chunked, read_mask),
    case("union", READ, write_chunked, read_union),
    foreign_case("counted_union", READ),
    case("large_chunks", BOTH, write_large_chunks, read_bands),
    case("attributes", BOTH, write_attributes, read_attributes),
    case("deletes", WRITE, write_and_delete, read_count),
    case("virtual", BOTH, write_virtual, read_whole),
    case("text", BOTH, write_strings, read_strings),
    case("start_up", WRITE, write_one_number, read_count),
    case("corpus_h5", READ, write_one_number, read_corpus),
    foreign_case("corpus_nc", READ),
    foreign_case("nc_plain", BOTH),
    foreign_case("nc_deflate", BOTH),
    foreign_case("nc_fletcher32", BOTH),
    foreign_case("nc_szip", BOTH),
    foreign_case("nc_strided", READ),
    foreign_case("nc_index_list", READ),
    foreign_case("nc_attributes", BOTH),
    foreign_case("nc_text", BOTH),
    foreign_case("nc_records", BOTH),
    foreign_case("nc_variables", BOTH),
];

fn scaled(job: &Job, size: usize) -> usize {
    let percent = std::env::var(super::PERCENT).map_or(100, |text| text.parse().expect("a percentage"));
    (job.sized(size) * percent / 100).max(1)
}

fn shape(job: &Job) -> [usize; 2] {
    [scaled(job, 2048), job.sized(4096)]
}

fn absorb<T: bytemuck::Pod>(job: &mut Job, values: &[T]) {
    job.digest = crc32fast::hash(bytemuck::cast_slice(values)).into();
}

type Signal = fn(usize) -> f64;

fn wave(index: usize) -> f64 {
    280.0 + (index % 4096).abs_diff(2048) as f64 / 64.0
}

fn noisy(index: usize) -> f64 {
    wave(index) + (mix(index) % 16384) as f64 / 32768.0
}

fn rounded(index: usize) -> f64 {
    wave(index) + (mix(index) % 8) as f64 / 16.0
}

fn sparse(index: usize) -> f64 {
    if mix(index).is_multiple_of(50) { wave(index) } else { 0.0 }
}

fn grid(job: &Job, signal: Signal) -> Array2<f32> {
    let [rows, width] = shape(job);
    Array2::from_shape_fn((rows, width), |(row, column)| signal(row * width + column) as f32)
}

/// `layout` is given the usual chunk shape.
fn stored(
    job: &mut Job,
    signal: Signal,
    layout: impl FnOnce(DatasetBuilder, [usize; 2]) -> DatasetBuilder,
) -> Result<()> {
    let (values, chunk) = (grid(job, signal), [job.sized(256).min(shape(job)[0]), job.sized(256)]);
    let file = job.create()?;
    let data = layout(file.new_dataset_builder().with_data(&values), chunk).create("data")?;
    job.finish(file, data)
}

fn filtered(job: &mut Job, signal: Signal, filters: &[FilterSpec]) -> Result<()> {
    stored(job, signal, |builder, chunk| filters.iter().cloned().fold(builder.chunk(chunk), DatasetBuilder::filter))
}

fn shuffled(job: &mut Job, signal: Signal, filter: FilterSpec) -> Result<()> {
    filtered(job, signal, &[spec::shuffle(), filter])
}

fn write_chunked(job: &mut Job) -> Result<()> {
    filtered(job, noisy, &[])
}

fn write_large_chunks(job: &mut Job) -> Result<()> {
    let [rows, width] = shape(job);
    stored(job, noisy, |builder, _| builder.chunk([rows.min(1024), width]).shuffle().deflate(4))
}

fn read(job: &mut Job, read: impl FnOnce(&Dataset) -> pentad::Result<Vec<f32>>) -> Result<()> {
    let file = job.open()?;
    let values = read(&file.dataset("data")?)?;
    job.finish(file, ())?;
    absorb(job, &values);
    Ok(())
}

fn read_whole(job: &mut Job) -> Result<()> {
    let mut values = room(shape(job).iter().product());
    read(job, |data| data.read_into_raw(&mut values).map(|()| values))
}

fn read_bands(job: &mut Job) -> Result<()> {
    let [rows, width] = shape(job);
    let mut values = room(rows * width);
    read(job, |data| {
        for (start, band) in (0..).step_by(128).zip(values.chunks_mut(128 * width)) {
            data.read_slice_into_raw(band, start..rows.min(start + 128))?;
        }
        Ok(values)
    })
}

fn read_index_list(job: &mut Job) -> Result<()> {
    let columns: Vec<_> = (0..shape(job)[1]).filter(|&column| mix(column).is_multiple_of(8)).collect();
    read(job, |data| data.read_slice_raw((.., columns)))
}

fn read_mask(job: &mut Job) -> Result<()> {
    let mask = grid(job, sparse).map(|&value| value != 0.0);
    read(job, |data| data.read_slice_raw(Selection::mask(&mask)))
}

fn read_union(job: &mut Job) -> Result<()> {
    let [rows, width] = shape(job);
    let slab = |row: usize| Selection::from((row, mix(row) % (width - 16)..mix(row) % (width - 16) + 16));
    read(job, |data| data.read_slice_raw((1..rows).map(slab).fold(slab(0), Selection::union)))
}

fn write_attributes(job: &mut Job) -> Result<()> {
    let file = job.create()?;
    let group = file.create_group("tagged")?;
    (0..scaled(job, 2000) as i64).try_for_each(|number| group.set_attr(format!("a{number}"), &number))?;
    job.finish(file, group)
}

fn read_attributes(job: &mut Job) -> Result<()> {
    let file = job.open()?;
    let group = file.group("tagged")?;
    let values = (0..scaled(job, 2000)).map(|number| group.attr(format!("a{number}"))?.read_scalar());
    let values: Vec<i64> = values.collect::<Result<_, _>>()?;
    job.finish(file, group)?;
    absorb(job, &values);
    Ok(())
}

fn write_and_delete(job: &mut Job) -> Result<()> {
    let (count, file) = (scaled(job, 10_000) as i64, File::create(&job.path)?);
    for number in 0..count {
        file.new_dataset_builder().with_data(&[number]).create(format!("d{number}"))?;
    }
    file.close()?;
    job.start();
    let file = File::open_rw(&job.path)?;
    (1..count).try_for_each(|number| file.unlink(format!("d{number}")))?;
    job.finish(file, ())
}

fn read_count(job: &mut Job) -> Result<()> {
    let count = job.open()?.len()?;
    absorb(job, &[count]);
    Ok(())
}

fn write_virtual(job: &mut Job) -> Result<()> {
    let ([rows, width], values) = (shape(job), grid(job, noisy));
    let file = job.create()?;
    let mut builder = file.new_dataset::<f32>().shape([rows, width]);
    for start in (0..rows).step_by(16) {
        let (name, band) = (format!("/part{start}"), start..rows.min(start + 16));
        file.new_dataset_builder().with_data(values.slice(pentad::s![band.clone(), ..])).create(&name)?;
        builder = builder.map(band, VirtualSource::new(".", name));
    }
    let data = builder.create("data")?;
    job.finish(file, data)
}

fn write_strings(job: &mut Job) -> Result<()> {
    let values: Vec<_> = (0..scaled(job, 300_000)).map(|number| mix(number).to_string()).collect();
    let file = job.create()?;
    let data = file.new_dataset_builder().with_data(&values).create("data")?;
    job.finish(file, data)
}

fn read_strings(job: &mut Job) -> Result<()> {
    let file = job.open()?;
    let values: Vec<String> = file.dataset("data")?.read_raw()?;
    job.finish(file, ())?;
    absorb(job, values.concat().as_bytes());
    Ok(())
}

/// The library's own start is timed, and not that of the process.
fn write_one_number(job: &mut Job) -> Result<()> {
    let file = job.create()?;
    let data = file.new_dataset_builder().with_data(&[1_i64]).create("d")?;
    job.finish(file, data)
}

fn read_corpus(job: &mut Job) -> Result<()> {
    let mut arrays = Vec::new();
    job.start();
    let file = File::open(pentad_testkit::corpus().join("kerchunk/NEONDSTowerTemperatureData.hdf5"))?;
    file.visit(|member| {
        if member.kind() == ObjectKind::Dataset {
            let data = file.dataset(&*member.path())?;
            if !data.dtype().is_indirect() {
                arrays.push(data.read_bytes_as(data.dtype())?);
            }
        }
        Ok(())
    })?;
    job.finish(file, ())?;
    absorb(job, &arrays.concat());
    Ok(())
}
