//! The input is a cell, and optionally a line with its format. A date that is read is read the same
//! under the format that a model records, and from what is printed for it.
#![no_main]

use rbfnet_data::date;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (cell, format) = match input.split_once('\n') {
        Some((cell, format)) => (cell.trim(), Some(format.trim())),
        None => (input, None),
    };
    let Some(moment) = date::read(cell, format) else { return };

    let recorded = date::recorded_format(format, moment.zoned);
    assert_eq!(date::read(cell, recorded.as_deref()), Some(moment), "under {recorded:?}");

    // Dates are printed to the microsecond, and beyond the years 0 to 9999 in other ways.
    if (-6e10..2e11).contains(&moment.seconds) {
        let printed = moment.to_string();
        let again = date::read(&printed, None).expect(&printed);
        let rounding = 1e-6 + 2.0 * f64::EPSILON * moment.seconds.abs();
        assert!((again.seconds - moment.seconds).abs() <= rounding, "{moment:?} as {printed}");
        assert_eq!(again.zoned, moment.zoned, "{printed}");
    }
});
