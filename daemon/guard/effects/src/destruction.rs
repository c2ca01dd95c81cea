//! Recognises destruction by its grammar: a destroying verb and its object, wherever they are written.
//!
//! The catalogue knows programs one by one. This module is for what nobody listed: a name ([`Phrase`]), a library
//! call, or an HTTP request. Its words are in `catalogue/destruction.toml`.

mod calls;
mod graphql;
mod phrase;
mod requests;
mod sql;

pub(crate) use calls::{in_code, in_sdk_call};
pub(crate) use graphql::in_graphql;
pub(crate) use phrase::{Evidence, Phrase, among};
pub(crate) use requests::{in_request, in_service_request, is_local};
pub(crate) use sql::{destroying_statement, destruction_in_possible_sql, statements};
