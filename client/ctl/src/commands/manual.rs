//! `completions` and `man`

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use clap::CommandFactory;

use crate::arguments::Arguments;
use crate::{Ending, Outcome};

pub(crate) fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics when it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "longhaulctl", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Ending::Done)
}

pub(crate) fn pages(folder: Option<&Path>) -> Outcome {
    match folder {
        None => clap_mangen::Man::new(Arguments::command()).render(&mut io::stdout())?,
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
            .with_context(|| format!("cannot write to {}", folder.display()))?,
    }
    Ok(Ending::Done)
}
