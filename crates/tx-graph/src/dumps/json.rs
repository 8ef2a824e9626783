//! JSON from bitcoin-etl, BigQuery, Core's `getblock` and Esplora: a record on each line, or
//! whole documents; each a transaction, a block, an RPC reply or a list of them.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use btc_research_table::{Lines, MAX_JSON_BYTES, open_text};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Register, address_of_listing, address_of_script, satoshis_of, seconds_of};
use crate::error::Result;
use crate::transaction::Batch;
use crate::{Chain, Coin, Coverage, Error, Feed, Source, Transaction, TxId};

pub(crate) struct JsonFiles(pub Vec<PathBuf>);

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn text<'a>(field: &'a Option<Text<'_>>) -> Option<&'a str> {
    field.as_ref().map(|text| &*text.0)
}

/// BigQuery writes numbers as strings, and pandas whole ones with `.0`.
fn unquoted(value: &RawValue) -> &str {
    let text = value.get().trim_matches('"');
    text.strip_suffix(".0").unwrap_or(text)
}

fn number<T: std::str::FromStr>(value: Option<&RawValue>, name: &str) -> Result<Option<T>, String> {
    let parse =
        |text: &str| text.parse().map_err(|_| format!("the {name} {text:.60} is not valid"));
    value.map(unquoted).map(parse).transpose()
}

fn unix_time(value: &RawValue) -> Result<u32, String> {
    let text = unquoted(value);
    let in_utc = || format!("{}Z", text.trim_end_matches(" UTC")).parse::<Timestamp>();
    let written = || text.parse().or_else(|_| in_utc()).ok()?.as_second().try_into().ok();
    text.parse()
        .ok()
        .and_then(seconds_of)
        .or_else(written)
        .ok_or_else(|| format!("{text:.60} is not a block time"))
}

/// The fields of all the formats, which do not clash.
#[derive(Deserialize)]
#[serde(expecting = "a transaction or block as an object (`getblock` needs verbosity 3)")]
struct Record<'a> {
    #[serde(borrow)]
    hash: Option<Text<'a>>,
    txid: Option<Text<'a>>,
    block_hash: Option<Text<'a>>,
    #[serde(alias = "block_number")]
    height: Option<&'a RawValue>,
    time: Option<&'a RawValue>,
    #[serde(alias = "blocktime")]
    block_timestamp: Option<&'a RawValue>,
    is_coinbase: Option<&'a RawValue>,
    inputs: Option<Vec<Listed<'a>>>,
    outputs: Option<Vec<Listed<'a>>>,
    vin: Option<Vec<Spend<'a>>>,
    vout: Option<Vec<Scripted<'a>>>,
    status: Option<Status<'a>>,
    tx: Option<Vec<Record<'a>>>,
    confirmations: Option<i64>,
    result: Option<Box<Record<'a>>>,
    /// Only bitcoin-etl's records of blocks have it.
    transaction_count: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Listed<'a> {
    #[serde(borrow)]
    addresses: Option<Vec<Text<'a>>>,
    address: Option<Text<'a>>,
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    script_hex: Option<Text<'a>>,
    value: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Spend<'a> {
    #[serde(borrow)]
    prevout: Option<Scripted<'a>>,
    coinbase: Option<IgnoredAny>,
    #[serde(default)]
    is_coinbase: bool,
}

#[derive(Deserialize)]
struct Scripted<'a> {
    value: f64,
    #[serde(borrow, rename = "scriptPubKey")]
    core: Option<CoreScript<'a>>,
    scriptpubkey: Option<Text<'a>>,
    scriptpubkey_address: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct CoreScript<'a> {
    #[serde(borrow)]
    hex: Text<'a>,
    address: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Status<'a> {
    #[serde(borrow)]
    block_hash: Option<Text<'a>>,
    block_height: Option<u32>,
    block_time: Option<u32>,
}

/// The transactions of some records.
#[derive(Default)]
struct Parsed {
    batch: Batch,
    /// For each transaction, the hash of its block and its line.
    places: Vec<(Option<TxId>, u64)>,
    format: &'static str,
    chain: Chain,
    stale_blocks: u64,
    unconfirmed: u64,
    coins: Vec<Coin>,
}

/// Where a transaction is on the chain.
#[derive(Clone, Copy)]
struct Position {
    block: Option<TxId>,
    height: Option<u32>,
    time: Option<u32>,
}

impl Parsed {
    fn add_listed(&mut self, coin: &Listed<'_>, is_output: bool) -> Result<(), String> {
        let amount: f64 = number(coin.value, "value")?.ok_or(match is_output {
            true => "an output has no value",
            false => {
                "its inputs have no addresses or values, so users cannot be told; run \
                 `bitcoinetl enrich_transactions` on the export first"
            }
        })?;
        // A list of addresses goes with satoshis, and AWS's single address with BTC.
        let (name, per_unit) = match &coin.addresses {
            Some(names) => (names.first().filter(|_| names.len() == 1).map(|name| &*name.0), 1.0),
            None if coin.address.is_some() || amount.fract() != 0.0 => (text(&coin.address), 1e8),
            None => (None, 1.0),
        };
        if per_unit == 1.0 && amount.fract() != 0.0 {
            return Err(format!("the value {amount} is not a whole number of satoshis"));
        }
        // An input's script is its signature, not the script that it spends.
        let script = text(&coin.script_hex).filter(|_| is_output);
        let address = address_of_listing(script, text(&coin.kind), name, &mut self.chain)?;
        self.coins.push(Coin { address, satoshis: satoshis_of(amount, per_unit)? });
        Ok(())
    }

    fn add_scripted(&mut self, coin: &Scripted<'_>) -> Result<(), String> {
        let (script, name, per_unit);
        (self.format, script, name, per_unit) = match (&coin.core, &coin.scriptpubkey) {
            (Some(core), _) => ("Bitcoin Core JSON", &core.hex, &core.address, 1e8),
            (None, Some(script)) => ("Esplora JSON", script, &coin.scriptpubkey_address, 1.0),
            (None, None) => return Err("an output has no script".to_owned()),
        };
        text(name).inspect(|name| self.chain.learn_from(name));
        let (address, satoshis) =
            (address_of_script(&script.0)?, satoshis_of(coin.value, per_unit)?);
        self.coins.push(Coin { address, satoshis });
        Ok(())
    }

    fn add(
        &mut self,
        record: &Record<'_>,
        line: u64,
        within: Option<Position>,
    ) -> Result<(), String> {
        let hash = |text: Option<&str>| text.and_then(|text| text.parse().ok());
        let own = || match &record.status {
            Some(Status { block_hash, block_height, block_time }) => Ok(Position {
                block: hash(text(block_hash)),
                height: *block_height,
                time: *block_time,
            }),
            None => Ok::<_, String>(Position {
                block: hash(text(if record.tx.is_some() {
                    &record.hash
                } else {
                    &record.block_hash
                })),
                height: number(record.height, "height")?,
                time: record.block_timestamp.or(record.time).map(unix_time).transpose()?,
            }),
        };
        let position = within.map_or_else(own, Ok)?;
        self.coins.clear();
        let inputs = match record {
            Record { result: Some(reply), .. } => return self.add(reply, line, None),
            Record { tx: Some(_), confirmations: Some(..0), .. } => {
                self.stale_blocks += 1;
                return Ok(());
            }
            Record { tx: Some(all), .. } => {
                return all.iter().try_for_each(|record| self.add(record, line, Some(position)));
            }
            Record { inputs, outputs: Some(outputs), is_coinbase, .. } => {
                self.format = "bitcoin-etl JSON";
                if is_coinbase.is_none_or(|flag| unquoted(flag) != "true") {
                    let inputs = inputs.as_ref().ok_or("the transaction has no `inputs`")?;
                    inputs.iter().try_for_each(|coin| self.add_listed(coin, false))?;
                }
                let inputs = self.coins.len();
                outputs.iter().try_for_each(|coin| self.add_listed(coin, true))?;
                inputs
            }
            Record { vin: Some(spends), vout: Some(outputs), .. } => {
                for spend in
                    spends.iter().filter(|spend| spend.coinbase.is_none() && !spend.is_coinbase)
                {
                    self.add_scripted(spend.prevout.as_ref().ok_or(
                        "its inputs have no `prevout`, so users cannot be told; call `getblock` \
                         with verbosity 3",
                    )?)?;
                }
                let inputs = self.coins.len();
                outputs.iter().try_for_each(|coin| self.add_scripted(coin))?;
                inputs
            }
            Record { transaction_count: Some(_), .. } => return Ok(()),
            _ => {
                return Err(
                    "this is no transaction or block of bitcoin-etl, Core or Esplora".to_owned()
                );
            }
        };
        let Some(time) = position.time else {
            self.unconfirmed += 1;
            return record
                .status
                .as_ref()
                .map(|_| ())
                .ok_or("the transaction has no block time".to_owned());
        };
        let id = text(&record.txid).or(text(&record.hash)).ok_or("the transaction has no hash")?;
        let id = id.parse().map_err(|error: Error| error.to_string())?;
        let (inputs, outputs) = self.coins.split_at(inputs);
        self.batch.push(Transaction { id, height: position.height, time, inputs, outputs });
        self.places.push((position.block, line));
        Ok(())
    }

    /// Parses the JSON values of `text`, which starts on line `first_line` of `path`.
    fn of(text: &str, path: &Path, first_line: u64) -> Result<Self> {
        let mut parsed = Self::default();
        let (mut rest, mut line) = (text, first_line);
        loop {
            let value = rest.trim_start();
            line += lines_in(&rest[..rest.len() - value.len()]);
            if value.is_empty() {
                return Ok(parsed);
            }
            let records = match value.starts_with('[') {
                true => first_value::<Vec<Record<'_>>>(value),
                false => first_value(value).map(|(record, len)| (vec![record], len)),
            };
            let (records, len) = records.map_err(|cause| {
                let message = cause.to_string();
                let message = message.rsplit_once(" at line").map_or(&*message, |(start, _)| start);
                let own = line + cause.line().saturating_sub(1) as u64;
                Error::line(path, own, format!("column {}: {message:.300}", cause.column()))
            })?;
            for record in &records {
                parsed.add(record, line, None).map_err(|cause| Error::line(path, line, cause))?;
            }
            line += lines_in(&value[..len]);
            rest = &value[len..];
        }
    }
}

fn lines_in(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

/// The value that opens `text`, which is not blank, and its length.
fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(text))?;
    Ok((value, values.byte_offset()))
}

/// Text that holds whole JSON values, and the line on which it starts.
struct Piece<'a> {
    path: &'a Path,
    line: u64,
    text: String,
}

/// Cuts a file of JSON lines into pieces; any other file is one piece.
fn split<'a>(path: &'a Path, each: &mut dyn FnMut(Piece<'a>) -> Result<()>) -> Result<()> {
    const PIECE_BYTES: usize = 1 << 19;
    let mut lines = Lines::open(path)?;
    let mut piece = Piece { path, line: 1, text: String::new() };
    while let Some(line) = lines.next_line()? {
        if piece.line == 1
            && piece.text.is_empty()
            && serde_json::from_str::<IgnoredAny>(line).is_err()
        {
            let mut whole = open_text(path)?.take(MAX_JSON_BYTES);
            whole.read_to_string(&mut piece.text).map_err(Error::io(path))?;
            if whole.limit() == 0 {
                let limit = MAX_JSON_BYTES >> 20;
                let cause = format!("it is past the limit of {limit} MiB; write one record a line");
                return Err(Error::file(path, cause));
            }
            break;
        }
        piece.text.extend([line, "\n"]);
        if piece.text.len() > PIECE_BYTES {
            each(std::mem::replace(
                &mut piece,
                Piece { path, line: lines.number() + 1, text: String::new() },
            ))?;
        }
    }
    each(piece)
}

impl Source for JsonFiles {
    fn read(&mut self, feed: &mut Feed<'_>) -> Result<Coverage> {
        const WAVE_BYTES: usize = 8 << 20;
        let (mut register, mut format, mut done) = (Register::default(), "JSON", 0);
        let mut hand_over = |wave: &mut Vec<Piece<'_>>, is_large: bool| {
            let parse = |piece: &Piece<'_>| Parsed::of(&piece.text, piece.path, piece.line);
            let parsed: Vec<_> = match is_large {
                true => wave.par_iter().map(parse).collect(),
                false => wave.iter().map(parse).collect(),
            };
            for (piece, parsed) in wave.drain(..).zip(parsed) {
                let parsed = parsed?;
                for (transaction, &(block, line)) in parsed.batch.iter().zip(&parsed.places) {
                    let checked = register.check_block(transaction.height, block);
                    checked.map_err(|cause| Error::line(piece.path, line, cause))?;
                    register.push(transaction, feed)?;
                    format = parsed.format;
                }
                let coverage = &mut register.coverage;
                coverage.chain = coverage.chain.max(parsed.chain);
                coverage.stale_blocks += parsed.stale_blocks;
                coverage.skipped_transactions += parsed.unconfirmed;
                done += piece.text.len() as u64;
            }
            feed.report(done, None)
        };
        let (mut wave, mut bytes) = (Vec::new(), 0);
        for path in &self.0 {
            split(path, &mut |piece| {
                bytes += piece.text.len();
                wave.push(piece);
                if bytes > WAVE_BYTES {
                    bytes = 0;
                    hand_over(&mut wave, true)?;
                }
                Ok(())
            })?;
        }
        hand_over(&mut wave, false)?;
        Ok(register.finish(format))
    }
}
