//! Names the library as libhdf5 is named, and builds the one function that needs C.

fn main() {
    println!("cargo::rerun-if-changed=src/error/push.c");
    cc::Build::new().file("src/error/push.c").compile("push");
    // The parallel library must find the MPI library that it was built for.
    println!("cargo::rerun-if-env-changed=PENTAD_RPATH");
    if let Some(folders) = std::env::var("PENTAD_RPATH").ok().filter(|folders| !folders.is_empty()) {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-rpath,{folders}");
    }
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhdf5.so.320");
        // Worker threads and the exit handler outlive a `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
