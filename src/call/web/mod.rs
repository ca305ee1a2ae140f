//! What model providers and HTTP applications share: the connection, the meaning of an error, and
//! the handling of credentials.

mod body;
mod credential;
mod escaped;
mod failure;
mod literal;
mod placeholder;
#[cfg(test)]
mod tests;
mod tls;
mod token;
mod transport;

pub(crate) use body::{Body, too_long};
pub(crate) use credential::{Credentials, Environment};
pub(crate) use failure::Failure;
pub(crate) use literal::{
    refuse_literal_fields, refuse_literal_headers, refuse_literal_in_url, refuse_literal_value,
};
pub(crate) use placeholder::{Part, parts};
pub(crate) use tls::TlsSettings;
pub(crate) use token::Token;
pub(crate) use transport::{Response, Transport, content_type, header, parse_url};
