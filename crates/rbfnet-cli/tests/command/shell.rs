//! Running the command in a directory of its own.

use std::process::{Command, Output};

use serde_json::Value;

/// Options under which a linear relation is fitted exactly.
pub const LINEAR: &str = "--centers 1 --width spacing --tail linear --ridge 1";

pub struct Shell(tempfile::TempDir);

impl Shell {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A directory with `sine.csv` and all of `iris.csv`.
    pub fn new() -> Self {
        let shell = Self::empty();
        shell.write("sine.csv", include_str!("../../data/sine.csv"));
        shell.write("iris.csv", include_str!("../../data/iris.csv"));
        shell
    }

    /// A directory that also has these of the files in `tests/files`.
    pub fn with(names: &[&str]) -> Self {
        let shell = Self::new();
        let files = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
        names.iter().for_each(|name| shell.write(name, std::fs::read(files.join(name)).unwrap()));
        shell
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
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

    /// Whether the command succeeds, and both of its streams as a terminal would show them.
    pub fn transcript(&self, arguments: &[String]) -> (bool, String) {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = self.command("");
        let mut child = command
            .args(arguments)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        // The pipe ends only when the command's copies of it are closed too.
        drop(command);
        let printed = std::io::read_to_string(reader).unwrap();
        (child.wait().unwrap().success(), printed.replace(env!("CARGO_BIN_EXE_rbfnet"), "rbfnet"))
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

    /// Fails unless the command writes one column of these numbers under a header.
    #[track_caller]
    pub fn predicts(&self, line: &str, expected: &[f64]) {
        let written = self.ok(line);
        let got = Vec::from_iter(written.lines().skip(1).map(|line| line.parse::<f64>().unwrap()));
        let close = got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-6);
        assert!(close && got.len() == expected.len(), "{line}: {written}");
    }

    /// The lines of a table as `predict --append` repeats them, without the predictions.
    #[track_caller]
    pub fn repeated(&self, model: &str, table: &str) -> Vec<String> {
        let written = self.ok(&format!("predict {model} {table} --append"));
        written.lines().map(|line| line.rsplit_once(',').unwrap().0.into()).collect()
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
