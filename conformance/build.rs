//! Makes a doctest of each of the manual's Rust examples, which runs in a folder of its own.

#[path = "src/pages.rs"]
mod pages;

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=../docs\ncargo::rerun-if-changed=../README.md");
    let mut items = String::new();
    for pages::Example { page, line, language, text } in pages::examples(Path::new("..")) {
        if language.starts_with("rust") && !language.contains("ignore") {
            let call = if text.contains("fn main(") { "main()?" } else { "" };
            let doctest = format!(
                "```\nfn main() -> Result<(), Box<dyn std::error::Error>> {{\n\
                 let folder = tempfile::tempdir()?;\nstd::env::set_current_dir(&folder)?;\n\
                 let _ = {{\n{text}{call}}};\nOk(())\n}}\n```"
            );
            items += &format!("#[doc = {doctest:?}]\nmod {}_line_{line} {{}}\n", page.to_lowercase().replace('-', "_"));
        }
    }
    std::fs::write(Path::new(&std::env::var("OUT_DIR").unwrap()).join("examples.rs"), items).unwrap();
}
