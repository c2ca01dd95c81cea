//! The three programs, through their real socket, store and terminal. Commands are only ever text given to the guard.
#![cfg(test)]

mod access;
mod agreement;
mod authorship;
mod checkpoints;
mod commands;
mod configuration;
mod dialects;
mod doctor;
mod every_host;
mod faults;
mod formats;
mod gate;
mod goals;
mod grants;
mod host_settings;
mod installs;
mod kills;
mod lab;
mod leaks;
mod ledger;
mod lifecycle;
mod limits;
mod model;
mod recall;
mod replay;
mod replay_agrees;
mod retention;
mod review;
mod rig;
mod rules;
mod savers;
#[path = "../support/scene.rs"]
mod scene;
mod secrets;
mod setup;
mod state;
mod stored;
mod switchover;
mod taint;
mod talk;
mod variants;
