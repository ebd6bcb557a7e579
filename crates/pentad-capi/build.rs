//! Names the library as libhdf5 is named, and builds the one function that needs C.

fn main() {
    println!("cargo::rerun-if-changed=src/error/push.c");
    cc::Build::new().file("src/error/push.c").compile("push");
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhdf5.so.320");
        // Worker threads and the exit handler outlive a `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
