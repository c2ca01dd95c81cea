//! `lab`.

use std::path::PathBuf;

use clap::Subcommand;

use super::examples;

#[derive(Subcommand)]
pub(crate) enum LabAction {
    /// Record a diff, or have review write one for a pass-through wrapper
    Propose {
        /// A unified diff, or - for standard input
        #[arg(required_unless_present = "finding")]
        patch: Option<PathBuf>,
        /// In place of a diff, the id of a pass-through-wrapper finding
        #[arg(long, value_name = "ID", conflicts_with = "patch")]
        finding: Option<String>,
        /// What it is meant to do
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        claim: String,
    },
    /// Run the checks without and with a patch, in a sandbox
    Verify {
        /// A patch's id, a diff, a manifest, or - for standard input
        patch: PathBuf,
        /// What it is meant to do
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        claim: String,
    },
    /// Put a verified patch into the work tree
    Apply {
        /// The patch's id, or its first characters
        id: String,
    },
    /// Take an applied patch out again
    Rollback {
        /// The patch's id, or its first characters
        id: String,
    },
    /// List this project's patches and experiments
    List,
    /// Show a patch with its run, or an experiment
    Show {
        /// Its id, or the start of that
        id: String,
    },
    /// Compare two pure expressions over a finite domain
    #[command(after_help = examples(&["lab experiment 'x * 2' 'x + x' --domain x=-100..100", "lab experiment 'a && b' 'b && a' --domain a=bool --domain b=bool --smt"]))]
    Experiment {
        /// An expression, such as x * 2
        #[arg(allow_hyphen_values = true)]
        left: String,
        /// The one to compare it with
        #[arg(allow_hyphen_values = true)]
        right: String,
        /// Such as x=-10..10, n=1,2,5 or p=bool; one for each variable
        #[arg(long, value_name = "VALUES")]
        domain: Vec<String>,
        /// Ask the configured SMT solver
        #[arg(long)]
        smt: bool,
    },
    /// Ask the configured Alive2 whether one file of LLVM IR refines another
    Alive2 {
        /// The IR as it was
        source: PathBuf,
        /// The IR that should refine it
        target: PathBuf,
    },
    /// Ask the configured model for four opinions on a run; it gets no source
    Critics {
        /// The patch's id, or its first characters
        id: String,
    },
    /// Write a run as a manifest
    Export {
        /// The patch's id, or its first characters
        id: String,
        /// Write to this file, which must be in the project
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Say whether a manifest is whole, and current here
    Check {
        /// A file from `lab export`, or - for standard input
        manifest: PathBuf,
    },
}
