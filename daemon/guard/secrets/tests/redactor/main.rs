//! The redactor's tests. They are one program, because this crate is optimised and each program would be too.
#![cfg(test)]

mod conversation;
mod corpus;
mod examples;
mod known;
mod providers;
mod template;
