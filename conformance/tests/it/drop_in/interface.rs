//! Our headers and symbols beside libhdf5's.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use pentad_testkit::{Peer, dist, output, shared};

use crate::support::build;

const INCLUDES: &str = "#include <hdf5.h>\n#include <hdf5_hl.h>\n#include <string.h>\n";

fn preprocess(prefix: &Path, option: &str) -> String {
    let mut compiler = Command::new("cc");
    compiler.args(["-E", option, "-include", "hdf5.h", "-include", "hdf5_hl.h", "-xc", "/dev/null", "-I"]);
    output(compiler.arg(prefix.join("include")))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The macros that take no arguments, with their text.
fn macros(definitions: &str) -> impl Iterator<Item = (&str, &str)> {
    let all = definitions.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    all.filter(|(name, text)| !name.contains('(') && !text.is_empty())
}

fn is_hdf5s(name: &str) -> bool {
    ["H5", "HDF5", "HADDR", "HSIZE", "HLTB", "DIMENSION_", "REFERENCE_"].iter().any(|start| name.starts_with(start))
}

/// What `nm` lists with `option`.
fn symbols(library: &Path, option: &str) -> BTreeSet<String> {
    let listing = output(Command::new("nm").args(["--dynamic", "--just-symbols", option]).arg(library));
    listing.lines().filter(|name| name.starts_with("H5")).map(String::from).collect()
}

/// The kind, the name and the body of each struct, union and enumeration in our header, which nests none.
fn definitions(declarations: &str) -> Vec<[&str; 3]> {
    let bodies = declarations.split('}').filter_map(|part| part.rsplit_once('{'));
    let all = bodies.filter_map(|(head, body)| {
        words(head).collect::<Vec<_>>().last_chunk().map(|&[kind, name]| [kind, name, body])
    });
    all.filter(|[_, name, _]| name.starts_with("H5") || name.starts_with('h')).collect()
}

/// The fields of a struct or a union, and the fields of those, as `a` and `a.b`.
fn fields(body: &str, all: &[[&str; 3]]) -> Vec<String> {
    let mut paths = Vec::new();
    for field in body.split(';').filter(|field| !field.trim().is_empty()) {
        let declarator = field.split_once("(*").map_or(field, |(_, rest)| rest).split([')', '[']).next().unwrap();
        let name = words(declarator).last().unwrap();
        let inner = all.iter().find(|[kind, of, _]| *kind != "enum" && field.trim() == format!("{of} {name}"));
        paths.push(name.into());
        paths.extend(inner.iter().flat_map(|[.., body]| fields(body, all)).map(|path| format!("{name}.{path}")));
    }
    paths
}

/// C expressions for each enumeration's values, and for the layout of each type that has a name in `known`.
fn type_probes(declarations: &str, known: &BTreeSet<&str>) -> Vec<String> {
    let (all, mut probes) = (definitions(declarations), Vec::new());
    for [kind, name, body] in &all {
        if *kind == "enum" {
            probes.extend(body.split(',').filter_map(|entry| words(entry).next()).map(String::from));
        } else if known.contains(name) {
            probes.extend([format!("sizeof({name})"), format!("_Alignof({name})")]);
            for path in fields(body, &all) {
                probes.extend([format!("offsetof({name}, {path})"), format!("sizeof((({name} *)0)->{path})")]);
            }
        }
    }
    probes
}

/// Whether a macro is a constant that libhdf5 has too, rather than a type, an id, an initialiser or a build's choice.
fn is_comparable(name: &str, text: &str, theirs: &BTreeSet<&str>) -> bool {
    let is_other = name.contains(char::is_lowercase)
        || ["DLL", "_HAVE_", "FLMAP", "TOKEN_UNDEF"].iter().any(|part| name.contains(part));
    // libhdf5 misspells this one's value.
    is_hdf5s(name)
        && theirs.contains(name)
        && name != "H5FD_MIRROR"
        && !is_other
        && !text.contains([';', ',', '{'])
        && !text.contains("H5OPEN")
        && !["H5T_STD", "H5T_IEEE", "H5T_NATIVE", "H5P_ROOT"].iter().any(|id| text.contains(id))
}

#[test]
fn layouts_and_constants_are_libhdf5s() {
    let (theirs, definitions) = (preprocess(&Peer::Serial.prefix(), "-P"), preprocess(&dist(), "-dM"));
    let mut probes = type_probes(&preprocess(&dist(), "-P"), &words(&theirs).collect());
    let their_definitions = preprocess(&Peer::Serial.prefix(), "-dM");
    let known = macros(&their_definitions).map(|(name, _)| name).collect();
    let constants = macros(&definitions).filter(|(name, text)| is_comparable(name, text, &known));
    probes.extend(constants.map(|(name, _)| name.into()));
    let probes: String = probes.iter().map(|probe| format!("SHOW({probe});\n")).collect();
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("probes.c"), folder.path().join("probes"));
    let show = "#define SHOW(it) printf(_Generic((it), char *: \"%s %s\\n\", default: \"%s %lld\\n\"), #it, \
                _Generic((it), char *: (it), default: (long long)(it)))";
    std::fs::write(&source, format!("{INCLUDES}{show}\nint main(void) {{\n{probes}}}\n")).unwrap();
    let [theirs, ours] = [Peer::Serial.prefix(), dist()].map(|prefix| {
        build(Command::new("cc"), &source, &prefix, &["hdf5"], &program);
        output(&mut Command::new(&program))
    });
    let differences: Vec<_> = theirs.lines().zip(ours.lines()).filter(|(theirs, ours)| theirs != ours).collect();
    assert!(differences.is_empty(), "{differences:#?}");
    println!("{} values agree", ours.lines().count());
    assert!(ours.lines().count() > 1000);
}

/// C refuses a second declaration of a function, or of a function's type, unless it agrees with the first.
/// Ours promise `const` in more places.
#[test]
fn prototypes_are_libhdf5s() {
    let (ours, theirs) = (preprocess(&dist(), "-P"), preprocess(&Peer::Serial.prefix(), "-P"));
    let known: BTreeSet<_> = words(&theirs).collect();
    let mut text = String::from(INCLUDES);
    for line in ours.lines().filter(|line| line.contains("H5") && line.ends_with(");") && !line.starts_with(' ')) {
        if words(line).filter(|word| word.starts_with("H5")).all(|word| known.contains(word)) {
            words(line).filter(|word| word.ends_with("_async")).for_each(|name| _ = writeln!(text, "#undef {name}"));
            _ = writeln!(text, "{line}");
        }
    }
    assert!(text.lines().count() > 800);
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&source, text).unwrap();
    output(
        Command::new("cc")
            .args(["-fsyntax-only", "-Dconst=", "-w", "-fdiagnostics-plain-output", "-I"])
            .arg(Peer::Serial.prefix().join("include"))
            .arg(source.path()),
    );
}

#[test]
fn every_public_name_is_declared() {
    let [theirs, ours] = [Peer::Serial.prefix(), dist()].map(|prefix| {
        let (declarations, definitions) = (preprocess(&prefix, "-P"), preprocess(&prefix, "-dM"));
        let names = words(&declarations).chain(macros(&definitions).map(|(name, _)| name));
        names.filter(|name| is_hdf5s(name)).map(String::from).collect::<BTreeSet<_>>()
    });
    let configuration = std::fs::read_to_string(Peer::Serial.prefix().join("include/H5pubconf.h")).unwrap();
    // Clients such as h5py take the sizes of C's types from there.
    let configuration: BTreeSet<_> = words(&configuration).filter(|name| !name.starts_with("H5_SIZEOF_")).collect();
    // The rest is about libhdf5's own build and S3 client, or serves to write connectors and drivers of selections.
    let others = ["_DLL", "_HAVE_", "HDF5_ROS3_", "H5VL", "H5M_", "_selection"];
    let matters =
        |name: &&String| !configuration.contains(name.as_str()) && !others.iter().any(|part| name.contains(part));
    let missing: Vec<_> = theirs.difference(&ours).filter(matters).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_public_symbol_is_exported() {
    let (peer, declarations) = (Peer::Serial.prefix(), preprocess(&Peer::Serial.prefix(), "-P"));
    let of_peer = |name: &str, option| symbols(&peer.join(format!("lib/libhdf5{name}.so")), option);
    let exported = &of_peer("", "--defined-only") | &of_peer("_hl", "--defined-only");
    let clients = std::fs::read_to_string(shared().join("abi/client-symbols.tsv")).unwrap();
    let mut wanted: BTreeSet<_> = words(&declarations).chain(words(&clients)).map(String::from).collect();
    for wrapper in ["_cpp", "_hl_cpp", "_fortran", "_f90cstub", "_hl_fortran", "_hl_f90cstub"] {
        wanted.extend(of_peer(wrapper, "--undefined-only"));
    }
    let (wanted, ours) = (&wanted & &exported, symbols(&dist().join("lib/libhdf5.so"), "--defined-only"));
    assert!(wanted.len() > 1200);
    let missing: Vec<_> = wanted.difference(&ours).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
