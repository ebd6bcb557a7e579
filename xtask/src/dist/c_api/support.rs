//! The page of the docs that lists what the C library supports.

use super::{Function, Interface, Support};

pub fn support_table(interface: &Interface) -> String {
    let mut page = String::from(include_str!("../templates/c-api.md"));
    let families: Vec<_> = interface.functions.chunk_by(|a, b| a.family() == b.family()).collect();
    page += "| Family | Supported | Hints | Unsupported |\n|---|---|---|---|\n";
    for family in &families {
        let count = |support| family.iter().filter(|function| function.support == support).count();
        let [full, hints, none] = [Support::Full, Support::Hint, Support::None].map(count);
        let name = family[0].family();
        page += &format!("| [{name}](#{}) | {full} | {hints} | {none} |\n", name.to_lowercase());
    }
    for family in families {
        page += &format!("\n## {}\n", family[0].family());
        for (support, label) in [(Support::Full, "Supported"), (Support::Hint, "Hints"), (Support::None, "Unsupported")]
        {
            let name = |function: &Function| (function.support == support).then(|| format!("`{}`", function.name));
            let names: Vec<_> = family.iter().filter_map(name).collect();
            if !names.is_empty() {
                page += &format!("\n**{label}:** {}\n", names.join(", "));
            }
        }
    }
    page
}
