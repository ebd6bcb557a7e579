//! The `#[api]` attribute of `pentad-capi`, whose root documentation describes it.
//!
//! It reads only a function's signature, so that a thousand uses stay quick to compile.

use proc_macro::{Delimiter, TokenStream, TokenTree};

/// Exports a function to C under its own name.
#[proc_macro_attribute]
pub fn api(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let Signature { name, parameters, value } = Signature::of(item.clone());
    let options = Options::of(attribute);
    let declared: String = parameters.iter().enumerate().map(|(at, kind)| format!("p{at}: {kind},")).collect();
    let passed: String = (0..parameters.len()).map(|at| format!("p{at},")).collect();
    let (result, failure) = match value.as_str() {
        "()" | "bool" => ("::std::ffi::c_int", "-1"),
        "haddr_t" => (&*value, "u64::MAX"),
        "hsize_t" | "usize" | "c_uint" => (&*value, "0"),
        "H5T_conv_t" => (&*value, "None"),
        pointer if pointer.starts_with('*') => (&*value, "::std::ptr::null_mut()"),
        _ => (&*value, "-1"),
    };
    let finish = match value.as_str() {
        "()" => "Some(()) => 0",
        "bool" => "Some(value) => value as ::std::ffi::c_int",
        _ => "Some(value) => value",
    };
    let export = |symbol: &str, declared: &str, call: &str| {
        let Options { frame, always, clears, .. } = &options;
        format!(
            "const _: () = {{
                #[unsafe(export_name = {symbol:?})]
                #[allow(clippy::too_many_arguments, clippy::redundant_closure)]
                extern \"C\" fn export({declared}) -> {result} {{
                    static SITE: crate::ffi::Site =
                        crate::ffi::Site {{ name: {symbol:?}, frame: {frame}, always: {always}, clears: {clears} }};
                    match SITE.run(&mut || {call}) {{ {finish}, None => {failure} }}
                }}
            }};"
        )
    };
    let mut code = export(&name, &declared, &format!("{name}({passed})"));
    if let Some(symbol) = &options.asynchronous {
        let caller = "_: crate::ffi::Text, _: crate::ffi::Text, _: ::std::ffi::c_uint";
        let call = format!("{{ crate::event_set::check(es_id)?; {name}({passed}) }}");
        code += &export(symbol, &format!("{caller}, {declared} es_id: crate::abi::hid_t"), &call);
    }
    code += "#[allow(non_snake_case, clippy::too_many_arguments)]";
    let mut output: TokenStream = code.parse().expect("the export is valid Rust");
    output.extend(item);
    output
}

struct Signature {
    name: String,
    /// The type of each parameter.
    parameters: Vec<String>,
    /// The `T` of `Result<T>`.
    value: String,
}

impl Signature {
    fn of(function: TokenStream) -> Self {
        let is_fn = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word.to_string() == "fn");
        let tokens: Vec<_> = function.into_iter().skip_while(|token| !is_fn(token)).collect();
        let [_, name, TokenTree::Group(parameters), _, _, _result, _, value @ .., _, TokenTree::Group(body)] = &*tokens
        else {
            panic!("#[api] needs `fn name(parameters) -> Result<T> {{ .. }}`");
        };
        assert_eq!(body.delimiter(), Delimiter::Brace);
        let parameters = split(parameters.stream()).into_iter().map(|tokens| text(&tokens[2..])).collect();
        Self { name: name.to_string(), parameters, value: text(value) }
    }
}

struct Options {
    frame: String,
    always: bool,
    clears: bool,
    asynchronous: Option<String>,
}

impl Options {
    fn of(attribute: TokenStream) -> Self {
        let mut options = Self { frame: "None".into(), always: false, clears: true, asynchronous: None };
        let mut frame = Vec::new();
        for option in split(attribute) {
            match option[0].to_string().as_str() {
                "always" => options.always = true,
                "keeps_errors" => options.clears = false,
                "async" => options.asynchronous = Some(text(&option[2..])),
                // These only mark the function in the table of support.
                "hint" | "unsupported" => {}
                _ => frame.push(text(&option)),
            }
        }
        match &*frame {
            [] => {}
            [major, minor, text] => {
                options.frame = format!("Some((&crate::error::codes::{major}, &crate::error::codes::{minor}, {text}))");
            }
            _ => panic!("#[api] needs a major code, a minor code and a text, or none of them"),
        }
        options
    }
}

fn split(list: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<_> = list.into_iter().collect();
    let parts = tokens.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
    parts.filter(|part| !part.is_empty()).map(<[_]>::to_vec).collect()
}

fn text(tokens: &[TokenTree]) -> String {
    tokens.iter().cloned().collect::<TokenStream>().to_string()
}
