//! Blockchair's daily tables of inputs and outputs.

use std::path::{Path, PathBuf};

use btc_research_table::{Field, Reader, Row, Schema, open_text};
use foldhash::HashMap;

use super::{Register, address_of_listing};
use crate::error::Result;
use crate::formats::top_of;
use crate::{Chain, Coin, Coverage, Error, Feed, Source, Transaction, TxId};

const HEIGHT: usize = 0;
const TRANSACTION: usize = 1;
const INDEX: usize = 2;
const TIME: usize = 3;
const VALUE: usize = 4;
const RECIPIENT: usize = 5;
const SCRIPT: usize = 6;
const FROM_COINBASE: usize = 7;

macro_rules! schema {
    ($prefix:literal) => {
        Schema {
            fields: &[
                Field::number("block", &[&[concat!($prefix, "blockid")]]),
                Field::text("transaction", &[&[concat!($prefix, "transactionhash")]]),
                Field::number("index", &[&[concat!($prefix, "index")]]),
                Field::time("time", &[&[concat!($prefix, "time")]]),
                Field::number("value", &[&["value"]]),
                Field::text("recipient", &[&["recipient"]]),
                Field::text("script", &[&["scripthex"]]).optional(),
                Field::text("is_from_coinbase", &[&["isfromcoinbase"]]),
            ],
            headerless: &[],
        }
    };
}

const OUTPUTS: Schema = schema!("");
/// An input's row describes the old output, and then the transaction that spends it.
const INPUTS: Schema = schema!("spending");

/// Files of inputs and of outputs, each in order of the height on its first row.
pub(crate) struct Blockchair {
    inputs: Vec<(u32, PathBuf)>,
    outputs: Vec<(u32, PathBuf)>,
}

/// One side of a transaction.
struct Side {
    height: u32,
    time: u32,
    is_coinbase: bool,
    coins: Vec<(u64, Coin)>,
    file: usize,
    line: u64,
}

fn height_of(row: Row<'_>) -> Result<u32> {
    Ok(row.count(HEIGHT)?.try_into().map_err(|_| row.error("the block is not a height"))?)
}

fn load(
    path: &Path,
    file: usize,
    schema: &Schema,
    sides: &mut HashMap<TxId, Side>,
    chain: &mut Chain,
) -> Result<()> {
    let mut reader = Reader::open(path, schema)?;
    while let Some(row) = reader.next_row()? {
        // Blockchair's names for scripts without an address are a letter, a hyphen and a hash.
        let name = Some(row.cell(RECIPIENT)).filter(|name| !name.contains('-'));
        let address = address_of_listing(Some(row.cell(SCRIPT)), None, name, chain);
        let coin = Coin {
            address: address.map_err(|cause| row.error(cause))?,
            satoshis: row.count(VALUE)?,
        };
        let id = row.text(TRANSACTION)?.parse().map_err(|cause: Error| row.error(cause))?;
        let side = Side {
            height: height_of(row)?,
            time: row
                .time(TIME)?
                .as_second()
                .try_into()
                .map_err(|_| row.error("this is no block time"))?,
            is_coinbase: row.cell(FROM_COINBASE) == "1"
                || row.cell(FROM_COINBASE).eq_ignore_ascii_case("true"),
            coins: Vec::new(),
            file,
            line: row.line(),
        };
        sides.entry(id).or_insert(side).coins.push((row.count(INDEX)?, coin));
    }
    Ok(())
}

impl Side {
    /// Its coins in order; `None` if an index is missing.
    fn into_coins(mut self) -> Option<Vec<Coin>> {
        self.coins.sort_unstable_by_key(|&(index, _)| index);
        self.coins.dedup();
        self.coins
            .iter()
            .zip(0..)
            .map(|(&(index, coin), due)| (index == due).then_some(coin))
            .collect()
    }
}

fn has_heading(top: &str, heading: &str) -> bool {
    top.to_lowercase().replace(['_', ' '], "").contains(heading)
}

impl Blockchair {
    /// Whether a file that starts with `top` is one of Blockchair's tables.
    pub fn is_table(top: &str) -> bool {
        ["isfromcoinbase", "haswitness", "mediantime"]
            .iter()
            .any(|heading| has_heading(top, heading))
    }

    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut dump = Self { inputs: Vec::new(), outputs: Vec::new() };
        for path in paths {
            let top = String::from_utf8_lossy(&top_of(open_text(path)?)).into_owned();
            let (schema, files) =
                match ["isfromcoinbase", "spending"].map(|heading| has_heading(&top, heading)) {
                    [true, true] => (INPUTS, &mut dump.inputs),
                    [true, false] => (OUTPUTS, &mut dump.outputs),
                    // The tables of blocks and transactions hold no address.
                    [false, _] => continue,
                };
            if let Some(row) = Reader::open(path, &schema)?.next_row()? {
                files.push((height_of(row)?, path.clone()));
            }
        }
        if dump.outputs.is_empty() {
            return Err(Error::file(
                &paths[0],
                "give Blockchair's inputs and outputs files of each day",
            ));
        }
        dump.inputs.sort();
        dump.outputs.sort();
        Ok(dump)
    }
}

impl Source for Blockchair {
    fn read(&mut self, feed: &mut Feed<'_>) -> Result<Coverage> {
        let mut register = Register::default();
        let mut inputs = HashMap::default();
        let mut unread = self.inputs.iter().enumerate().peekable();
        for (done, (_, path)) in self.outputs.iter().enumerate() {
            feed.report(done as u64, Some(self.outputs.len() as u64))?;
            let chain = &mut register.coverage.chain;
            let mut outputs = HashMap::default();
            load(path, done, &OUTPUTS, &mut outputs, chain)?;
            let mut outputs = Vec::from_iter(outputs);
            outputs.sort_unstable_by_key(|(_, side)| (side.height, side.line));
            let is_last = done + 1 == self.outputs.len();
            let top = outputs.last().map_or(0, |(_, side)| side.height);
            while let Some((file, (_, path))) =
                unread.next_if(|(_, (first, _))| is_last || *first <= top)
            {
                load(path, file, &INPUTS, &mut inputs, chain)?;
            }
            for (id, side) in outputs {
                let Side { height, time, line, is_coinbase, .. } = side;
                let spent = inputs.remove(&id);
                if !feed.wants(Some(height), time) {
                    continue;
                }
                let missing = |what| {
                    Error::line(path, line, format!("{what} of transaction {id} are missing"))
                };
                let inputs = match spent {
                    Some(spent) => spent.into_coins().ok_or_else(|| missing("some inputs"))?,
                    None if is_coinbase => Vec::new(),
                    None => {
                        return Err(missing("give the inputs file of this day too: the inputs"));
                    }
                };
                let outputs = &side.into_coins().ok_or_else(|| missing("some outputs"))?;
                register.push(
                    Transaction { id, height: Some(height), time, inputs: &inputs, outputs },
                    feed,
                )?;
            }
        }
        let left = inputs.iter().filter(|(_, side)| feed.wants(Some(side.height), side.time));
        if let Some((id, side)) = left.min_by_key(|(_, side)| (side.file, side.line)) {
            let cause = format!(
                "give the outputs file of this day too: the outputs of transaction {id} are missing"
            );
            return Err(Error::line(&self.inputs[side.file].1, side.line, cause));
        }
        Ok(register.finish("Blockchair TSV"))
    }
}
