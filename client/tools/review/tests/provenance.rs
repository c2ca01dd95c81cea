//! What a registry says of an imported package becomes a finding.

#![cfg(test)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use longhaul_review::{Base, Registries, ScanRequest, Settings, scan};

#[test]
fn only_what_a_manifest_names_and_the_code_imports_is_looked_up() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::write(root.join("package.json"), r#"{"dependencies": {"made-up": "1", "unused": "1"}}"#)
        .unwrap();
    std::fs::write(root.join("a.js"), "import 'fs';\nimport 'made-up/part';\n").unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let registries = Registries::at(&format!("http://{}", listener.local_addr().unwrap()));
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let head: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n").unwrap();
        head[0].clone()
    });
    let request = ScanRequest {
        root: &root,
        home: &root,
        cache: None,
        base: Base::Head,
        within: None,
        changed: None,
        rules: &[],
        settings: &Settings::default(),
        lists_packages: true,
    };
    let mut scan = scan(&request).unwrap();
    scan.ask_registries(&registries);
    let found: Vec<_> =
        scan.findings.iter().map(|finding| (&*finding.rule, finding.line, &*finding.message)).collect();
    assert_eq!(found, [("registry/provenance", 2, "`made-up`: the registry has no such package")]);
    assert!(scan.gaps.is_empty() && server.join().unwrap().contains("/made-up"));
}
