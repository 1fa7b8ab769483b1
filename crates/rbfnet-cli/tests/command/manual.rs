//! The sessions in the README and the manual print what those pages show.
//!
//! Each page runs in a directory of its own. In its `console` blocks, `$ cat FILE` makes a file of the lines below
//! it. A line of `...` stands for any lines, and a word `...` for the rest of a line. A
//! command with nothing below it need only succeed, and after one that ends in `# figures vary` only the words count.

use std::fs;
use std::path::{Path, PathBuf};

use crate::shell::Shell;

/// Another processor rounds otherwise, which moves a figure by less than this share.
const TOLERANCE: f64 = 0.02;
const MOST_LINES: usize = 100;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn is_same_word(shown: &str, printed: &str, tolerance: f64) -> bool {
    let number = |word: &str| word.trim_matches(['(', ')', '>', '%', ':', ';', '.']).parse::<f64>();
    match (number(shown), number(printed)) {
        _ if shown == printed => true,
        (Ok(a), Ok(b)) => (a - b).abs() <= tolerance * a.abs().max(f64::MIN_POSITIVE),
        _ => false,
    }
}

fn is_same_line(shown: &str, printed: &str, tolerance: f64) -> bool {
    let [shown, printed] = [shown, printed]
        .map(|line| Vec::from_iter(line.split([' ', ',']).filter(|word| !word.is_empty())));
    let (shown, is_cut) = shown.strip_suffix(&["..."]).map_or((&shown[..], false), |it| (it, true));
    (printed.len() == shown.len() || (is_cut && printed.len() > shown.len()))
        && shown.iter().zip(printed).all(|(shown, printed)| is_same_word(shown, printed, tolerance))
}

fn matches(shown: &[&str], printed: &[&str], tolerance: f64) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..], tolerance))
        }
        ([first, rest @ ..], [line, others @ ..]) => {
            is_same_line(first, line, tolerance) && matches(rest, others, tolerance)
        }
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// Runs one `command`, and returns a complaint if it does not do as `shown`.
fn check(shell: &Shell, command: &str, shown: &[&str]) -> Option<String> {
    let words = shlex::split(command).unwrap();
    let (succeeded, printed) = match (&*words[0], &words[1..]) {
        ("cat", [file]) => {
            shell.write(file, shown.join("\n") + "\n");
            return None;
        }
        ("rbfnet", arguments) => shell.transcript(arguments),
        _ => return Some(format!("$ {command}\nis not a command that this test knows")),
    };
    let is_left_out = |line: &str| line.starts_with("note: read") && !shown.contains(&line);
    let mut lines = Vec::from_iter(printed.lines().filter(|line| !is_left_out(line)));
    lines.truncate(MOST_LINES);
    let tolerance = if command.ends_with("# figures vary") { f64::INFINITY } else { TOLERANCE };
    let should_fail = shown.iter().any(|line| line.starts_with("error:"));
    let agrees =
        succeeded != should_fail && (shown.is_empty() || matches(shown, &lines, tolerance));
    (!agrees).then(|| format!("$ {command}\n{}", lines.join("\n")))
}

#[test]
fn the_sessions_print_what_the_pages_show() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (mut commands, mut complaints) = (0, Vec::new());
    for page in pages.chain([root().join("README.md")]).filter(|path| path.is_file()) {
        let shell = Shell::empty();
        for name in ["tests/data/flat/halton.csv", "tests/data/flat/halton_function.csv"] {
            shell.write(name, fs::read(root().join(name)).unwrap());
        }
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```").filter_map(|block| block.strip_prefix("console"));
        for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let lines = Vec::from_iter(step.lines());
            let complaint = check(&shell, lines[0], &lines[1..]);
            complaints.extend(complaint.map(|it| format!("{}:\n{it}", page.display())));
            commands += 1;
        }
    }
    assert!(commands > 30 && complaints.is_empty(), "{}", complaints.join("\n\n"));
}

#[test]
fn a_page_that_shows_something_else_is_caught() {
    let printed = ["RMSE 0.0946", "solver qr, 3 s", "done"];
    assert!(matches(&["RMSE 0.0947", "solver qr, ...", "..."], &printed, TOLERANCE));
    assert!(!matches(&["RMSE 0.08", "..."], &printed, TOLERANCE));
    assert!(!matches(&["...", "solver svd, ...", "..."], &printed, TOLERANCE));
    assert!(!matches(&["RMSE 0.0946"], &printed, TOLERANCE));
}
