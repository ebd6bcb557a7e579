//! The text of the headers. One holds the whole interface, and the names that programs include lead to it.

use std::collections::HashSet;

use super::{Definitions, Function, Interface, Type, versions};

const CORE_NAMES: &str = "H5public H5api_adpt H5ACpublic H5Apublic H5Cpublic H5Dpublic H5ESdevelop H5ESpublic H5Epubgen \
    H5Epublic H5FDcore H5FDdevelop H5FDdirect H5FDfamily H5FDlog H5FDmpi H5FDmpio H5FDmulti H5FDonion H5FDpublic \
    H5FDros3 H5FDsec2 H5FDsplitter H5FDstdio H5Fpublic H5Gpublic H5Idevelop H5Ipublic H5Ldevelop H5Lpublic H5MMpublic \
    H5Opublic H5PLpublic H5Ppublic H5Rpublic H5Spublic H5TSdevelop H5Tdevelop H5Tpublic H5VLnative H5VLpublic \
    H5Zdevelop H5Zpublic";
const HIGH_LEVEL_NAMES: &str = "H5DOpublic H5DSpublic H5IMpublic H5LDpublic H5LTpublic H5PTpublic H5TBpublic";
const PARALLEL: &str = "#define H5_HAVE_PARALLEL 1\n#define H5_HAVE_PARALLEL_FILTERED_WRITES 1\n";

/// Each header's file name and text.
pub fn headers(interface: &Interface) -> Vec<(String, String)> {
    let functions = |header: &str| -> String {
        interface.functions.iter().filter(|it| it.header() == header).filter_map(declaration).collect()
    };
    let fill = |template: &str, definitions: &Definitions| {
        let constant = |(name, value): &(String, String)| format!("#define {name} {value}\n");
        let id = |(name, symbol): &(String, String)| {
            format!("H5_DLLVAR hid_t {symbol};\n#define {name} (H5OPEN {symbol})\n")
        };
        template
            .replace("@CONSTANTS@", &definitions.constants.iter().map(constant).collect::<String>())
            .replace("@TYPES@", &types(&definitions.types))
            .replace("@IDS@", &definitions.ids.iter().map(id).collect::<String>())
    };
    let core = fill(include_str!("../templates/hdf5.h"), &interface.core)
        .replace("@ALIASES@", &aliases())
        .replace("@FUNCTIONS@", &functions("hdf5.h"));
    let fast_forward = fill(include_str!("../templates/pentad_ff.h"), &interface.fast_forward)
        .replace("@FUNCTIONS@", &functions("pentad_ff.h"));
    let parallel = if interface.is_parallel { PARALLEL } else { "" };
    let mut headers = vec![
        ("hdf5.h".into(), core),
        ("hdf5_hl.h".into(), include_str!("../templates/hdf5_hl.h").replace("@FUNCTIONS@", &functions("hdf5_hl.h"))),
        ("pentad.h".into(), include_str!("../templates/pentad.h").replace("@FUNCTIONS@", &functions("pentad.h"))),
        ("pentad_ff.h".into(), fast_forward),
        ("H5pubconf.h".into(), include_str!("../templates/H5pubconf.h").replace("@PARALLEL@", parallel)),
        ("H5PLextern.h".into(), include_str!("../templates/H5PLextern.h").into()),
        ("H5version.h".into(), versions::header()),
    ];
    for (names, target) in [(CORE_NAMES, "hdf5.h"), (HIGH_LEVEL_NAMES, "hdf5_hl.h")] {
        headers.extend(names.split(' ').map(|name| (format!("{name}.h"), format!("#include \"{target}\"\n"))));
    }
    headers
}

fn declaration(function: &Function) -> Option<String> {
    let Function { name, summary, .. } = function;
    let mut text = format!("/* {} */\nH5_DLL {};\n", summary.replace('`', ""), function.prototype.as_ref()?);
    if name.ends_with("_async") {
        text += &format!("#define {name}(...) {name}(__FILE__, __func__, __LINE__, __VA_ARGS__)\n");
        text += &format!("#define {name}_wrap H5_NO_EXPAND({name})\n");
    }
    Some(text + "\n")
}

/// The definitions, each after those that it needs.
fn types(all: &[Type]) -> String {
    fn add<'a>(new: &'a Type, all: &'a [Type], done: &mut HashSet<&'a str>, text: &mut String) {
        if !done.insert(&new.name) {
            return;
        }
        let words: Vec<_> = new.definition.split([' ', '(', ')', ',', ';', '\n']).collect();
        for pair in words.windows(2) {
            let is_needed = |other: &&Type| other.name == pair[0] && !(other.tag.is_some() && pair[1].starts_with('*'));
            all.iter().filter(is_needed).for_each(|needed| add(needed, all, done, text));
        }
        *text += &format!("\n{}\n", new.definition);
    }

    let forward = |it: &Type| Some(format!("typedef {} {1} {1};\n", it.tag?, it.name));
    let (mut text, mut done) = (all.iter().filter_map(forward).collect(), HashSet::new());
    all.iter().for_each(|new| add(new, all, &mut done, &mut text));
    text
}

/// The standard types under the names of machines that have them.
fn aliases() -> String {
    let mut text = String::new();
    for (machine, order) in [("INTEL", "LE"), ("ALPHA", "LE"), ("MIPS", "BE")] {
        for (family, class, widths) in
            [("STD", 'I', 8..=64), ("STD", 'U', 8..=64), ("STD", 'B', 8..=64), ("IEEE", 'F', 32..=64)]
        {
            for bits in widths.filter(|bits: &u32| bits.is_power_of_two()) {
                text += &format!("#define H5T_{machine}_{class}{bits} H5T_{family}_{class}{bits}{order}\n");
            }
        }
    }
    text
}
