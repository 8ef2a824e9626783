//! The `debug.log` of a stock Bitcoin Core node. Prefixes and spacing differ
//! between releases, so lines are recognised by their phrases.

use std::path::Path;

use btc_research_table::Lines;
use foldhash::HashMap;
use jiff::Timestamp;

use super::{Observations, ObservationsBuilder};
use crate::Error;

/// Below this share of announcements, the monitor was probably relaying.
const USUAL_COVERAGE: f64 = 0.6;

/// Whether the file starts with a log's lines: a time, and then words.
pub(super) fn is_log(path: &Path) -> Result<bool, Error> {
    // A pipe can be read only once, and is taken to be a table.
    if !path.is_file() {
        return Ok(false);
    }
    let mut lines = Lines::open(path)?;
    let mut stamped = 0;
    for _ in 0..50 {
        let Some(line) = lines.next_line()? else { break };
        if time_of(line).is_none() {
            continue;
        }
        if ["Bitcoin Core version", " peer=", "[net"].iter().any(|phrase| line.contains(phrase)) {
            return Ok(true);
        }
        stamped += usize::from(
            line.split(' ').filter(|word| word.starts_with(char::is_alphabetic)).count() > 3,
        );
    }
    Ok(stamped > 0)
}

/// Microseconds since 1970. Releases before 0.17 wrote a space for the `T`, and no zone.
fn time_of(line: &str) -> Option<i64> {
    let line = line.trim_start();
    let length = 11 + line.get(11..)?.find(char::is_whitespace)?;
    let time: jiff::civil::DateTime = line[..length].trim_end_matches('Z').parse().ok()?;
    jiff::tz::Offset::UTC.to_timestamp(time).ok().map(Timestamp::as_microsecond)
}

fn peer_id(text: &str) -> Option<u64> {
    let digits = text.rsplit_once("peer=")?.1;
    digits[..digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len())].parse().ok()
}

#[derive(Default)]
struct Connection {
    address: Option<String>,
    /// When its last `inv` message came.
    message_time: Option<i64>,
}

#[derive(Default)]
struct Log {
    builder: ObservationsBuilder,
    connections: HashMap<u64, Connection>,
    restarts: usize,
    /// Announcements by `tx` and by `wtx`, and which kinds named each transaction.
    by_kind: [u64; 2],
    kinds: Vec<[bool; 2]>,
    has_fractions: bool,
    has_unnamed: bool,
}

pub(super) fn read(path: &Path) -> Result<Observations, Error> {
    let (mut lines, mut log) = (Lines::open(path)?, Log::default());
    while let Some(line) = lines.next_line()? {
        if let Err(cause) = log.take(line) {
            return Err(lines.error(cause).into());
        }
    }
    Ok(log.finish())
}

impl Log {
    fn take(&mut self, line: &str) -> Result<(), String> {
        const NO_TIME: &str =
            "the line does not start with a time; run the node with -logtimestamps -logtimemicros";
        // Past the time and the bracketed prefixes. A phrase further on could be a peer's own words.
        let mut message = line
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit() || "-:.TZ ".contains(c));
        while let Some((_, rest)) = message.strip_prefix('[').and_then(|rest| rest.split_once("] "))
        {
            message = rest;
        }
        if let Some(entry) = message.strip_prefix("got inv: ") {
            let mut words = entry.split_ascii_whitespace();
            let kind = match words.next() {
                Some("tx" | "witness-tx") => 0,
                Some("wtx") => 1,
                _ => return Ok(()),
            };
            let (Some(hash), Some(id)) = (words.next(), peer_id(entry)) else {
                return Err("the announcement is cut short; if the node is still writing, drop the last line".into());
            };
            let connection = self.connections.entry(id).or_default();
            let time = connection.message_time.or_else(|| time_of(line)).ok_or(NO_TIME)?;
            let peer = connection.address.get_or_insert_with(|| {
                self.has_unnamed = true;
                if self.restarts <= 1 {
                    format!("peer={id}")
                } else {
                    format!("peer={id} of start {}", self.restarts)
                }
            });
            let transaction =
                self.builder.add_micros(hash, peer, time).map_err(|cause| cause.to_string())?;
            self.kinds.resize(self.kinds.len().max(transaction + 1), [false; 2]);
            self.kinds[transaction][kind] = true;
            self.by_kind[kind] += 1;
            self.has_fractions |= time % 1_000_000 != 0;
        } else if message.starts_with("received: inv ") {
            if let Some(id) = peer_id(message) {
                self.connections.entry(id).or_default().message_time =
                    Some(time_of(line).ok_or(NO_TIME)?);
            }
        } else if let Some(rest) = message.strip_prefix("Added connection to ") {
            self.name(peer_id(rest), rest);
        } else if message.starts_with("Bitcoin Core version")
            || message.starts_with("Bitcoin version")
        {
            self.connections.clear();
            self.restarts += 1;
        } else if let Some(rest) = message.rsplit_once("peeraddr=") {
            self.name(peer_id(rest.0), rest.1);
        }
        Ok(())
    }

    /// `text` starts with the address.
    fn name(&mut self, id: Option<u64>, text: &str) {
        if let (Some(id), Some(address)) =
            (id, text.split([' ', ',']).next().filter(|word| word.contains(':')))
        {
            self.connections.entry(id).or_default().address.get_or_insert_with(|| address.into());
        }
    }

    fn finish(mut self) -> Observations {
        // The two hashes of one transaction cannot be matched, and would count as two.
        let usual = usize::from(self.by_kind[1] >= self.by_kind[0]);
        (0..self.kinds.len())
            .filter(|&at| !self.kinds[at][usual])
            .for_each(|at| self.builder.forget(at));
        let mut observations = self.builder.build();
        let coverage = observations.coverage();
        let sparse = format!(
            "peers announced only {:.0}% of the transactions. A node is not told what it has announced itself; \
             run the monitor with -dustrelayfee=1000, so that it relays nothing",
            100.0 * coverage
        );
        let warnings = [
            (coverage < USUAL_COVERAGE, sparse.as_str()),
            (
                !self.has_fractions,
                "times are whole seconds, too coarse to tell messages apart; run with -logtimemicros",
            ),
            (
                self.has_unnamed,
                "some peers have no address in the log, so their reconnections count as new peers; run with -logips and keep the log's start",
            ),
        ];
        observations.warnings = warnings.iter().filter(|it| it.0).map(|it| it.1.into()).collect();
        observations
    }
}
