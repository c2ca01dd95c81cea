//! The four savers, which make a session's requests to its model smaller. `reduce` replaces a log by a receipt of its
//! important lines, `pack` replaces a long result by a placeholder, `fuse` runs a check together with an edit, and
//! `compact` compacts at the end of a step. This crate says what each would cut, when that pays, and what it has saved.
//!
//! Nothing here touches a session. A live one and a replayed one are driven through the same [`Meter`].
//!
//! Internal to Longhaul; not a public API.

mod choice;
mod estimate;
mod meter;
mod pack;
mod quotes;
mod receipt;
mod settings;

pub use choice::{Shortening, choose_shortening};
pub use estimate::{Estimate, EstimatedSaving};
pub use meter::{Cost, Meter, SaverOptions, SaverStats};
pub use pack::placeholder;
pub use receipt::{Log, receipt, receipt_from_quotes};
pub use settings::{Prices, Settings};

/// A token is taken for four bytes throughout. Code has more tokens than that, so savings are understated.
pub(crate) fn tokens_in(bytes: usize) -> i64 {
    (bytes as i64 + 3) / 4
}

/// Whether a replacement is at least a quarter shorter than the `shown` bytes. A smaller saving is not worth what it
/// hides.
pub fn is_worth_it(replacement: &str, shown: usize) -> bool {
    replacement.len() * 4 <= shown * 3
}

/// A size for a person to read, such as `12.3 KB`.
pub fn size_in_words(bytes: usize) -> String {
    match bytes {
        ..1_000 => format!("{bytes} bytes"),
        1_000..1_000_000 => format!("{:.1} KB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
