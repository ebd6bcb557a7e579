//! Writes a compressed dataset with attributes, reads a slice back and prints it.

use pentad::ndarray::Array2;
use pentad::{File, s};

fn main() -> pentad::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "quickstart.h5".into());

    let grid = Array2::from_shape_fn((1000, 1000), |(row, column)| 280.0 + row as f32 / 4.0 + column as f32 / 64.0);
    let file = File::create(&path)?;
    let data = file.new_dataset_builder().with_data(&grid).shuffle().deflate(4).create("temperature")?;
    data.set_attr("units", &"K")?;
    data.set_attr("resolution", &0.25)?;
    file.close()?;
    drop(data);

    let data = File::open(&path)?.dataset("temperature")?;
    let units: String = data.attr("units")?.read_scalar()?;
    println!("{}: {:?} in {units}, stored in {} bytes", data.name(), data.shape(), data.storage_size()?);
    println!("{}", data.read_slice_2d::<f32>(s![100..103, 64..68])?);
    Ok(())
}
