//! Receipts of logs that the real tools wrote for one small project, in which the same six tests fail.
#![cfg(test)]

use longhaul_record::Outcome;
use longhaul_savers::{Log, placeholder, receipt};

const FAILING: [(&str, &str); 6] = [
    ("cart", "unicode"),
    ("invoice", "large"),
    ("refund", "zero"),
    ("stock", "discounted"),
    ("tax", "mixed"),
    ("coupon", "split"),
];
/// Each log, whether it is of tests, and the words and place of its first error.
const LOGS: [(&str, bool, &str, &str); 14] = [
    ("cargo-build", false, "mismatched types", "src/lib.rs:127:5"),
    ("cargo-test", true, "left: [1, 71, ", "src/lib.rs:372:9"),
    ("gcc", false, "undeclared", "coupon.c:27:20"),
    ("go-test", true, "Total(5) = 6, want 5", "cart_test.go:54"),
    ("jest", true, "expect(received).toEqual(expected)", "jest/invoice.test.js:29:23"),
    ("make", false, "undeclared", "tax.c:39:20"),
    ("mocha", true, "Expected values to be strictly deep-equal", "mocha/cart.js:"),
    ("node-test", true, "Expected values to be strictly deep-equal", "node/cart.test.js:25:3"),
    ("node-test-spec", true, "Expected values to be strictly deep-equal", "node/cart.test.js:27:12"),
    ("pytest", true, "Lists differ: [1, 6, ", "tests/test_cart.py:46"),
    ("pytest-verbose", true, "Lists differ: [1, 6, ", "tests/test_cart.py:46"),
    ("tsc", false, "TS2322", "src/cart.ts(2,"),
    ("unittest", true, "KeyError: 'price'", "shop.py\", line 3"),
    ("vitest", true, "expected [ 1, 6, ", "vi/cart.test.mjs:26:22"),
];

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/logs/{name}.log", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn failed(text: &str) -> Log<'_> {
    Log { id: 7, text, outcome: Outcome::Failed { exit_code: Some(1) }, has_failed: true, shown: text.len() }
}

#[test]
fn a_receipt_keeps_every_failed_test_and_the_first_error_in_exact_quotes() {
    let mut shares = Vec::new();
    for (name, has_tests, error, place) in LOGS {
        let log = read(name);
        let kept = receipt(&failed(&log)).unwrap();
        println!("{name}: {} of {} bytes", kept.len(), log.len());
        shares.push(100.0 * kept.len() as f64 / log.len() as f64);
        assert!(kept.contains(error) && kept.contains(place), "{name}:\n{kept}");
        for (_, test) in FAILING.iter().filter(|_| has_tests) {
            assert!(kept.to_lowercase().contains(test), "{name} lost {test}:\n{kept}");
        }
        for (number, quote) in kept.lines().filter_map(|line| line.split_once("| ")) {
            let line = log.lines().nth(number.parse::<usize>().unwrap() - 1).unwrap();
            assert!(line.contains(quote.trim_end_matches('…')), "{name}: {quote}");
        }
        let saved_on_windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
        let other = receipt(&Log { text: &saved_on_windows, ..failed(&log) }).unwrap();
        assert_eq!(other, kept, "{name}");
    }
    shares.sort_by(f64::total_cmp);
    println!("median: {:.1}%", shares[shares.len() / 2]);
    assert!(shares[shares.len() / 2] <= 15.0);
}

#[test]
fn too_many_failures_are_counted() {
    let log: String = (0..5000).map(|number| format!("test cart::case_{number} ... FAILED\n")).collect();
    let kept = receipt(&failed(&log)).unwrap();
    let left_out = 5000 - kept.matches("... FAILED").count();
    assert!(
        left_out > 0 && kept.ends_with(&format!("[Left out, names of failed tests: {left_out}.]")),
        "{kept}"
    );
}

#[test]
fn a_log_of_an_unknown_tool_keeps_its_first_complaint_and_its_end() {
    let steps = "step done\n".repeat(900);
    let kept = receipt(&failed(&format!("{steps}the linker failed on libshop\n{steps}gave up\n"))).unwrap();
    assert!(
        kept.contains("\n901| the linker failed on libshop") && kept.contains("\n1802| gave up"),
        "{kept}"
    );
}

#[test]
fn a_placeholder_has_whole_lines_from_each_end_in_any_script() {
    let text: String = (1..=2000).map(|number| format!("строка {number}\n")).collect();
    let packed = placeholder(7, &text);
    let shown: Vec<_> = packed.lines().filter(|line| !line.starts_with('[')).collect();
    assert!(shown.iter().all(|line| text.lines().any(|whole| whole == *line)));
    assert_eq!((shown[0], shown[shown.len() - 1]), ("строка 1", "строка 2000"));
    assert!(packed.contains(&format!("[{} lines left out]", 2000 - shown.len())));
    assert!(placeholder(7, &"語".repeat(9000)).len() < 1300);
}
