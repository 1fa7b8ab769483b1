//! Files as people save them give what a clean one gives, or a message with the cause.

use serde_json::json;

use crate::shell::{LINEAR, Shell};

/// The price is `2 area`, 100 more in Zürich, and 1 more each day.
const CLEAN: &str = "day,town,area,price
2024-01-13,Oslo,10.5,34
2024-01-02,Zürich,1200.25,2502.5
2024-01-20,Oslo,-3.5,13
2024-01-07,Zürich,40,187
2024-01-25,Oslo,0.75,26.5
2024-01-16,Zürich,8,132
";
const PRICES: [f64; 6] = [34.0, 2502.5, 13.0, 187.0, 26.5, 132.0];

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

fn forms() -> Vec<(&'static str, Vec<u8>)> {
    let day_first = |number, line: &str| match number {
        0 => line.into(),
        _ => format!("{}/01/2024{}", &line[8..10], &line[10..]),
    };
    let reversed = |_, line: &str| Vec::from_iter(line.rsplit(',')).join(",");
    let row_name = |number: usize| if number == 0 { String::new() } else { number.to_string() };
    let texts = [
        ("semicolons and decimal commas", CLEAN.replace(',', ";").replace('.', ",")),
        ("tabs and CRLF", CLEAN.replace(',', "\t").replace('\n', "\r\n")),
        ("old Mac line ends", CLEAN.replace('\n', "\r")),
        (
            "aligned spaces",
            each_line(|_, line| line.split(',').map(|cell| format!("{cell:>12}")).collect()),
        ),
        ("a byte-order mark", format!("\u{feff}{CLEAN}")),
        ("a title", format!("Prices, as of January\n\n{CLEAN}")),
        ("empty lines and columns", each_line(|_, line| format!("{line},,\n"))),
        ("quotes and padding", each_line(|_, line| format!("\"{}\"", line.replace(',', "\", \"")))),
        ("other names", CLEAN.replace("day,town,area", " DAY ,Town,Area")),
        ("decomposed accents", CLEAN.replace('ü', "u\u{308}")),
        ("day-first dates", each_line(day_first)),
        ("another column order", each_line(reversed)),
        ("row names", each_line(|number, line| format!("\"{}\",{line}", row_name(number)))),
        (
            "number spellings",
            CLEAN
                .replace("1200.25", "\"1,200.25\"")
                .replace("0.75", ".75")
                .replace(",40,", ",4E1,"),
        ),
    ];
    let mut forms = Vec::from_iter(texts.map(|(name, text)| (name, text.into_bytes())));
    forms.extend([
        ("UTF-16", format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Windows-1252", CLEAN.chars().map(|letter| letter as u8).collect()),
        ("a workbook", include_bytes!("../files/prices.xlsx").into()),
        #[cfg(feature = "parquet")]
        ("Parquet", include_bytes!("../files/prices.parquet").into()),
    ]);
    forms
}

#[track_caller]
fn assert_prices(shell: &Shell, line: &str, expected: &[f64], form: &str) {
    let written = shell.ok(line);
    let got = Vec::from_iter(written.lines().skip(1).map(|line| line.parse::<f64>().unwrap()));
    let close = got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-6);
    assert!(close && got.len() == expected.len(), "{form}: {written}");
}

fn fitted() -> Shell {
    let shell = Shell::new();
    shell.write("clean.csv", CLEAN);
    shell.ok(&format!("fit clean.csv {LINEAR} -o clean.json"));
    shell
}

#[test]
fn every_form_fits_and_predicts_as_the_clean_one() {
    let shell = fitted();
    for (form, bytes) in forms() {
        shell.write("saved", bytes);
        let report = shell.json(&format!("fit saved --target price {LINEAR} -o saved.json"));
        assert_eq!(
            (&report["rows"], report["features"].as_array().unwrap().len()),
            (&json!(6), 3),
            "{form}"
        );
        assert_prices(&shell, "predict saved.json clean.csv", &PRICES, form);
        assert_prices(&shell, "predict clean.json saved", &PRICES, form);
    }
}

#[test]
fn a_table_with_no_header_goes_by_numbers() {
    let shell = Shell::new();
    shell.write("bare.csv", CLEAN.split_once('\n').unwrap().1);
    assert_eq!(
        shell.json(&format!("fit bare.csv {LINEAR} -o model.json"))["features"],
        json!(["1", "2", "3"])
    );
    assert_prices(&shell, "predict model.json bare.csv", &PRICES, "no header");
}

#[test]
fn missing_features_take_the_median_and_rows_with_no_target_are_counted() {
    let shell = fitted();
    shell.write("new.csv", "day,town,area\n2024-01-01,Oslo,NA\n2024-01-01,Oslo,?\n2024-01-01,Oslo,***\n2024-01-01,Oslo,\n");
    assert_prices(&shell, "predict clean.json new.csv", &[2.0 * 9.25 + 1.0; 4], "marks");
    shell.remarks("predict clean.json new.csv", "4 in \"area\"");

    shell.write("gaps.csv", format!("{CLEAN}2024-01-03,Oslo,5,-999\n2024-01-04,Oslo,6,NA\n"));
    shell.remarks(
        &format!("fit gaps.csv --na -999 {LINEAR} -o model.json"),
        "left out 2 rows with no target",
    );
    shell.write("new.csv", "day,town,area\n2024-01-01,Oslo,-999.0\n");
    assert_prices(&shell, "predict model.json new.csv", &[19.5], "the model's own mark");
}

#[test]
fn doubtful_labels_and_columns_get_a_word() {
    let shell = fitted();
    shell.write("new.csv", CLEAN.replace("Oslo", "Bergen"));
    shell.remarks("predict clean.json new.csv", "not fitted on");
    shell.write("mixed.csv", CLEAN.replacen("Oslo", "OSLO", 1));
    shell.remarks("fit mixed.csv", "\"OSLO\" was taken for \"Oslo\"");
    shell.write(
        "named.csv",
        format!("who,x,y\n{}", String::from_iter((0..20).map(|i| format!("p{i},{i},{}\n", i * i)))),
    );
    shell.remarks("fit named.csv", "left out \"who\"");
}

#[test]
fn what_reads_two_ways_is_refused_with_its_place_and_the_option() {
    let shell = Shell::new();
    for (contents, words, option) in [
        (
            CLEAN.replace(",40,", ",forty,"),
            "line 5, column \"area\": \"forty\" is not a number",
            "--na forty",
        ),
        (
            format!("{CLEAN}Total,,1256,2895\n"),
            "line 8, column \"day\": \"Total\" is in a row of totals",
            "--drop-lines 8",
        ),
        (
            CLEAN.replace("price\n", "price\n,,m2,EUR\n"),
            "line 2, column \"area\": \"m2\"",
            "--drop-lines 2",
        ),
        (
            "day,y\n01/02/2024,1\n03/02/2024,2\n".into(),
            "line 2, column \"day\": \"01/02/2024\" can be read as two dates",
            "--date-format %d/%m/%Y",
        ),
        (
            "x;y\n1,234;1\n2,500;2\n".into(),
            "line 2, column \"x\": \"1,234\" can be read with a decimal mark",
            "--decimal comma",
        ),
    ] {
        shell.write("data.csv", contents);
        shell.fails("fit data.csv", 1, words);
        shell.fails("fit data.csv", 1, option.split(' ').next().unwrap());
        shell.ok(&format!("fit data.csv {option}"));
    }
}

#[test]
fn a_series_that_doubles_has_no_totals_and_a_row_of_sums_can_be_kept() {
    let shell = Shell::new();
    let doubling = String::from_iter((0..12).map(|k| format!("{},{}\n", 1 << k, 8 << k)));
    shell.write("doubling.csv", doubling);
    assert_eq!(shell.json(&format!("fit doubling.csv {LINEAR}"))["rows"], 12);

    let counting = String::from_iter((1..=8).map(|k| format!("{k},{}\n", 2 * k)));
    shell.write("sums.csv", counting + "36,72\n");
    shell.fails("fit sums.csv", 1, "--drop-lines 9, or --keep-lines 9");
    assert_eq!(shell.json(&format!("fit sums.csv --keep-lines 9 {LINEAR}"))["rows"], 9);
}

#[test]
fn a_footnote_hides_no_row_of_totals() {
    let shell = Shell::new();
    let rows =
        String::from_iter((1..=8).map(|k| format!("{},{k},{}\n", ["oak", "elm"][k % 2], 2 * k)));
    for footer in ["Total,36,72", "Average,4.5,9"] {
        shell.write("trees.csv", format!("kind,x,y\n{rows}{footer}\n,,\n* as planted,,\n"));
        shell.fails("fit trees.csv", 1, "--drop-lines 10, or --keep-lines 10");
        assert_eq!(shell.json(&format!("fit trees.csv --drop-lines 10 {LINEAR}"))["rows"], 8);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let shell = Shell::new();
    let labels = String::from_iter((0..3300).map(|i| format!("c{},{i}\n", i % 1100)));
    for (contents, options, words) in [
        (format!("{}y\n", "x,".repeat(20_000)).repeat(2), "", "the limit is 20000"),
        (format!("x,y\n1,{}\n", "9".repeat(17 << 20)), "", "limit of 16 MiB"),
        (format!("c,y\n{labels}"), "", "limit of 1000"),
        (format!("c,y\n{labels}"), "--target c", "limit of 1000"),
    ] {
        shell.write("data.csv", contents);
        shell.fails(&format!("fit data.csv {options}"), 1, words);
    }
}

#[test]
fn a_long_sorted_file_is_streamed_and_sampled_throughout() {
    let shell = Shell::new();
    let row = |i: i32| {
        let x = f64::from(i) / 30_000.0;
        let is_rare = i == 299_990;
        format!("{x},{},{}\n", if is_rare { "rare" } else { "usual" }, x.sin() + f64::from(is_rare))
    };
    shell.write("long.csv", format!("x,kind,y\n{}", String::from_iter((0..300_000).map(row))));
    let report =
        shell.json("fit long.csv --centers 30 --sigma 1 --ridge 1e-6 --tail linear -o model.json");
    assert_eq!(report["rows"], 300_000);
    assert!(report["training"]["rmse"].as_f64().unwrap() < 1e-3, "{report}");
    assert_eq!(
        shell.json("inspect model.json")["columns"],
        json!(["x", "kind=rare", "kind=usual"])
    );
    assert_eq!(shell.ok("predict model.json long.csv").lines().count(), 300_001);
}

#[test]
fn true_and_false_are_a_number_as_a_feature_and_classes_as_the_target() {
    let shell = Shell::new();
    shell.write("data.csv", "on,x,y\nTrue,1,11\nfalse,2,2\nTRUE,4,14\nFalse,7,7\n");
    shell.ok(&format!("fit data.csv {LINEAR} -o model.json"));
    shell.write("new.csv", "on,x\n1,3\n0,3\n");
    shell.predicts("predict model.json new.csv", &[13.0, 3.0]);
    assert_eq!(shell.json("fit data.csv --target on")["task"], "classification");
}

#[test]
fn a_whole_number_finds_its_category_in_any_spelling_and_other_text_does_not() {
    let shell = Shell::new();
    shell.write("data.csv", "v,y\n1.1,10\n1.2,20\n2,30\n1.1,10\n1.2,20\n2,30\n");
    shell.ok(&format!("fit data.csv --categorical v {LINEAR} -o model.json"));
    shell.write("new.csv", "v\n2.0\n02\n");
    shell.predicts("predict model.json new.csv", &[30.0, 30.0]);
    shell.write("new.csv", "v\n1.10\n");
    shell.remarks("predict model.json new.csv", "not fitted on");
}

#[test]
fn times_that_lose_their_zone_get_that_of_the_training_rows_or_an_error() {
    let shell = Shell::new();
    let zoned =
        "t,y\n2024-01-01 10:00+02:00,1\n2024-01-01 11:00+02:00,2\n2024-01-01 13:00+02:00,4\n";
    shell.write("zoned.csv", zoned);
    shell.ok(&format!("fit zoned.csv {LINEAR} -o model.json"));
    shell.write("local.csv", zoned.replace("+02:00", ""));
    shell.predicts("predict model.json local.csv", &[1.0, 2.0, 4.0]);
    let grid = shell.ok("predict model.json --grid t=2024-01-01T12:00:2024-01-01T12:00:1h");
    assert!(grid.contains("10:00:00Z") && (crate::cases::column(&grid, 1)[0] - 3.0).abs() < 1e-6);
    shell.write("mixed.csv", zoned.replacen("+02:00", "", 1));
    shell.fails("predict model.json mixed.csv", 1, "line 3, column \"t\"");

    shell.write("several.csv", zoned.replacen("10:00+02:00", "09:00+01:00", 1));
    shell.ok(&format!("fit several.csv {LINEAR} -o model.json"));
    shell.fails("predict model.json local.csv", 1, "\"t\" had a time zone in training");
    shell.ok(&format!("fit local.csv {LINEAR} -o model.json"));
    shell.fails("predict model.json zoned.csv", 1, "\"t\" had no time zone in training");
}

#[test]
fn weeks_short_years_the_hour_24_and_a_trailing_minus_have_their_values() {
    let shell = Shell::new();
    // Each has two rows, and in another spelling the point that lies halfway between them.
    for ([first, second], options, halfway) in [
        (["2024-W01-1", "2024-W03-1"], "--date-format %G-W%V-%u", "2024-01-08"),
        (["6/15/70", "6/17/70"], "", "1970-06-16"),
        (["2024-01-01 22:00", "2024-01-01 24:00"], "", "2024-01-01T23:00"),
        (["0.07-", "0.27"], "", "0.1"),
    ] {
        shell.write("data.csv", format!("x,y\n{first},0\n{second},2\n"));
        shell.ok(&format!("fit data.csv {options} {LINEAR} -o model.json"));
        shell.write("new.csv", format!("x\n{halfway}\n"));
        shell.predicts("predict model.json new.csv", &[1.0]);
    }
}

#[test]
fn years_of_two_digits_get_a_note_on_their_century() {
    let shell = Shell::new();
    shell.write("born.csv", "born,y\n6/15/52,72.5\n6/15/70,54.5\n6/15/89,35.5\n");
    let note = "\"born\" has years of two digits, which count as 1969 to 2068";
    shell.remarks(&format!("fit born.csv {LINEAR} -o model.json"), note);
    shell.remarks("predict model.json born.csv", note);
}
