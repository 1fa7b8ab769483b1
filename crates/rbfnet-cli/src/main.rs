//! The `rbfnet` command, with the built-in kernels, selectors and solvers.

fn main() -> std::process::ExitCode {
    rbfnet_cli::run(rbfnet::Registry::default())
}
