//! The dumps of Kondor et al. Their tables hold nothing but numbers, so a file's name says which
//! table it is, and its width which year's layout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use btc_research_table::{Field, Reader, Row, Schema};
use jiff::civil::Date;

use crate::calendar::date_of_time;
use crate::error::Result;
use crate::formats::entries;
use crate::{Address, Coin, Coverage, Error, Feed, Source, Speller, Transaction, TxId};

const TX: Field = Field::number("tx", &[&["txid"]]);
const COINS: Schema = Schema {
    fields: &[
        TX,
        Field::number("address", &[&["addrid"]]),
        Field::number("value", &[&["value", "sum", "amount"]]),
        Field::number("index", &[&["inputseq", "outputseq"]]).optional(),
    ],
    headerless: &[
        &["tx", "address", "value"],
        &["tx", "index", "address", "value"],
        &["tx", "index", "", "", "address", "value"],
        &["tx", "index", "", "", "", "address", "value"],
    ],
};
const BLOCK: Field = Field::number("block", &[&["blockid"]]);
const TIME: Field = Field::number("time", &[&["time", "unixtime", "btime", "blocktimestamp"]]);
const TRANSACTIONS: Schema = Schema {
    fields: &[
        TX,
        BLOCK,
        Field::number("inputs", &[&["ninputs"]]),
        Field::number("outputs", &[&["noutputs"]]),
    ],
    headerless: &[&["tx", "block", "inputs", "outputs"]],
};
const TIMES: Schema = Schema { fields: &[TX, TIME], headerless: &[&["tx", "time"]] };
const BLOCKS: Schema = Schema {
    fields: &[BLOCK, TIME, Field::number("transactions", &[&["ntxs", "txs"]])],
    headerless: &[&["block", "", "time", "transactions"]],
};
const NAMES: Schema = Schema {
    fields: &[
        Field::number("id", &[&["addrid", "txid"]]),
        Field::text("name", &[&["address", "addr", "hash"]]),
    ],
    headerless: &[&["id", "name"]],
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    Inputs,
    Outputs,
    Transactions,
    Blocks,
    Times,
    Hashes,
    Addresses,
}

/// The prefix and table of a name such as `bitcoin_2018_txin.dat.xz`.
fn table_of(path: &Path) -> Option<(String, Table)> {
    let stem = path.file_name()?.to_str()?.split('.').next()?.to_lowercase();
    let (prefix, name) = stem.split_at(stem.rfind(['_', '-']).map_or(0, |at| at + 1));
    let table = match name {
        "txin" => Table::Inputs,
        "txout" => Table::Outputs,
        "tx" => Table::Transactions,
        "bh" | "blockhash" => Table::Blocks,
        "txtime" => Table::Times,
        "txh" | "txhash" => Table::Hashes,
        "addresses" => Table::Addresses,
        _ => return None,
    };
    Some((prefix.to_owned(), table))
}

pub(crate) struct Kondor {
    files: BTreeMap<Table, PathBuf>,
    /// The time and number of transactions at each height, if the dump has blocks.
    blocks: Option<BTreeMap<u32, (u32, u64)>>,
}

fn small(row: Row<'_>, field: usize) -> Result<u32> {
    Ok(row
        .count(field)?
        .try_into()
        .map_err(|_| row.error(format!("{} is too large", row.cell(field))))?)
}

/// A table in order of txID, read in step with the list of transactions.
struct Cursor<T> {
    reader: Option<Reader>,
    parse: fn(Row<'_>) -> Result<T>,
    /// The txID, line and content of the row that was read ahead.
    next: Option<(u64, u64, T)>,
}

impl<T> Cursor<T> {
    fn open(
        path: Option<&PathBuf>,
        schema: &Schema,
        parse: fn(Row<'_>) -> Result<T>,
    ) -> Result<Self> {
        // A dump of coinbases alone has no inputs at all.
        let path = path.filter(|path| path.metadata().map_or(true, |file| file.len() > 0));
        let reader = path.map(|path| Reader::open(path, schema)).transpose()?;
        let mut cursor = Self { reader, parse, next: None };
        cursor.advance()?;
        Ok(cursor)
    }

    fn advance(&mut self) -> Result<Option<(u64, u64, T)>> {
        let row = self.reader.as_mut().map(Reader::next_row).transpose()?.flatten();
        let next = row
            .map(|row| Ok::<_, Error>((row.count(0)?, row.line(), (self.parse)(row)?)))
            .transpose()?;
        Ok(std::mem::replace(&mut self.next, next))
    }

    fn take(&mut self, id: u64, items: &mut Vec<T>) -> Result<()> {
        items.clear();
        while self.next.as_ref().is_some_and(|next| next.0 == id) {
            items.extend(self.advance()?.map(|(.., item)| item));
        }
        self.check_none_before(id)
    }

    fn check_none_before(&self, id: u64) -> Result<()> {
        match self.reader.as_ref().zip(self.next.as_ref()) {
            Some((reader, &(own, line, _))) if own < id => {
                let cause = format!(
                    "transaction {own} is out of order, or not in the list of transactions; every \
                     table must be whole and sorted by txID (sort -s -n -k1,1)"
                );
                Err(Error::line(reader.path(), line, cause))
            }
            _ => Ok(()),
        }
    }
}

fn coin(row: Row<'_>) -> Result<Coin> {
    // -1 stands for every script that could not be decoded, so it is no address.
    let number = (row.cell(1) != "-1").then(|| row.count(1)).transpose()?;
    Ok(Coin { address: number.map(Address::numbered), satoshis: row.count(2)? })
}

impl Kondor {
    /// The dump that has a table of inputs or outputs among `paths`. Its other tables may be
    /// among them too, or beside that one.
    pub fn among(paths: &[PathBuf]) -> Result<Option<Self>> {
        let named = |path: &PathBuf| Some((table_of(path)?, path.clone()));
        let mut coins =
            paths.iter().filter_map(named).filter(|((_, table), _)| *table <= Table::Outputs);
        let Some(((prefix, _), first)) = coins.next() else { return Ok(None) };
        if let Some((_, other)) =
            coins.find(|((own, _), path)| *own != prefix || path.parent() != first.parent())
        {
            return Err(Error::file(
                &other,
                format!("this is another dump than {}; give one", first.display()),
            ));
        }
        first.metadata().map_err(Error::io(&first))?;
        let beside = entries(first.parent().unwrap_or(&first))?;
        let tables =
            beside.iter().chain(paths).filter_map(named).filter(|((own, _), _)| *own == prefix);
        let files: BTreeMap<_, _> = tables.map(|((_, table), path)| (table, path)).collect();
        let has = |table| files.contains_key(&table);
        let has_blocks = has(Table::Transactions) && has(Table::Blocks);
        if !(has(Table::Inputs) && has(Table::Outputs) && (has_blocks || has(Table::Times))) {
            let cause = "a dump of Kondor's needs txin and txout, with tx and bh or with txtime";
            return Err(Error::file(&first, cause));
        }
        let blocks = has_blocks.then(|| {
            let (mut reader, mut blocks) =
                (Reader::open(&files[&Table::Blocks], &BLOCKS)?, BTreeMap::new());
            while let Some(row) = reader.next_row()? {
                blocks.insert(small(row, 0)?, (small(row, 1)?, row.count(2)?));
            }
            Ok::<_, Error>(blocks)
        });
        Ok(Some(Self { blocks: blocks.transpose()?, files }))
    }
}

impl Source for Kondor {
    fn read(&mut self, feed: &mut Feed<'_>) -> Result<Coverage> {
        let file = |table| self.files.get(&table);
        let mut spent = Cursor::open(file(Table::Inputs), &COINS, coin)?;
        let mut made = Cursor::open(file(Table::Outputs), &COINS, coin)?;
        let mut hashes = Cursor::open(file(Table::Hashes), &NAMES, |row| {
            Ok(row.cell(1).parse::<TxId>().map_err(|cause| row.error(cause))?)
        })?;
        let is_indexed = made.reader.as_ref().is_some_and(|reader| reader.has(3));
        let mut list = match self.blocks {
            Some(_) => Reader::open(&self.files[&Table::Transactions], &TRANSACTIONS)?,
            None => Reader::open(&self.files[&Table::Times], &TIMES)?,
        };
        let blocks = || {
            self.blocks
                .iter()
                .flatten()
                .filter(|&(&height, &(time, _))| feed.wants(Some(height), time))
        };
        let heights: Vec<u32> = blocks().map(|(&height, _)| height).collect();
        let total: u64 = blocks().fold(0, |total, (_, &(_, count))| total.saturating_add(count));
        let (mut inputs, mut outputs, mut hash) = (Vec::new(), Vec::new(), Vec::new());
        let (mut done, mut previous) = (0, None);
        let reached_the_end = loop {
            let Some(row) = list.next_row()? else { break true };
            let number = row.count(0)?;
            if previous.replace(number) >= Some(number) {
                return Err(row.error("the table must be sorted by txID (sort -n)").into());
            }
            let (height, time) = match &self.blocks {
                Some(blocks) => {
                    let height = small(row, 1)?;
                    let absent =
                        || row.error(format!("block {height} is not in the table of blocks"));
                    (Some(height), blocks.get(&height).ok_or_else(absent)?.0)
                }
                None => (None, small(row, 1)?),
            };
            // Block times run backwards by hours at most.
            if height > heights.last().copied()
                || !feed.wants(None, time.saturating_sub(86_400)) && height.is_none()
            {
                break false;
            }
            spent.take(number, &mut inputs)?;
            made.take(number, &mut outputs)?;
            hashes.take(number, &mut hash)?;
            let found = (inputs.len() as u64, outputs.len() as u64);
            if is_indexed && height.is_some() && found != (row.count(2)?, row.count(3)?) {
                let cause = format!(
                    "txin and txout hold {} and {} rows of transaction {number} here; one of them \
                     is cut off, or not sorted by txID",
                    found.0, found.1
                );
                return Err(row.error(cause).into());
            }
            let id = hash.first().copied().unwrap_or(TxId::Number(number));
            feed.push(Transaction { id, height, time, inputs: &inputs, outputs: &outputs })?;
            if done % 65_536 == 0 {
                feed.report(done, self.blocks.as_ref().map(|_| total))?;
            }
            done += u64::from(feed.wants(height, time));
        };
        if reached_the_end {
            spent.check_none_before(u64::MAX)?;
            made.check_none_before(u64::MAX)?;
            if is_indexed && done < total {
                let cause =
                    format!("it ends after {done} transactions, and the blocks hold {total}");
                return Err(Error::file(list.path(), cause));
            }
        }
        Ok(Coverage {
            blocks: heights.len() as u64,
            gaps: heights.windows(2).filter(|pair| pair[1] - pair[0] > 1).count() as u64,
            ..Coverage::new(if is_indexed {
                "Kondor's dump of 2018 or 2020"
            } else {
                "Kondor's dump of 2014"
            })
        })
    }

    fn dates(&self) -> Option<(Date, Date)> {
        let dates = self.blocks.as_ref()?.values().map(|&(time, _)| time);
        Some((date_of_time(dates.clone().min()?.into()), date_of_time(dates.max()?.into())))
    }

    fn spell(&mut self, each: &mut Speller<'_>) -> Result<()> {
        let Some(path) = self.files.get(&Table::Addresses) else { return Ok(()) };
        let mut reader = Reader::open(path, &NAMES)?;
        while let Some(row) = reader.next_row()? {
            each(row.count(0)?, row.cell(1))?;
        }
        Ok(())
    }
}
