//! Dates as seconds since 1970. One without an offset counts as UTC, and the rules of named zones are
//! compiled in, so nothing of the machine enters a model.
//!
//! All arithmetic is on civil times, since the library's timestamps end before the last day of 9999.

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};
use rbfnet_core::Zone;

/// What may follow a date.
const CLOCKS: [&str; 8] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M:%S %p",
    "%I:%M %p",
    "%H:%M:%S%.f %:z",
    "%H:%M:%S%.f %z",
    "%H:%M %:z",
    "%H:%M %z",
];
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
pub const DAY: f64 = 86_400.0;
/// The Gregorian calendar's mean.
pub const MONTH: f64 = 365.2425 * DAY / 12.0;
/// The format that a model records for typed times and ISO 8601, if they had a zone.
pub const ZONED_ISO: &str = "%Y-%m-%dT%H:%M:%S%:z";

/// A point in time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub seconds: f64,
    pub zone: Zone,
}

impl Moment {
    fn new(time: DateTime, offset: Option<Offset>) -> Self {
        let ahead = offset.map(Offset::seconds);
        let elapsed =
            time.duration_since(EPOCH) - SignedDuration::from_secs(ahead.unwrap_or(0).into());
        Self {
            seconds: elapsed.as_secs() as f64 + f64::from(elapsed.subsec_nanos()) / 1e9,
            zone: ahead.map_or(Zone::Local, Zone::Offset),
        }
    }
}

/// ISO 8601, with only the parts that the moment has.
impl std::fmt::Display for Moment {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shown = show(self.seconds);
        let local = shown.trim_end_matches('Z').trim_end_matches("T00:00:00");
        f.write_str(if self.zone.is_given() { &shown } else { local })
    }
}

/// Whether a model's format records that its times had a zone.
pub fn is_zoned(format: &str) -> bool {
    split_at_zone(format).is_some()
}

/// The format to record for times that were read with `format`, and had a zone or none.
pub fn recorded_format(format: Option<&str>, zoned: bool) -> Option<String> {
    match format.filter(|&format| format != ZONED_ISO) {
        None => zoned.then(|| ZONED_ISO.into()),
        Some(format) if zoned == is_zoned(format) => Some(format.into()),
        Some(format) if zoned => Some(format!("{format}%:z")),
        Some(format) => without_zone(format).map(Into::into),
    }
}

fn without_zone(format: &str) -> Option<&str> {
    let (before, after) = split_at_zone(format)?;
    after.is_empty().then(|| before.trim_end())
}

/// What stands before and after a code for the offset, such as `%z` or `%:z`. The text `%%z` is none.
fn split_at_zone(format: &str) -> Option<(&str, &str)> {
    let is_modifier = |c| matches!(c, '_' | '-' | '^' | '#' | ':' | '0'..='9');
    let mut rest = format;
    loop {
        let code = &rest[rest.find('%')?..];
        let mut letters = code[1..].trim_start_matches(is_modifier).chars();
        if letters.next()? == 'z' {
            return Some((format.strip_suffix(code)?, letters.as_str()));
        }
        rest = letters.as_str();
    }
}

/// The seconds of what [`read`] finds.
pub fn parse(text: &str, format: Option<&str>) -> Option<f64> {
    read(text, format).map(|moment| moment.seconds)
}

/// Reads `format`, which a time of day may follow, or else ISO 8601. A format without a date gives
/// the seconds since midnight, and a zone at its end may be absent.
pub fn read(text: &str, format: Option<&str>) -> Option<Moment> {
    let format = format.filter(|&format| format != ZONED_ISO);
    let attempt = |text: &str| {
        let Some(format) = format else { return iso(text) };
        read_as(text, format).or_else(|| {
            // The format outranks ISO 8601 even if an offset follows it.
            let moment = iso(text)?;
            let with_offset =
                moment.zone.is_given().then(|| formatted(text, &format!("{format}%:z")));
            with_offset.flatten().or(Some(moment))
        })
    };
    let local = text.strip_suffix(" UTC").unwrap_or(text);
    let moment = attempt(local).or_else(|| {
        let morning = attempt(&start_of_day(local)?)?;
        Some(Moment { seconds: morning.seconds + DAY, ..morning })
    })?;
    let is_utc = local.len() < text.len() && !moment.zone.is_given();
    Some(if is_utc { Moment { zone: Zone::Offset(0), ..moment } } else { moment })
}

/// Reads `format` alone. As in Python, its `%z` takes `+0100`, `+01:00` and `Z` alike.
pub fn read_as(text: &str, format: &str) -> Option<Moment> {
    formatted(text, format).or_else(|| {
        let (before, after) = split_at_zone(format)?;
        let spelled =
            [("%z", text.into()), ("%:z", text.into()), ("%z", text.replace('Z', "+0000"))];
        let mut read = spelled
            .iter()
            .filter_map(|(code, text)| formatted(text, &format!("{before}{code}{after}")));
        read.next().or_else(|| formatted(text, without_zone(format)?))
    })
}

/// `text` with 00:00 for its 24:00, which is the midnight at the end of that day.
fn start_of_day(text: &str) -> Option<String> {
    let (date, rest) = text.split_once("24:00")?;
    let is_hour = date.is_empty() || date.ends_with([' ', 'T']);
    let is_sharp = !rest.trim_start_matches([':', '.', '0']).starts_with(char::is_numeric);
    (is_hour && is_sharp).then(|| format!("{date}00:00{rest}"))
}

fn iso(text: &str) -> Option<Moment> {
    // Without this, 20240131 would be a date rather than a number.
    text.get(4..5).filter(|&separator| separator == "-")?;
    let pieces = Pieces::parse(text).ok()?;
    let time = pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN));
    let offset = match pieces.to_numeric_offset() {
        // A time that the clocks of its zone skip or show twice is no instant.
        None if let Some(zone) = pieces.to_time_zone().ok()? => {
            let AmbiguousOffset::Unambiguous { offset } =
                zone.to_ambiguous_timestamp(time).offset()
            else {
                return None;
            };
            Some(offset)
        }
        given => given,
    };
    Some(Moment::new(time, offset))
}

/// The offset that the zone of this `name` has at each of some `seconds`. An unknown name counts as UTC.
pub fn offsets(name: &str, seconds: &[f64]) -> Vec<i32> {
    let zone = DateTimeParser::new().parse_time_zone(name).unwrap_or(TimeZone::UTC);
    let at =
        |&seconds: &f64| Timestamp::from_second(seconds.floor() as i64).unwrap_or(Timestamp::MAX);
    seconds.iter().map(|seconds| zone.to_offset(at(seconds)).seconds()).collect()
}

fn formatted(text: &str, format: &str) -> Option<Moment> {
    let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let clock = match (text.get(length..)?, parts.timestamp()) {
        ("", Some(timestamp)) => {
            let zone = parts.offset().map_or(Zone::Unknown, |it| Zone::Offset(it.seconds()));
            return Some(Moment { zone, ..Moment::new(Offset::UTC.to_datetime(timestamp), None) });
        }
        ("", None) => None,
        _ if parts.hour().is_some() => return None,
        (rest, _) => {
            let rest = rest.strip_prefix([' ', 'T', ','])?.trim_start();
            Some(CLOCKS.iter().find_map(|clock| BrokenDownTime::parse(clock, rest).ok())?)
        }
    };
    let date = match parts.year().or(parts.iso_week_year()) {
        // `%Y` also takes the 24 of `1/2/24`, which is not meant as that year.
        Some(year) if year >= 1000 || text.contains(&format!("{year:04}")) => first_day(&parts)?,
        None if clock.is_none() && is_time_of_day(&parts) => Date::constant(1970, 1, 1),
        _ => return None,
    };
    let clock = clock.as_ref().unwrap_or(&parts);
    let time = if clock.hour().is_some() { clock.to_time().ok()? } else { Time::MIN };
    Some(Moment::new(date.to_datetime(time), clock.offset().or(parts.offset())))
}

fn week(parts: &BrokenDownTime) -> Option<i8> {
    parts.iso_week().or(parts.monday_based_week()).or(parts.sunday_based_week())
}

fn is_time_of_day(parts: &BrokenDownTime) -> bool {
    parts.hour().is_some()
        && parts.month().or(parts.day()).or(week(parts)).is_none()
        && parts.day_of_year().is_none()
        && parts.weekday().is_none()
}

/// The day that `parts` name, or the first of their week, month or year.
fn first_day(parts: &BrokenDownTime) -> Option<Date> {
    if parts.day().is_some() || parts.day_of_year().is_some() || parts.weekday().is_some() {
        return parts.to_date().ok();
    }
    if week(parts).is_none() {
        return Date::new(parts.year()?, parts.month().unwrap_or(1), 1).ok();
    }
    let starts_on_sunday = parts.sunday_based_week().is_some();
    let mut whole = BrokenDownTime::default();
    whole.set_year(parts.year()).ok()?;
    whole.set_iso_week_year(parts.iso_week_year()).ok()?;
    whole.set_iso_week(parts.iso_week()).ok()?;
    whole.set_monday_based_week(parts.monday_based_week()).ok()?;
    whole.set_sunday_based_week(parts.sunday_based_week()).ok()?;
    whole.set_weekday(Some(if starts_on_sunday { Weekday::Sunday } else { Weekday::Monday }));
    whole.to_date().ok()
}

/// The start of the month that lies this many after January 1970.
pub fn start_of_month(months: i64) -> Option<f64> {
    let year = i16::try_from(1970 + months.div_euclid(12)).ok()?;
    let date = Date::new(year, months.rem_euclid(12) as i8 + 1, 1).ok()?;
    Some(Moment::new(date.into(), None).seconds)
}

/// The same day and time, this many `months` later, or the last day of a month that is too short. A last
/// day stays one. That also keeps midnight on the first in a zone east of UTC.
pub fn add_months(seconds: f64, months: i64) -> Option<f64> {
    let start = civil(seconds)?;
    let later = start.checked_add(Span::new().try_months(months).ok()?).ok()?;
    let later = if start.day() == start.days_in_month() { later.last_of_month() } else { later };
    Some(Moment::new(later, None).seconds)
}

/// The moment in UTC by a `format`, if that reads back as the same moment.
pub fn spell(seconds: f64, format: &str) -> Option<String> {
    let mut parts = BrokenDownTime::from(civil(seconds)?);
    parts.set_offset(Some(Offset::UTC));
    let text = parts.to_string(format).ok()?;
    (parse(&text, Some(format)) == Some(seconds)).then_some(text)
}

/// In UTC, to the microsecond.
fn civil(seconds: f64) -> Option<DateTime> {
    let fraction = SignedDuration::from_micros((seconds.fract() * 1e6).round() as i64);
    EPOCH.checked_add(SignedDuration::from_secs(seconds as i64).checked_add(fraction)?).ok()
}

/// The moment in a calendar whose months all last a [`MONTH`], and its derivative by the `seconds`.
pub(crate) fn in_equal_months(seconds: f64) -> (f64, f64) {
    // No month starts more than three days from where the mean length puts it.
    let nearest = (seconds / MONTH).round();
    let start = |month: f64| start_of_month(month as i64);
    let month = nearest - f64::from(start(nearest).is_some_and(|start| seconds < start));
    match (start(month), start(month + 1.0)) {
        (Some(start), Some(end)) => {
            ((month + (seconds - start) / (end - start)) * MONTH, MONTH / (end - start))
        }
        _ => (seconds, 1.0),
    }
}

/// ISO 8601 in UTC, to the microsecond; a number if it is beyond the year 9999.
pub fn show(seconds: f64) -> String {
    civil(seconds).map_or_else(|| seconds.to_string(), |time| format!("{time}Z"))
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
            ("2013-01-31T19:30:00[Europe/Oslo]", None),
            ("31/01/2013 19:30+01:00", Some("%d/%m/%Y %H:%M%z")),
            ("31/01/2013 18:30Z", Some("%d/%m/%Y %H:%M%z")),
        ] {
            assert_eq!(parse(text, format), Some(1_359_657_000.0), "{text}");
        }
        assert_eq!(show(1_359_657_000.0), "2013-01-31T18:30:00Z");
    }

    #[test]
    fn the_calendar_runs_from_the_year_1_to_the_end_of_9999() {
        // `date -u -d 0001-01-01 +%s`
        for (iso, other, seconds) in [
            ("0001-01-01", "1.1.0001", -62_135_596_800.0),
            ("9999-12-31", "31.12.9999", 253_402_214_400.0),
        ] {
            assert_eq!([parse(iso, None), parse(other, Some("%d.%m.%Y"))], [Some(seconds); 2]);
            assert_eq!(show(seconds), format!("{iso}T00:00:00Z"));
        }
    }

    #[test]
    fn a_time_that_a_zone_shows_twice_is_no_instant() {
        assert_eq!(parse("2023-10-29T02:30:00[Europe/Oslo]", None), None);
    }

    #[test]
    fn a_step_of_months_keeps_the_end_of_a_month_and_the_start_in_an_eastern_zone() {
        for (from, to) in [
            ("2020-04-30", "2020-05-31"),
            ("2020-03-01T00:00+02:00", "2020-04-01T00:00+02:00"),
            ("2020-01-30", "2020-02-29"),
        ] {
            assert_eq!(add_months(parse(from, None).unwrap(), 1), parse(to, None), "{from}");
        }
    }

    #[test]
    fn weeks_and_the_hour_24_are_dates() {
        // `date -u -d 2024-01-08 +'%s %G-W%V-%u'`
        for (text, format) in [
            ("2024-W02-1", Some("%G-W%V-%u")),
            ("2024-W02", Some("%G-W%V")),
            ("2024-01-07 24:00", None),
            ("7.1.2024 24:00:00", Some("%d.%m.%Y")),
        ] {
            assert_eq!(parse(text, format), Some(1_704_672_000.0), "{text}");
        }
        assert_eq!(parse("2024-01-07 24:00:01", None), None);
        assert_eq!(parse("W02", Some("W%V")), None);
    }

    #[test]
    fn a_recorded_format_tells_the_zone_and_reads_times_with_or_without_one() {
        let format = recorded_format(Some("%d/%m/%Y"), true).unwrap();
        assert!(is_zoned(&format));
        for (text, zone) in
            [("01/01/1970 02:00:00 +01:00", Zone::Offset(3600)), ("01/01/1970 01:00", Zone::Local)]
        {
            assert_eq!(read(text, Some(&format)), Some(Moment { seconds: 3600.0, zone }));
        }
    }

    #[test]
    fn an_offset_counts_wherever_and_however_the_format_has_it() {
        for (text, format) in [
            ("3600 +0200", "%s %z"),
            ("1970-01-01 +0200 03:00", "%Y-%m-%d %z"),
            ("03:00+02:00:00", "%H:%M%::z"),
            ("03:00+0200", "%H:%M%#z"),
        ] {
            assert_eq!(
                read(text, Some(format)),
                Some(Moment { seconds: 3600.0, zone: Zone::Offset(7200) })
            );
            assert_eq!(recorded_format(Some(format), true).as_deref(), Some(format));
        }
    }

    #[test]
    fn a_format_outranks_iso_8601_when_an_offset_follows() {
        for format in ["%Y-%d-%m %H:%M", "%Y-%d-%m"] {
            let recorded = recorded_format(Some(format), true);
            for format in [Some(format), recorded.as_deref()] {
                assert_eq!(parse("1970-02-01 01:00+01:00", format), Some(DAY), "{format:?}");
            }
        }
    }

    #[test]
    fn an_escaped_percent_sign_starts_no_code_for_an_offset() {
        assert_eq!(["%H%%z", "%H%%%z"].map(is_zoned), [false, true]);
        assert_eq!(recorded_format(Some("%H%%z"), false).as_deref(), Some("%H%%z"));
    }

    #[test]
    fn a_second_time_of_day_does_not_replace_the_first() {
        assert_eq!(parse("31/01/2013 09:00 17:00", Some("%d/%m/%Y %H:%M")), None);
    }

    #[test]
    fn numbers_and_short_years_are_no_dates() {
        assert_eq!([parse("20130131", None), parse("1/2/24", Some("%d/%m/%Y"))], [None; 2]);
    }
}
