//! Each kind of model gets its kind of picture, and users' text stays text in it.

use crate::shell::Shell;

#[test]
fn each_picture_has_its_parts() {
    let shell = Shell::new();
    shell.ok("fit iris.csv --features 1,3 --centers 4 -o two.json");
    for (line, words) in [
        (
            "fit sine.csv --centers 8 --uncertainty --plot",
            &["weighted functions", "95% band", "centers"][..],
        ),
        (
            "fit iris.csv --features 1,3 --target 4 --plot",
            &["Sepal.Length", "Petal.Length", "training rows"],
        ),
        ("plot two.json iris.csv -o", &["setosa", "virginica", "centers"]),
        ("plot two.json --kind basis -o", &["of the peak"]),
        (
            "fit iris.csv --target 1 --width learn-features --plot",
            &["Predicted against actual", "Residuals: 150 left-out rows", "inverse lengths"],
        ),
        (
            "fit iris.csv --plot",
            &["Confusion: 150 left-out rows", "ROC", "Calibration", "versicolor"],
        ),
        (
            "plot two.json iris.csv --kind errors -o",
            &["ROC: 150 rows of iris.csv", "AUC 1.000 for setosa"],
        ),
        (
            "fit sine.csv --centers 8 --holdout last:0.1 --plot",
            &["training rows", "rows set aside"],
        ),
        (
            "explain two.json iris.csv --plot",
            &["Importance", "Effect of Petal.Length", "150 rows of iris.csv"],
        ),
        ("compare sine.csv --sweep --plot", &["condition", "correct digits", "inverse", "svd"]),
        ("demo temperature --plot", &["06-21 16:00"]),
    ] {
        shell.ok(&format!("{line} picture.svg"));
        let picture = shell.read("picture.svg");
        assert!(words.iter().all(|word| picture.contains(word)), "{line}");
    }
    shell.ok("demo sine --plot picture.png");
    assert!(shell.bytes("picture.png").starts_with(b"\x89PNG"));
    shell.fails("plot two.json --kind errors -o picture.svg", 2, "needs a table");
    shell.fails("demo sine --plot picture.jpg", 2, ".svg or .png");
}

#[test]
fn markup_in_names_and_labels_stays_text() {
    let shell = Shell::new();
    shell.write("data.csv", "<script>,a&b\n1,<g/>\n2,<g/>\n3,]]>\u{1}\n4,]]>\u{1}\n");
    shell.ok("fit data.csv --plot picture.svg");
    let picture = shell.read("picture.svg");
    assert!(
        picture.contains("&lt;script&gt;")
            && !picture.contains("<script")
            && !picture.contains('\u{1}')
    );
    // The PNG is drawn from the SVG, so this shows that a strict parser takes it.
    shell.ok("fit data.csv --plot picture.png");
}
