//! Finds the interface in the source.

use std::path::Path;

use anyhow::{Context, Result};
use quote::ToTokens;
use syn::{Attribute, Item, ItemFn, ItemMacro};

use super::{Definitions, Function, Interface, Support, Type, translate};

impl Interface {
    pub fn scan(is_parallel: bool) -> Result<Self> {
        let mut interface = Self { is_parallel, ..Self::default() };
        interface.folder(&pentad_testkit::workspace().join("crates/pentad-capi/src"))?;
        // The serial library has a constant for the id of the MPI-IO driver.
        let Definitions { constants, ids, .. } = &mut interface.core;
        constants.retain(|(name, _)| ids.iter().all(|(id, _)| id != name));
        interface
            .functions
            .sort_by(|a, b| (a.is_fast_forward, a.family(), &a.name).cmp(&(b.is_fast_forward, b.family(), &b.name)));
        Ok(interface)
    }

    fn folder(&mut self, folder: &Path) -> Result<()> {
        let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| self.is_parallel || path.file_stem().is_none_or(|stem| stem != "mpi"));
        paths.sort();
        for path in paths {
            if path.is_dir() {
                self.folder(&path)?;
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let is_fast_forward = folder.ends_with("fast_forward") || path.ends_with("fast_forward.rs");
                let definitions = if is_fast_forward { &mut self.fast_forward } else { &mut self.core };
                let mut scanner = Scanner { definitions, functions: &mut self.functions, is_fast_forward };
                scanner.file(&path, folder.ends_with("abi")).with_context(|| path.display().to_string())?;
            }
        }
        Ok(())
    }
}

/// Where what one file offers goes.
struct Scanner<'a> {
    definitions: &'a mut Definitions,
    functions: &'a mut Vec<Function>,
    is_fast_forward: bool,
}

impl Scanner<'_> {
    fn add(&mut self, name: String, prototype: Option<String>, summary: String, support: Support) {
        self.functions.push(Function { name, prototype, summary, support, is_fast_forward: self.is_fast_forward });
    }

    fn file(&mut self, path: &Path, is_abi: bool) -> Result<()> {
        for item in syn::parse_file(&std::fs::read_to_string(path)?)?.items {
            match item {
                Item::Fn(function) => self.function(&function)?,
                Item::Macro(call) => self.macro_call(&call),
                Item::Const(it) if is_abi => {
                    self.definitions.constants.push((it.ident.to_string(), translate::constant(&it)?))
                }
                Item::Type(alias) if is_abi => {
                    let definition = format!("typedef {};", translate::declare(&alias.ty, &alias.ident.to_string())?);
                    self.definitions.types.push(Type { name: alias.ident.to_string(), tag: None, definition });
                }
                Item::Struct(it) if is_abi => self.record("struct", it.ident.to_string(), it.fields.iter())?,
                Item::Union(it) if is_abi => self.record("union", it.ident.to_string(), it.fields.named.iter())?,
                _ => {}
            }
        }
        Ok(())
    }

    fn record<'a>(
        &mut self,
        tag: &'static str,
        name: String,
        fields: impl Iterator<Item = &'a syn::Field>,
    ) -> Result<()> {
        let mut definition = format!("{tag} {name} {{\n");
        for field in fields {
            let field_name = field.ident.as_ref().context("a field has no name")?.to_string();
            definition += &format!("    {};\n", translate::declare(&field.ty, field_name.trim_end_matches('_'))?);
        }
        self.definitions.types.push(Type { name, tag: Some(tag), definition: definition + "};" });
        Ok(())
    }

    fn macro_call(&mut self, call: &ItemMacro) {
        let body = call.mac.tokens.to_string().replace('\n', " ");
        match call.mac.path.segments.last().map(|last| last.ident.to_string()).as_deref() {
            Some("c_enum") => {
                let mut parts = body.split(['{', ',', '}']).map(str::trim).filter(|part| !part.is_empty());
                let name = parts.next().unwrap_or_default().to_owned();
                let variants: Vec<_> = parts.map(|variant| format!("    {}", variant.replace("- ", "-"))).collect();
                let definition = format!("typedef enum {name} {{\n{}\n}} {name};", variants.join(",\n"));
                self.definitions.types.push(Type { name, tag: None, definition });
            }
            Some("predefined") => {
                let tokens: Vec<_> = call.mac.tokens.clone().into_iter().map(|token| token.to_string()).collect();
                for entry in tokens.split(|token| token == ";").skip(1) {
                    match entry {
                        [name, word, symbol, ..] if word == "as" => {
                            self.definitions.ids.push((name.clone(), symbol.clone()))
                        }
                        [name, ..] => self.definitions.ids.push((name.clone(), format!("{name}_g"))),
                        [] => {}
                    }
                }
            }
            Some("refuse") => {
                let names =
                    body.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("H5"));
                names.for_each(|name| self.add(name.to_owned(), None, String::new(), Support::None));
            }
            _ => {}
        }
    }

    fn function(&mut self, function: &ItemFn) -> Result<()> {
        let (name, summary) = (function.sig.ident.to_string(), summary(&function.attrs));
        if name == "H5Epush2" {
            // Variadic, so the header's fixed text declares it.
            self.add(name, None, summary, Support::Full);
            return Ok(());
        }
        let api = function.attrs.iter().find(|attribute| attribute.path().is_ident("api"));
        let Some(api) = api.filter(|_| matches!(function.vis, syn::Visibility::Public(_))) else { return Ok(()) };
        let options = api.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
        let options: Vec<_> = options.into_iter().map(|token| token.to_string()).collect();
        let has = |word: &str| options.iter().position(|option| option == word);
        let support = has("hint").map(|_| Support::Hint).or(has("unsupported").map(|_| Support::None));
        let support = support.unwrap_or(Support::Full);
        let parameters = translate::parameters(&function.sig)?;
        if let Some(at) = has("async") {
            let parameters = format!("const char *app_file, const char *app_func, unsigned app_line, {parameters}");
            let declarator = format!("{}({parameters}, hid_t event_set)", options[at + 2]);
            let prototype = Some(translate::returning(&function.sig, &declarator)?);
            self.add(options[at + 2].clone(), prototype, summary.clone(), support);
        }
        let prototype = Some(translate::returning(&function.sig, &format!("{name}({parameters})"))?);
        self.add(name, prototype, summary, support);
        Ok(())
    }
}

/// The first paragraph of a doc comment.
fn summary(attributes: &[Attribute]) -> String {
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = docs
        .filter_map(|doc| syn::parse2::<syn::LitStr>(doc.meta.require_name_value().ok()?.value.to_token_stream()).ok());
    lines.map(|line| line.value()).take_while(|line| !line.is_empty()).collect::<String>().trim().to_owned()
}
