//! Compiles the contract without `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=longhaul.proto");
    tonic_prost_build::configure()
        .build_transport(false)
        .btree_map(".")
        // `longhaulctl --json` prints these messages, so the two contracts cannot drift apart.
        .message_attribute(".", "#[derive(serde::Serialize)]")
        .enum_attribute(".", "#[derive(serde::Serialize)]")
        .compile_fds(protox::compile(["longhaul.proto"], ["."])?)?;
    Ok(())
}
