//! Standard input and output, when they are pipes and files.
#![cfg(unix)]

use std::io::Write;
use std::process::Stdio;

use crate::shell::Shell;

#[test]
fn output_to_dev_stdout_is_appended_to_a_log() {
    let shell = Shell::new();
    shell.ok("fit sine.csv --centers 5 -o model.json");
    let predictions = shell.ok("predict model.json sine.csv");
    let mut log = tempfile::NamedTempFile::new().unwrap();
    log.write_all(b"earlier\n").unwrap();
    let appending = std::fs::File::options().append(true).open(log.path()).unwrap();
    let mut command = shell.command("predict model.json sine.csv -o /dev/stdout");
    assert!(command.stdout(appending).stderr(Stdio::null()).status().unwrap().success());
    assert_eq!(std::fs::read_to_string(log.path()).unwrap(), format!("earlier\n{predictions}"));
}

#[test]
fn a_killed_fit_leaves_no_copy_of_its_input() {
    let shell = Shell::new();
    let temporary = tempfile::tempdir().unwrap();
    let mut child = shell
        .command("fit -")
        .env("TMPDIR", temporary.path())
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // This is more than a pipe holds, so the copy exists once it is written.
    child.stdin.as_mut().unwrap().write_all(&b"1,2\n".repeat(1 << 19)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}
