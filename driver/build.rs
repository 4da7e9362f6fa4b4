//! cl-sys always passes `-lOpenCL`, though this crate takes no symbol from it. Where the linker has
//! no such library, an empty one stands in. Anywhere else it would hide the real one from the
//! application's other crates.

use std::{env, fs, io, path::Path, process::Command};

fn linker_finds(file: &str) -> bool {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let answer = Command::new(linker).arg(format!("-print-file-name={file}")).output();
    // The answer is the bare name if there is no such file.
    answer
        .is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_absolute())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=LIBRARY_PATH");
    let is_linked = env::var_os("CARGO_FEATURE_LINKED").is_some();
    let files = ["libOpenCL.so", "libOpenCL.a"];
    if !is_linked && !files.into_iter().any(linker_finds) {
        let folder = env::var("OUT_DIR").map_err(io::Error::other)?;
        // Zig looks only for the first, and a static link only for the second.
        for file in files {
            fs::write(Path::new(&folder).join(file), b"!<arch>\n")?;
        }
        println!("cargo::rustc-link-search=native={folder}");
    }
    Ok(())
}
