//! Running the command in a directory of its own.

use std::process::{Command, Output};

use serde_json::Value;

pub struct Shell(tempfile::TempDir);

impl Shell {
    /// A directory with `sine.csv` and all of `iris.csv`.
    pub fn new() -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        shell.write("sine.csv", include_str!("../../data/sine.csv"));
        shell.write("iris.csv", include_str!("../../data/iris.csv"));
        shell
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rbfnet"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> (Option<i32>, String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// The standard output of a command that succeeds.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let (status, stdout, stderr) = self.run(line);
        assert_eq!(status, Some(0), "{line}: {stderr}");
        stdout
    }

    /// Fails unless the command succeeds with these `words` among its notes and warnings.
    #[track_caller]
    pub fn remarks(&self, line: &str, words: &str) {
        let (status, _, stderr) = self.run(line);
        assert!(status == Some(0) && stderr.contains(words), "{line}: {stderr}");
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, words: &str) {
        let (got, stdout, stderr) = self.run(line);
        assert!(
            got == Some(status) && stderr.contains(words) && stdout.is_empty(),
            "{line}: {got:?}: {stderr}"
        );
    }
}
