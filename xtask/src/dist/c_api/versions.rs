//! `H5version.h`: which numbered function each plain name stands for.

use std::fmt::Write;

/// The releases whose interface a program can ask for with `H5_USE_<release>_API`.
const RELEASES: [&str; 6] = ["16", "18", "110", "112", "114", "200"];

/// The number that a plain name has in each of [`RELEASES`], and the names that have it.
const NAMES: [([u8; 6], &str); 6] = [
    (
        [1, 2, 2, 2, 2, 2],
        "H5Acreate H5Aiterate H5Dcreate H5Dopen H5Eclear H5Eget_auto H5Eprint H5Epush H5Eset_auto H5Ewalk H5Gcreate \
         H5Gopen H5Pget_filter H5Pget_filter_by_id H5Pinsert H5Pregister H5Rget_obj_type H5Tarray_create H5Tcommit \
         H5Tget_array_dims H5Topen H5E_auto_t H5Z_class_t",
    ),
    ([1, 1, 2, 2, 2, 2], "H5Fget_info H5Rdereference"),
    (
        [1, 1, 1, 2, 2, 2],
        "H5Lget_info H5Lget_info_by_idx H5Literate H5Literate_by_name H5Lvisit H5Lvisit_by_name H5Pencode H5Sencode",
    ),
    ([1, 1, 1, 2, 2, 2], "H5O_info_t H5O_iterate_t"),
    ([1, 1, 1, 3, 3, 3], "H5Oget_info H5Oget_info_by_idx H5Oget_info_by_name H5Ovisit H5Ovisit_by_name"),
    ([1, 1, 1, 1, 1, 2], "H5Dread_chunk H5Iregister_type H5Tdecode"),
];

/// The types that take their number from a function.
const FOLLOWERS: [(&str, &str); 6] = [
    ("H5Aiterate", "H5A_operator_t"),
    ("H5Ewalk", "H5E_error_t"),
    ("H5Ewalk", "H5E_walk_t"),
    ("H5Fget_info", "H5F_info_t"),
    ("H5Lget_info", "H5L_info_t"),
    ("H5Literate", "H5L_iterate_t"),
];

pub fn header() -> String {
    let mut text = String::from("/* Which numbered function each plain name stands for. */\n");
    text += "#ifndef H5version_H\n#define H5version_H\n";
    for release in RELEASES {
        let api = format!("H5_USE_{release}_API");
        _ = writeln!(text, "\n#if defined({api}_DEFAULT) && !defined({api})\n#define {api} 1\n#endif");
    }
    for (numbers, names) in NAMES {
        for name in names.split(' ') {
            _ = writeln!(text, "\n#if defined({name}_vers)");
            for (release, number) in RELEASES.iter().zip(numbers).filter(|(_, number)| *number != numbers[5]) {
                _ = writeln!(text, "#elif defined(H5_USE_{release}_API)\n#define {name}_vers {number}");
            }
            _ = writeln!(text, "#else\n#define {name}_vers {}\n#endif", numbers[5]);
            for number in 1..=numbers[5] {
                _ = writeln!(text, "#{} {name}_vers == {number}", if number == 1 { "if" } else { "elif" });
                let followers = FOLLOWERS.iter().filter(|(leader, _)| *leader == name).map(|(_, follower)| *follower);
                for plain in followers.chain([name]) {
                    let (stem, ending) = plain.strip_suffix("_t").map_or((plain, ""), |stem| (stem, "_t"));
                    _ = writeln!(text, "#define {plain} {stem}{number}{ending}");
                }
            }
            _ = writeln!(text, "#else\n#error \"{name}_vers names no version\"\n#endif");
        }
    }
    text + "\n#endif\n"
}
