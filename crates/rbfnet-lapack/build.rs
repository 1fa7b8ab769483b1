//! Links the system's OpenBLAS (Debian: `libopenblas-dev`), which includes LAPACK.
//!
//! ndarray-linalg's own providers download sources or compile a TLS stack at build time.

fn main() {
    println!("cargo::rerun-if-env-changed=OPENBLAS_LIB_DIR");
    if let Ok(directory) = std::env::var("OPENBLAS_LIB_DIR") {
        println!("cargo::rustc-link-search={directory}");
    }
    println!("cargo::rustc-link-lib=openblas");
}
