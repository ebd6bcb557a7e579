//! The `H5Type` derive macro of Pentad. Use it through the `pentad` crate.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DataEnum, DeriveInput, Error, Fields, Ident, LitStr, Result, parse_quote};

/// Stores a struct as a compound, a one-field tuple struct as its field, and an enum as an HDF5 enum.
///
/// `#[hdf5(rename = "name")]` on a field or a variant sets its name in the file.
#[proc_macro_derive(H5Type, attributes(hdf5))]
pub fn derive_h5type(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(syn::parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// The bodies of the traits' items.
struct Bodies {
    size: TokenStream,
    datatype: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let Bodies { size, datatype, encode, decode } = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => for_struct(&data.fields)?,
        Data::Enum(data) if !data.variants.is_empty() => for_enum(data, &input.attrs)?,
        _ => {
            return Err(Error::new_spanned(&input.ident, "H5Type needs a struct with fields or an enum with variants"));
        }
    };
    input.generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::pentad::H5Type)));
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        impl #generics ::pentad::types::Element for #name #arguments #bounds {
            const SIZE: usize = #size;

            fn datatype() -> ::pentad::Datatype {
                #datatype
            }

            #[inline]
            fn encode(&self, out: &mut ::pentad::types::Writer) -> ::pentad::Result<()> {
                #encode
            }
        }

        impl #generics ::pentad::H5Type for #name #arguments #bounds {
            #[inline]
            fn decode(input: &mut ::pentad::types::Reader) -> ::pentad::Result<Self> {
                #decode
            }
        }
    })
}

fn for_struct(fields: &Fields) -> Result<Bodies> {
    let members: Vec<_> = fields.members().collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let names = fields.iter().enumerate().map(|(index, field)| {
        stored_name(&field.attrs, field.ident.as_ref().map_or(index.to_string(), |name| name.unraw().to_string()))
    });
    let names = names.collect::<Result<Vec<_>>>()?;
    let datatype = match fields {
        Fields::Unnamed(_) if names == ["0"] => quote!(#(<#types as ::pentad::types::Element>::datatype())*),
        _ => quote!(::pentad::Datatype::packed([#((#names, <#types as ::pentad::types::Element>::datatype())),*])),
    };
    Ok(Bodies {
        size: quote!(#(<#types as ::pentad::types::Element>::SIZE)+*),
        datatype,
        encode: quote! {
            #(::pentad::types::Element::encode(&self.#members, out)?;)*
            ::pentad::Result::Ok(())
        },
        decode: quote!(::pentad::Result::Ok(Self { #(#members: ::pentad::H5Type::decode(input)?),* })),
    })
}

fn for_enum(data: &DataEnum, attributes: &[Attribute]) -> Result<Bodies> {
    if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        return Err(Error::new_spanned(variant, "an HDF5 enum's variants cannot hold data"));
    }
    let base = integer_repr(attributes);
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let labels = data.variants.iter().map(|variant| stored_name(&variant.attrs, variant.ident.unraw().to_string()));
    let labels = labels.collect::<Result<Vec<_>>>()?;
    Ok(Bodies {
        size: quote!(<#base as ::pentad::types::Element>::SIZE),
        datatype: quote!(::pentad::types::enumeration(&[#((#labels, Self::#variants as #base)),*])),
        encode: quote!(::pentad::types::Element::encode(&match self { #(Self::#variants => Self::#variants as #base),* }, out)),
        decode: quote! {
            match <#base as ::pentad::H5Type>::decode(input)? {
                #(value if value == Self::#variants as #base => ::pentad::Result::Ok(Self::#variants),)*
                value => ::pentad::Result::Err(::pentad::types::unknown_variant::<Self>(value as i128)),
            }
        },
    })
}

/// The integer named in `#[repr]`. Without one, discriminants are `isize`, which `i64` holds.
fn integer_repr(attributes: &[Attribute]) -> Ident {
    let named = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut named = named.filter_map(|attribute| attribute.parse_args::<Ident>().ok());
    named.find(|name| name.to_string().starts_with(['i', 'u'])).unwrap_or_else(|| parse_quote!(i64))
}

fn stored_name(attributes: &[Attribute], mut name: String) -> Result<String> {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("hdf5")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("rename") {
                return Err(option.error("the only option is `rename = \"name\"`"));
            }
            name = option.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(name)
}
