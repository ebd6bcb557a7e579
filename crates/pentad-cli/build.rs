//! Lets the parallel command find the MPI library that it was built for.

fn main() {
    println!("cargo::rerun-if-env-changed=PENTAD_RPATH");
    if let Some(folders) = std::env::var("PENTAD_RPATH").ok().filter(|folders| !folders.is_empty()) {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{folders}");
    }
}
