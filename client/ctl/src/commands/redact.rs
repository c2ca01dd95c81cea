//! `redact`

use std::io::{self, Read, Write};

use anyhow::bail;

use crate::{Ending, Outcome};

/// A secret may span lines, so the text is read whole.
const SIZE_LIMIT: u64 = 256 << 20;

pub(crate) fn redact() -> Outcome {
    let mut bytes = Vec::new();
    if io::stdin().take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        bail!("the input is larger than {} MiB; split it", SIZE_LIMIT >> 20);
    }
    if longhaul_system::text::is_utf16(&bytes) {
        bail!("the input is UTF-16, in which no secret would be found; convert it to UTF-8");
    }
    if let Err(error) =
        longhaul_store::restore_known_secrets_from(&longhaul_system::Folders::find(None)?.database())
    {
        crate::screen::detail(
            &(format!("longhaulctl: going on without the secrets seen in earlier sessions: {error}") + "\n"),
        );
    }
    io::stdout().write_all(longhaul_secrets::redact(&String::from_utf8_lossy(&bytes)).as_bytes())?;
    Ok(Ending::Done)
}
