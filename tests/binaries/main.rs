//! The three programs, through their real socket, store and terminal. Commands are only ever text given to the guard.
#![cfg(test)]

mod commands;
mod configuration;
mod gate;
mod grants;
mod lifecycle;
mod rig;
mod rules;
#[path = "../support/scene.rs"]
mod scene;
mod setup;
mod state;
mod taint;
