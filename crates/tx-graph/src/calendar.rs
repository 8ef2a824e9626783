//! UTC dates as days since 1970-01-01, which is how rows store them.

use jiff::SignedDuration;
use jiff::civil::{Date, date};

pub(crate) const SECONDS_PER_DAY: i64 = 86_400;
const EPOCH: Date = date(1970, 1, 1);

pub(crate) fn day_of_time(unix_seconds: i64) -> i32 {
    unix_seconds.div_euclid(SECONDS_PER_DAY) as i32
}

pub(crate) fn day_of_date(date: Date) -> i32 {
    day_of_time(date.duration_since(EPOCH).as_secs())
}

pub(crate) fn date_of_day(day: i32) -> Date {
    EPOCH.saturating_add(SignedDuration::from_hours(24 * i64::from(day)))
}

pub(crate) fn date_of_time(unix_seconds: i64) -> Date {
    date_of_day(day_of_time(unix_seconds))
}

/// The days from `from` to `to`, where an absent end is open.
pub(crate) fn days_between(from: Option<Date>, to: Option<Date>) -> std::ops::RangeInclusive<i32> {
    from.map_or(i32::MIN, day_of_date)..=to.map_or(i32::MAX, day_of_date)
}

pub(crate) fn check_order(from: Option<Date>, to: Option<Date>) -> Result<(), crate::Error> {
    match from.zip(to).filter(|(from, to)| from > to) {
        Some((from, to)) => {
            Err(crate::Error::Parameter(format!("the range starts on {from}, after its end, {to}")))
        }
        None => Ok(()),
    }
}
