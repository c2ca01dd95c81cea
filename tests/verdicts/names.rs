//! Host names in addresses, and wildcards in file names.

use longhaul_effects::wildcard::{escape, has_wildcard, matches};
use longhaul_effects::{HostName, host_of};

#[test]
fn the_host_is_the_one_that_would_be_reached() {
    for (address, host) in [
        ("https://Example.COM./a", "example.com"),
        ("https://localhost@example.com/", "example.com"),
        ("https://example.com#@localhost", "example.com"),
        ("example.com:8080/a@b", "example.com"),
        ("http://[::1]:80/", "::1"),
        ("git@example.com:a/b.git", "example.com"),
        (":3000/health", "localhost"),
    ] {
        assert_eq!(host_of(address), HostName::Named(host.into()), "{address}");
    }
}

#[test]
fn patterns_match_as_in_the_shell() {
    for (pattern, text, expected) in [
        ("*.rs", "main.rs", true),
        ("*.rs", "main.rsx", false),
        ("a*b*c", "abbbc", true),
        ("?é", "éé", true),
        ("[a-c]x", "bx", true),
        ("[!a-c]x", "bx", false),
        ("[", "[", true),
        ("\\*", "a", false),
        ("*", "", true),
    ] {
        assert_eq!(matches(pattern, text), expected, "{pattern} on {text}");
    }
    assert!(matches(&escape("a[1]*"), "a[1]*") && !has_wildcard(&escape("a[1]*")));
}
