//! The `[savers]` table.

use longhaul_savers::Settings;
use serde::Deserialize;

use crate::archive::bytes;
use crate::source::{ConfigError, Source};

/// Packing a smaller output would not pay, since its placeholder takes over half of this size.
const SMALLEST_PACKED: u64 = 2 << 10;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SaversTable {
    pack: Option<bool>,
    reduce: Option<bool>,
    fuse: Option<bool>,
    compact: Option<bool>,
    pack_over: Option<String>,
    ask_model: Option<bool>,
    keep_tokens: Option<u32>,
    cache_write_price: Option<f64>,
    cache_read_price: Option<f64>,
    output_price: Option<f64>,
}

impl SaversTable {
    /// The `earlier` settings, with what this table sets.
    pub(crate) fn over(&self, earlier: Settings, source: &Source) -> Result<Settings, ConfigError> {
        let size = |text: &String| {
            let size = bytes(text).filter(|&size| size >= SMALLEST_PACKED);
            let problem = format!("`{text}` is no size of 2 KiB or more, such as \"10KiB\"");
            size.and_then(|size| size.try_into().ok()).ok_or_else(|| source.error_at("pack_over", problem))
        };
        let price =
            |key: &str, written: Option<f64>, earlier| match written {
                Some(price) if !(0.001..=1000.0).contains(&price) => Err(source
                    .error_at(key, format!("`{key}` is a multiple of the input price, from 0.001 to 1000"))),
                _ => Ok(written.or(earlier)),
            };
        let written = [self.pack, self.reduce, self.fuse, self.compact];
        Ok(Settings {
            switches: std::array::from_fn(|at| written[at].unwrap_or(earlier.switches[at])),
            pack_over: self.pack_over.as_ref().map(size).transpose()?.unwrap_or(earlier.pack_over),
            asks_model: self.ask_model.unwrap_or(earlier.asks_model),
            keep_tokens: self.keep_tokens.unwrap_or(earlier.keep_tokens),
            cache_write_price: price("cache_write_price", self.cache_write_price, earlier.cache_write_price)?,
            cache_read_price: price("cache_read_price", self.cache_read_price, earlier.cache_read_price)?,
            output_price: price("output_price", self.output_price, earlier.output_price)?,
        })
    }
}
