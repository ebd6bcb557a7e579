//! Tokens, which name the objects of a file. Each holds the address of a header.

use pentad_format::Address;

use crate::ffi::heap;
use crate::location;
use crate::prelude::*;

#[unsafe(export_name = "H5O_TOKEN_UNDEF_g")]
static UNDEFINED: H5O_token_t = H5O_token_t { __data: [0xff; 16] };

#[inline]
pub fn of(address: Address) -> H5O_token_t {
    H5O_token_t { __data: u128::from(address).to_le_bytes() }
}

pub fn address(token: H5O_token_t) -> Address {
    u128::from_le_bytes(token.__data) as Address
}

/// Compares two tokens.
#[api]
pub fn H5Otoken_cmp(location: hid_t, first: In<H5O_token_t>, second: In<H5O_token_t>, order: Out<c_int>) -> Result<()> {
    location::get(location)?;
    let [first, second] = [first, second].map(|token| token.optional(1).map(|token| token[0].__data));
    order.put(first.cmp(&second) as c_int)
}

/// Writes a token as text, for the caller to free.
#[api]
pub fn H5Otoken_to_str(location: hid_t, token: In<H5O_token_t>, text: Out<*mut c_char>) -> Result<()> {
    location::get(location)?;
    text.put(heap::text(address(*token.get()?).to_string().as_bytes())?)
}

/// Reads a token from text.
#[api]
pub fn H5Otoken_from_str(location: hid_t, text: Text, token: Out<H5O_token_t>) -> Result<()> {
    let address = str::from_utf8(text.bytes()?).ok().and_then(|text| text.parse().ok());
    H5VLnative_addr_to_token(location, address.ok_or_else(|| Error::bad_value("the text is no token"))?, token)
}

/// Gives the token of the object at an address.
#[api]
pub fn H5VLnative_addr_to_token(location: hid_t, address: haddr_t, token: Out<H5O_token_t>) -> Result<()> {
    location::get(location).and_then(|_| token.put(of(address)))
}

/// Gives the address of the object that a token names.
#[api]
pub fn H5VLnative_token_to_addr(location: hid_t, token: H5O_token_t, address: Out<haddr_t>) -> Result<()> {
    location::get(location).and_then(|_| address.put(self::address(token)))
}
