//! Errors and their signatures.

use longhaul_runners::errors_in;

fn texts(output: &str) -> Vec<String> {
    errors_in(output, 10).into_iter().map(|error| error.text).collect()
}

#[test]
fn an_error_comes_with_its_location_and_details() {
    let rustc = "Exit code 101\nerror[E0308]: mismatched types\n --> src/lib.rs:3:17\n  |\n\
        3 | pub fn f()->u8{ \"a\" }\n  |             --  ^^^ expected `u8`, found `&str`\n\n\
        error: could not compile `demo` (lib) due to 1 previous error";
    assert_eq!(
        texts(rustc),
        ["error[E0308]: mismatched types | src/lib.rs:3:17 | expected `u8`, found `&str`"]
    );
    let python = "Traceback (most recent call last):\r\n  File \"a.py\", line 9, in <module>\r\n    f()\r\n  \
        File \"a.py\", line 4, in f\r\n    d['名']\r\nKeyError: '名'\r\n";
    assert_eq!(texts(python), ["KeyError: '名' | File \"a.py\", line 4, in f"]);
    assert_eq!(texts("F401 `os` is unused\n --> a.py:6:12\n  |"), ["F401 `os` is unused | a.py:6:12"]);
    let go = "--- FAIL: TestA (0.00s)\n    a_test.go:3: got 1\nFAIL\nFAIL\texample.com/m/a\t0.006s";
    assert_eq!(texts(go), ["--- FAIL: TestA (0.00s) | a_test.go:3: got 1"]);
    assert!(texts("Exit code 1\nwarning: unused\nreturn errors.New(\"a\")").is_empty());
}

#[test]
fn a_signature_ignores_what_varies() {
    let count = |first: &str, second: &str| errors_in(&format!("{first}\n\n{second}"), 10).len();
    assert_eq!(count("a.c:1:20: error: no x", "a.c:14:3: error: no x"), 1);
    assert_eq!(
        count("thread 'a' (74) panicked at a.rs:2:2:\nno", "thread 'a' (9) panicked at a.rs:8:2:\nno"),
        1
    );
    assert_eq!(count("Error: /tmp/x81/a at 0x7ffe12 in 3ms", "Error: /tmp/k2/a at 0x55aa01 in 1.5s"), 1);
    assert_eq!(count("fatal: bad object 4e4a1ff", "fatal: bad object 08f5747"), 1);
    assert_eq!(count("a.c:1:20: error: no x", "a.c:1:20: error: no y"), 2);
    assert_eq!(count("Error: status 404", "Error: status 500"), 2);
}

#[test]
fn errors_are_bounded() {
    let output: String = (0..50).map(|number| format!("Error: {number} {}\n", "é".repeat(5000))).collect();
    let errors = errors_in(&output, 3);
    assert_eq!(errors.len(), 3);
    assert_eq!((errors[0].text.chars().count(), errors[0].signature.chars().count()), (300, 200));
    assert!(errors_in(&output, 0).is_empty());
}
