//! Rust's types and constants as C spells them.

use anyhow::{Context, Result, bail};
use quote::ToTokens;
use syn::{Expr, FnArg, GenericArgument, ItemConst, Lit, PathArguments, ReturnType, Signature, Type};

/// Words that Rust allows as a parameter's name, and C or C++ does not.
const RESERVED: &str = "auto bool case char class complex default delete double float int long namespace new operator \
                        private public register short signed switch template this union unsigned virtual";

fn base_name(rust: &str) -> &str {
    match rust {
        "c_void" => "void",
        "c_char" => "char",
        "c_uchar" => "unsigned char",
        "c_short" => "short",
        "c_ushort" => "unsigned short",
        "c_int" => "int",
        "c_uint" => "unsigned",
        "c_long" => "long",
        "c_ulong" => "unsigned long",
        "c_longlong" => "long long",
        "c_ulonglong" => "unsigned long long",
        "f32" => "float",
        "f64" => "double",
        "u8" => "uint8_t",
        "u16" => "uint16_t",
        "u32" => "uint32_t",
        "u64" => "uint64_t",
        "i32" => "int32_t",
        "i64" => "int64_t",
        "usize" => "size_t",
        "isize" => "ssize_t",
        other => other,
    }
}

/// A path's last name and, if it has one, its type argument.
fn split(path: &syn::TypePath) -> Result<(String, Option<&Type>)> {
    let last = path.path.segments.last().context("an empty path")?;
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().find_map(|argument| match argument {
            GenericArgument::Type(inner) => Some(inner),
            _ => None,
        }),
        _ => None,
    };
    Ok((last.ident.to_string(), argument))
}

/// Declares `declarator` to be of the type `rust`.
pub fn declare(rust: &Type, declarator: &str) -> Result<String> {
    qualified(rust, "", declarator)
}

fn qualified(rust: &Type, qualifier: &str, declarator: &str) -> Result<String> {
    let pointer = |target, constant| {
        qualified(target, if constant { "const " } else { "" }, &format!("*{qualifier}{declarator}"))
    };
    match rust {
        Type::Ptr(raw) => pointer(&raw.elem, raw.const_token.is_some()),
        Type::Array(array) => {
            qualified(&array.elem, qualifier, &format!("{declarator}[{}]", expression(&array.len, "")?))
        }
        Type::BareFn(function) => {
            let parameters = list(function.inputs.iter().map(|parameter| declare(&parameter.ty, "")))?;
            let declarator = format!("(*{declarator})({parameters})");
            match &function.output {
                ReturnType::Default => Ok(format!("void {declarator}")),
                ReturnType::Type(_, result) => declare(result, &declarator),
            }
        }
        Type::Path(path) => match split(path)? {
            (name, Some(inner)) if name == "In" || name == "Out" => pointer(inner, name == "In"),
            (name, Some(inner)) if name == "Option" => qualified(inner, qualifier, declarator),
            (name, None) if name == "Text" => Ok(format!("const char *{qualifier}{declarator}")),
            (name, None) => Ok(format!("{qualifier}{} {declarator}", base_name(&name)).trim_end().to_owned()),
            (name, _) => bail!("C has no {name}"),
        },
        _ => bail!("C has no {}", rust.to_token_stream()),
    }
}

fn list(parameters: impl Iterator<Item = Result<String>>) -> Result<String> {
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    Ok(if parameters.is_empty() { "void".into() } else { parameters.join(", ") })
}

/// The parameters of an `#[api]` function.
pub fn parameters(signature: &Signature) -> Result<String> {
    list(signature.inputs.iter().map(|parameter| {
        let FnArg::Typed(parameter) = parameter else { bail!("C has no methods") };
        let name = parameter.pat.to_token_stream().to_string();
        let name = name.trim_start_matches('_');
        declare(
            &parameter.ty,
            &format!("{name}{}", if RESERVED.split(' ').any(|word| word == name) { "_" } else { "" }),
        )
    }))
}

/// Declares `declarator` to be what an `#[api]` function returns to C.
pub fn returning(signature: &Signature, declarator: &str) -> Result<String> {
    let ReturnType::Type(_, result) = &signature.output else { bail!("{declarator} returns no Result") };
    let Type::Path(result) = &**result else { bail!("{declarator} returns no Result") };
    let value = split(result)?.1.context("a Result with no type")?;
    match value.to_token_stream().to_string().as_str() {
        "()" => Ok(format!("herr_t {declarator}")),
        "bool" => Ok(format!("htri_t {declarator}")),
        _ => declare(value, declarator),
    }
}

/// The value of a constant, in a form that the preprocessor can evaluate too.
pub fn constant(item: &ItemConst) -> Result<String> {
    let value = expression(&item.expr, if item.ty.to_token_stream().to_string() == "c_uint" { "u" } else { "" })?;
    // Programs paste and print the version's numbers.
    Ok(if item.ident.to_string().starts_with("H5_VERS_") { value.trim_end_matches('u').into() } else { value })
}

fn expression(rust: &Expr, suffix: &str) -> Result<String> {
    let text = rust.to_token_stream().to_string();
    Ok(match rust {
        Expr::Lit(literal) => match &literal.lit {
            Lit::CStr(string) => format!("{:?}", string.value()),
            Lit::Int(_) => text.replace('_', "") + suffix,
            _ => text,
        },
        Expr::Path(_) => match text.as_str() {
            "u32 :: MAX" => "UINT32_MAX".into(),
            "u64 :: MAX" => "UINT64_MAX".into(),
            "usize :: MAX" => "SIZE_MAX".into(),
            _ => text,
        },
        Expr::Unary(negation) => format!("(-{})", expression(&negation.expr, suffix)?),
        Expr::Paren(inner) => expression(&inner.expr, suffix)?,
        Expr::Cast(cast) => expression(&cast.expr, suffix)?,
        Expr::Binary(syn::ExprBinary { left, op, right, .. }) => {
            format!("({} {} {})", expression(left, suffix)?, op.to_token_stream(), expression(right, suffix)?)
        }
        _ => bail!("cannot put {text} in a header"),
    })
}
