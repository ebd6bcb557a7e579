//! The engine against libhdf5, through h5py.

mod check;
mod datasets;
mod objects;
mod space;
mod tiers;
mod versions;

#[track_caller]
fn fails<T: std::fmt::Debug>(outcome: pentad_engine::Result<T>, with: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(with), "{message}");
}
