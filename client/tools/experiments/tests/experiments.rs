//! The crate, through its API.

use longhaul_experiments::{ComparisonStatus, Experiment, ExperimentError, read_alive2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WIDE: &str = "x=-0x8000000000000000..0x7fffffffffffffff";

fn read(left: &str, right: &str, domain: &str) -> Result<Experiment, ExperimentError> {
    Experiment::read(left, right, &domain.split_whitespace().map(str::to_owned).collect::<Vec<_>>())
}

#[test]
fn an_exhausted_domain_verifies() {
    for (left, right) in [
        ("x * 2", "x << 1"),
        ("x < y ? x : y", "min(x, y)"),
        ("not x === y and True or p", "x !== y || p"),
        ("y != 0 && x / y * y + x % y != x", "false"),
        ("-7 / 2 * 10 + -7 % 2", "-31"),
        ("1 - 2 - 3", "~0x3"),
        ("1 << 63", "1 / 0"),
        ("0 >> 64", "-9223372036854775808 % -1"),
        ("-1 << 63", "-9223372036854775808"),
    ] {
        let found = read(left, right, "x=-10..10 y=0,1,-5,1 p=bool").unwrap().compare();
        assert_eq!(
            (found.status, found.method, found.cases),
            (ComparisonStatus::Verified, "exhaustive", 126),
            "{left}"
        );
    }
}

#[test]
fn an_error_on_one_side_refutes() {
    let found = read("x / x", "1", "x=-2..2").unwrap().compare();
    assert_eq!(found.to_string(), "refuted (exhaustive, 3 cases)\nat x=0: left is error, right is 1");
    assert_eq!(serde_json::to_value(&found).unwrap()["status"], "refuted");
}

#[test]
fn sampling_and_rewriting_never_verify() {
    assert_eq!(read("x", "x", "x=1..1000000").unwrap().compare().status, ComparisonStatus::Verified);
    let found = read("x + x", "x << 1", "x=0..1000000").unwrap().compare();
    assert_eq!((found.status, found.method), (ComparisonStatus::Inconclusive, "sampled"));
    assert!(found.to_string().contains("Advisory"));
}

#[test]
fn sampling_tries_boundaries() {
    for (left, right) in [("x + 1 - 1", "x"), ("x > 123456789", "x >= 123456789")] {
        assert_eq!(read(left, right, WIDE).unwrap().compare().status, ComparisonStatus::Refuted);
    }
}

#[test]
fn forms_that_languages_group_differently_need_brackets() {
    for text in
        ["x & x == x", "x < x < x", "x == x < x", "x + x << 1", "x << 1 * x", "x | x ^ x", "x & x + 1"]
    {
        assert!(read(text, "x", "x=1").unwrap_err().cause.contains("add brackets"), "{text}");
    }
}

#[test]
fn bad_input_is_refused_with_cause_and_position() {
    let many: String = (0..17).map(|n| format!("a{n}=1 ")).collect();
    for (left, domain, wanted) in [
        ("", "", "left expression, column 1: expected a value, found the end"),
        ("1 + y", "", "column 5: `y` is not in the domain"),
        ("1 é", "", "column 3: unexpected character"),
        ("(1", "", "expected `)`"),
        ("010", "", "octal"),
        ("--1", "", "not supported"),
        ("!1", "", "does not take an integer"),
        ("true", "", "right expression"),
        ("9223372036854775808", "", "does not fit"),
        (&"(".repeat(4000), "", "nested more than"),
        (&"not ".repeat(1000), "", "nested more than"),
        (&"1+".repeat(2000), "", "more than 256"),
        (&"1".repeat(5000), "", "longer than"),
        ("1", "x=2..1", "domain entry 1, column 3: the range is empty"),
        ("1", "x=1,,2", "column 5"),
        ("1", "x=1 x=2", "declared twice"),
        ("1", &many, "more than 16"),
    ] {
        let error = read(left, "1", domain).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn a_solver_is_believed_only_on_a_clean_unsat_or_a_real_difference() {
    let experiment = read("abs(x)", "x", "x=-1..1").unwrap();
    assert!(experiment.smt_script().ends_with("(check-sat)\n(get-value (v0))\n"));
    for (output, status) in [
        ("unsat\n", ComparisonStatus::Verified),
        ("unsat\n(error \"line 9 column 15: model is not available\")\n", ComparisonStatus::Verified),
        ("(error \"unknown constant\")\nunsat\n", ComparisonStatus::Inconclusive),
        ("unsat\nsat\n", ComparisonStatus::Inconclusive),
        ("sat\n((v0 #xffffffffffffffff))", ComparisonStatus::Refuted),
        ("sat\n((v0 (_ bv18446744073709551615 64)))", ComparisonStatus::Refuted),
        ("sat\n((v0 #xfffffffffffffffe))", ComparisonStatus::Inconclusive),
        ("sat\n((v0 #b1))", ComparisonStatus::Inconclusive),
        ("sat", ComparisonStatus::Inconclusive),
        ("unknown", ComparisonStatus::Inconclusive),
        ("", ComparisonStatus::Inconclusive),
    ] {
        assert_eq!(experiment.read_solver(output).status, status, "{output}");
    }
}

#[test]
fn alive2_verifies_only_on_one_clean_summary() {
    let summary = |[a, b, c, d]: [u8; 4]| {
        format!(
            "Summary:\n  {a} correct transformations\n  {b} incorrect transformations\n  {c} failed-to-prove transformations\n  {d} Alive2 errors\n"
        )
    };
    assert_eq!(read_alive2(&summary([1, 0, 0, 0])).status, ComparisonStatus::Verified);
    assert_eq!(read_alive2(&summary([1, 1, 0, 0])).status, ComparisonStatus::Refuted);
    for output in [
        summary([0; 4]),
        summary([1, 0, 1, 0]),
        summary([1, 0, 0, 1]),
        summary([1, 0, 0, 0]).repeat(2),
        String::new(),
    ] {
        assert_eq!(read_alive2(&output).status, ComparisonStatus::Inconclusive, "{output}");
    }
}

/// Pairs that look alike: laws, and near-laws that errors break. Capitals are holes.
const PAIRS: [(&str, &str); 14] = [
    ("A + B", "B + A"),
    ("(A + B) + C", "A + (B + C)"),
    ("A * 0", "0"),
    ("A - A", "0"),
    ("-(-A)", "A"),
    ("A << 1", "A + A"),
    ("A * -1", "0 - A"),
    ("A > B ? A : B", "max(A, B)"),
    ("A < 0 ? -A : A", "abs(A)"),
    ("A < B ? C : C", "C"),
    ("A < 0 && B < 0", "B < 0 && A < 0"),
    ("!(A < B && B < C)", "A >= B || B >= C"),
    ("~(A & B)", "~A | ~B"),
    ("A", "B"),
];

fn integers() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(vec!["x", "y", "0", "1", "2", "(-1)"]).prop_map(str::to_owned);
    leaf.prop_recursive(2, 4, 2, |inner| {
        let sign = prop::sample::select(vec!["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"]);
        (inner.clone(), sign, inner).prop_map(|(a, sign, b)| format!("({a} {sign} {b})"))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rewriting_never_joins_what_is_refuted(pair in 0..PAIRS.len(), a in integers(), b in integers(), c in integers()) {
        let fill = |text: &str| text.replace('A', &a).replace('B', &b).replace('C', &c);
        let values = "-0x8000000000000000,-1,0,1,2,0x7fffffffffffffff";
        let found = read(&fill(PAIRS[pair].0), &fill(PAIRS[pair].1), &format!("x={values} y={values}")).unwrap().compare();
        prop_assert!(found.status == ComparisonStatus::Verified || !found.to_string().contains("Advisory"), "{found}");
    }

    #[test]
    fn no_input_panics(text in "[-x01 ()!~?:<=&|,.é]{0,12}") {
        let _ = read(&text, "x", "x=0..1");
        let _ = read("x", "x", &format!("x={text}"));
    }
}
