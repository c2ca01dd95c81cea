//! Verdicts on real folders and real git repositories. Commands are only ever text given to `decide`.
#![cfg(test)]

mod catalogue;
mod code_tools;
mod copies;
mod corpus;
mod destruction;
mod disks;
mod disposable;
mod grant_keys;
mod leaks;
mod levels;
mod links;
mod loss;
mod names;
mod powershell;
mod printing;
mod properties;
mod publishing;
mod reading;
mod repositories;
mod rules;
#[path = "../support/scene.rs"]
mod scene;
mod scripts;
mod session;
mod ways_round;
