//! Which savers are on, and the prices that they reckon with.

use longhaul_record::Saver;

/// The `[savers]` table of the configuration.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// Whether each saver is on, in the order of [`Saver::ALL`].
    pub switches: [bool; 4],
    /// A result of more bytes than this is packed.
    pub pack_over: usize,
    /// Whether a configured model picks a receipt's quotes.
    pub asks_model: bool,
    /// How much of the newest conversation a compaction keeps.
    pub keep_tokens: u32,
    pub cache_write_price: Option<f64>,
    pub cache_read_price: Option<f64>,
    pub output_price: Option<f64>,
}

/// What one token costs to write to the cache, to read from it, and as output. A fresh input token costs 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prices {
    pub write: f64,
    pub read: f64,
    pub output: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            switches: [false; 4],
            pack_over: 10 << 10,
            asks_model: true,
            keep_tokens: 10_000,
            cache_write_price: None,
            cache_read_price: None,
            output_price: None,
        }
    }
}

impl Settings {
    /// Whether this saver is on.
    pub fn has(&self, saver: Saver) -> bool {
        self.switches[saver as usize]
    }

    /// Whether any saver is on.
    pub fn is_on(&self) -> bool {
        self.switches.contains(&true)
    }

    /// The configured prices, or else the provider's. OpenAI and Google charge nothing extra to write their cache. Any
    /// other provider is taken to charge as Anthropic does.
    pub fn prices(&self, provider: Option<&str>) -> Prices {
        let writes_free =
            provider.is_some_and(|name| name.starts_with("openai") || name.starts_with("google"));
        let (write, output) = if writes_free { (1.0, 8.0) } else { (1.25, 5.0) };
        Prices {
            write: self.cache_write_price.unwrap_or(write),
            read: self.cache_read_price.unwrap_or(0.1),
            output: self.output_price.unwrap_or(output),
        }
    }
}

impl Prices {
    /// What a token costs more when it cannot come from the cache.
    pub(crate) fn rewrite(&self) -> f64 {
        (self.write - self.read).max(0.0)
    }
}
