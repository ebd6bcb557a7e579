//! Why a request failed, in words of our own: the client's quote URLs and answers, which may hold credentials.

use std::error::Error as _;
use std::io::{self, ErrorKind};

use object_store::Error;

/// How the client introduces an answer's status, which it gives in no other way.
const STATUS: &str = "status code: ";

pub fn changed() -> io::Error {
    io::Error::other("the file changed on the server while it was being read")
}

pub fn wrong_length() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the server's answer is not of the length that it announced")
}

fn root_cause(error: &Error) -> String {
    std::iter::successors(error.source(), |&cause| cause.source()).last().map(ToString::to_string).unwrap_or_default()
}

/// Whether the server ignored a range, or found no byte in it.
pub fn is_about_ranges(error: &Error) -> bool {
    let cause = root_cause(error);
    matches!(error, Error::NotSupported { .. })
        || cause.contains("non-partial")
        || cause.contains(&format!("{STATUS}416"))
}

pub fn of_settings(error: Error) -> io::Error {
    let cause = root_cause(&error);
    // Its values are quoted.
    let cause = cause.split('"').next().unwrap_or_default();
    io::Error::new(ErrorKind::InvalidInput, format!("the URL or the settings for the server are wrong: {cause}"))
}

pub fn of_request(error: Error) -> io::Error {
    let cause = root_cause(&error);
    let Some((status, body)) = cause.split_once(STATUS).and_then(|(_, rest)| rest.split_once(':')) else {
        return match is_about_ranges(&error) {
            // A server answers so when the range's condition fails.
            true => io::Error::new(ErrorKind::Unsupported, "the server has stopped answering requests for ranges"),
            false if cause.contains("://") => io::Error::other("the request failed"),
            false => io::Error::other(format!("the request failed: {}", cause.escape_debug())),
        };
    };
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    let code = code.filter(|code| code.bytes().all(|byte| byte.is_ascii_alphabetic())).map(|code| format!(", {code}"));
    let answer = format!("the server answered {status}{}", code.unwrap_or_default());
    match error {
        _ if status.starts_with("412") || status.starts_with("416") => changed(),
        Error::NotFound { .. } => io::Error::new(ErrorKind::NotFound, format!("there is no such file: {answer}")),
        Error::PermissionDenied { .. } | Error::Unauthenticated { .. } => {
            io::Error::new(ErrorKind::PermissionDenied, format!("access is denied: {answer}"))
        }
        _ => io::Error::other(answer),
    }
}
