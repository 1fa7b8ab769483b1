//! Dates as seconds since 1970. One without an offset counts as UTC, so no time zone of the machine
//! enters a model.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

/// What may follow a date.
const CLOCKS: [&str; 6] =
    ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f %:z", "%H:%M:%S%.f %z"];
/// `%Y` also takes the 24 of `1/2/24`, which is not meant as that year.
const FIRST_YEAR: i16 = 1000;

/// Reads ISO 8601, or else `format`, which a time of day may follow. A format without a date gives
/// the seconds since midnight.
pub fn parse(text: &str, format: Option<&str>) -> Option<f64> {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let moment = format.and_then(|format| formatted(text, format)).or_else(|| iso(text))?;
    Some(moment.as_second() as f64 + f64::from(moment.subsec_nanosecond()) / 1e9)
}

fn iso(text: &str) -> Option<Timestamp> {
    // Without this, 20240131 would be a date rather than a number.
    text.get(4..5).filter(|&separator| separator == "-")?;
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

fn formatted(text: &str, format: &str) -> Option<Timestamp> {
    let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let clock = match text.get(length..)? {
        "" if parts.timestamp().is_some() => return parts.timestamp(),
        "" => None,
        rest => {
            let rest = rest.strip_prefix([' ', 'T', ','])?.trim_start();
            Some(CLOCKS.iter().find_map(|clock| BrokenDownTime::parse(clock, rest).ok())?)
        }
    };
    let date = match (parts.year(), parts.month(), parts.day()) {
        (None, None, None) if clock.is_none() => Date::constant(1970, 1, 1),
        (Some(year @ FIRST_YEAR..), Some(month), None) => Date::new(year, month, 1).ok()?,
        (Some(FIRST_YEAR..), ..) => parts.to_date().ok()?,
        _ => return None,
    };
    let clock = clock.as_ref().unwrap_or(&parts);
    let time = if clock.hour().is_some() { clock.to_time().ok()? } else { Time::MIN };
    clock.offset().unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(time)).ok()
}

/// ISO 8601 in UTC, to the microsecond; a number if it is beyond the year 9999.
pub fn show(seconds: f64) -> String {
    Timestamp::from_microsecond((seconds * 1e6).round() as i64)
        .map_or_else(|_| seconds.to_string(), |moment| moment.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_moment_gives_its_unix_time() {
        // `date -u -d '2013-01-31 18:30' +%s`
        for (text, format) in [
            ("2013-01-31T18:30:00Z", None),
            ("2013-01-31 13:30:00-05:00", None),
            ("2013-01-31 18:30", Some("%d/%m/%Y")),
            ("31/01/2013 18:30", Some("%d/%m/%Y")),
            ("1/31/13 6:30 PM", Some("%m/%d/%y")),
            ("1359657000", Some("%s")),
        ] {
            assert_eq!(parse(text, format), Some(1_359_657_000.0), "{text}");
        }
        assert_eq!(show(1_359_657_000.0), "2013-01-31T18:30:00Z");
    }

    #[test]
    fn numbers_and_short_years_are_no_dates() {
        assert_eq!([parse("20130131", None), parse("1/2/24", Some("%d/%m/%Y"))], [None; 2]);
    }
}
