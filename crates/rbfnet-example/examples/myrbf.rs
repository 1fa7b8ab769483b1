//! The `rbfnet` command under a name of its own, with this crate's additions in it.

fn main() -> std::process::ExitCode {
    rbfnet_cli::run(rbfnet_example::registry())
}
