//! The `transactions` table of the AWS Public Blockchain data set, in Parquet.

use std::fs::File;
use std::path::{Path, PathBuf};

use parquet::basic::Type;
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type, Int96Type,
};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};

use super::{Register, address_of_listing, satoshis_of, seconds_of};
use crate::error::Result;
use crate::transaction::Batch;
use crate::{Chain, Coin, Coverage, Error, Feed, Source, Transaction, TxId};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

struct AwsFiles(Vec<PathBuf>);

pub(crate) fn open(paths: Vec<PathBuf>) -> Result<Box<dyn Source + Send>> {
    Ok(Box::new(AwsFiles(paths)))
}

fn reader_of(path: &Path) -> Result<SerializedFileReader<File>> {
    let file = File::open(path).map_err(Error::io(path))?;
    SerializedFileReader::new(file).map_err(|cause| Error::file(path, cause))
}

pub(crate) fn is_aws_parquet(path: &Path) -> Result<bool> {
    let reader = reader_of(path)?;
    Ok(reader
        .metadata()
        .file_metadata()
        .schema()
        .get_fields()
        .iter()
        .any(|field| field.name() == "outputs"))
}

/// A column's values, and where each row's start among them.
struct Values<T> {
    values: Vec<Option<T>>,
    starts: Vec<usize>,
}

impl<T> Values<T> {
    fn row(&self, row: usize) -> &[Option<T>] {
        self.starts.get(row..row + 2).map_or(&[], |ends| &self.values[ends[0]..ends[1]])
    }

    fn get(&self, row: usize, item: usize) -> Option<&T> {
        self.row(row).get(item)?.as_ref()
    }

    fn map<U>(self, convert: impl Fn(T) -> U) -> Values<U> {
        Values {
            values: self.values.into_iter().map(|value| value.map(&convert)).collect(),
            starts: self.starts,
        }
    }
}

impl Values<ByteArray> {
    fn text(&self, row: usize, item: usize) -> Option<&str> {
        self.get(row, item)?.as_utf8().ok()
    }
}

struct Group<'a>(&'a dyn RowGroupReader);

impl Group<'_> {
    /// Writers name the levels between a list and its fields differently, so only the ends count.
    fn find(&self, top: &str, leaf: &str) -> Option<(usize, Type)> {
        let columns = self.0.metadata().schema_descr().columns();
        let at = columns
            .iter()
            .position(|column| column.path().parts()[0] == top && column.name() == leaf)?;
        Some((at, columns[at].physical_type()))
    }

    /// A column that is absent has no value in any row.
    fn read<T: DataType>(&self, top: &str, leaf: &str) -> Fallible<Values<T::T>> {
        let mut column = Values { values: Vec::new(), starts: Vec::new() };
        let Some((at, found)) = self.find(top, leaf) else { return Ok(column) };
        if found != T::get_physical_type() {
            return Err(format!(
                "the column {top}.{leaf} is {found}, not {}",
                T::get_physical_type()
            )
            .into());
        }
        let description = self.0.metadata().schema_descr().column(at);
        let (present, listed) =
            (description.max_def_level(), description.repeated_ancestor_def_level());
        let (mut depths, mut repeats, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut reader = get_typed_column_reader::<T>(self.0.get_column_reader(at)?);
        while reader.read_records(4096, Some(&mut depths), Some(&mut repeats), &mut values)?.0 > 0 {
        }
        depths.resize(depths.len().max(values.len()), present);
        let mut values = values.into_iter();
        for (index, depth) in depths.into_iter().enumerate() {
            if repeats.get(index).is_none_or(|&repeat| repeat == 0) {
                column.starts.push(column.values.len());
            }
            if depth >= listed {
                column.values.push(if depth == present { values.next() } else { None });
            }
        }
        column.starts.push(column.values.len());
        Ok(column)
    }

    fn integers(&self, name: &str) -> Fallible<Values<i64>> {
        Ok(match self.find(name, name) {
            Some((_, Type::INT32)) => self.read::<Int32Type>(name, name)?.map(i64::from),
            Some((_, Type::INT96)) => {
                self.read::<Int96Type>(name, name)?.map(|time| time.to_seconds())
            }
            _ => self.read::<Int64Type>(name, name)?,
        })
    }
}

/// The columns of the inputs or the outputs.
struct Side {
    amounts: Values<f64>,
    names: Values<ByteArray>,
    kinds: Values<ByteArray>,
    scripts: Option<Values<ByteArray>>,
}

impl Side {
    fn read(group: &Group<'_>, top: &str) -> Fallible<Self> {
        // The first days hold only coinbases, and their files may lack inputs altogether.
        if group.find(top, "value").is_some() != group.find(top, "address").is_some() {
            return Err(format!("{top} must have the fields `address` and `value`").into());
        }
        Ok(Self {
            amounts: group.read::<DoubleType>(top, "value")?,
            names: group.read::<ByteArrayType>(top, "address")?,
            kinds: group.read::<ByteArrayType>(top, "type")?,
            scripts: (top == "outputs")
                .then(|| group.read::<ByteArrayType>(top, "script_hex"))
                .transpose()?,
        })
    }

    fn coins(&self, row: usize, chain: &mut Chain) -> Result<Vec<Coin>, String> {
        let coin = |(item, amount): (usize, &Option<f64>)| {
            let script = self.scripts.as_ref().and_then(|scripts| scripts.text(row, item));
            let address = address_of_listing(
                script,
                self.kinds.text(row, item),
                self.names.text(row, item),
                chain,
            )?;
            Ok(Coin {
                address,
                satoshis: satoshis_of(amount.ok_or("an input or output has no value")?, 1e8)?,
            })
        };
        self.amounts.row(row).iter().enumerate().map(coin).collect()
    }
}

/// Appends a row group to `batch`, and each transaction's place in its block to `places`.
fn read_group(
    group: &Group<'_>,
    batch: &mut Batch,
    places: &mut Vec<i64>,
    register: &mut Register,
) -> Fallible<()> {
    let hashes = group.read::<ByteArrayType>("hash", "hash")?;
    let blocks = group.read::<ByteArrayType>("block_hash", "block_hash")?;
    let (heights, times) = (group.integers("block_number")?, group.integers("block_timestamp")?);
    let indices = group.integers("index")?;
    let coinbases = group.read::<parquet::data_type::BoolType>("is_coinbase", "is_coinbase")?;
    let (inputs, outputs) = (Side::read(group, "inputs")?, Side::read(group, "outputs")?);
    for row in 0..group.0.metadata().num_rows().max(0) as usize {
        let mut add = || -> Result<(), String> {
            let id: TxId =
                hashes.text(row, 0).and_then(|text| text.parse().ok()).ok_or("it has no hash")?;
            let time = times
                .get(row, 0)
                .and_then(|&time| seconds_of(time))
                .ok_or("it has no block_timestamp")?;
            let height = heights.get(row, 0).and_then(|&height| height.try_into().ok());
            register.check_block(height, blocks.text(row, 0).and_then(|text| text.parse().ok()))?;
            let (chain, is_coinbase) = (&mut register.coverage.chain, coinbases.get(row, 0));
            let inputs =
                if is_coinbase == Some(&true) { Vec::new() } else { inputs.coins(row, chain)? };
            if inputs.is_empty() && is_coinbase == Some(&false) {
                return Err("it has no inputs with values, so users cannot be told".to_owned());
            }
            batch.push(Transaction {
                id,
                height,
                time,
                inputs: &inputs,
                outputs: &outputs.coins(row, chain)?,
            });
            Ok(())
        };
        add().map_err(|cause| format!("row {}: {cause}", places.len() + 1))?;
        places.push(indices.get(row, 0).copied().unwrap_or(0));
    }
    Ok(())
}

impl Source for AwsFiles {
    fn read(&mut self, feed: &mut Feed<'_>) -> Result<Coverage> {
        let mut register = Register::default();
        for (done, path) in self.0.iter().enumerate() {
            feed.report(done as u64, Some(self.0.len() as u64))?;
            let reader = reader_of(path)?;
            let bytes = 1000.0 * reader.metadata().file_metadata().num_rows() as f64;
            btc_research_run::ensure_fits(bytes, || {
                format!("sorting the rows of {}", path.display())
            })?;
            let (mut batch, mut places) = (Batch::default(), Vec::new());
            for index in 0..reader.num_row_groups() {
                let group =
                    reader.get_row_group(index).map_err(|cause| Error::file(path, cause))?;
                read_group(&Group(&*group), &mut batch, &mut places, &mut register)
                    .map_err(|cause| Error::file(path, cause))?;
            }
            // A day's file is in no particular order.
            let mut order: Vec<_> = batch.heads.iter().zip(places).collect();
            order.sort_by_key(|&(head, place)| (head.height, place));
            order.into_iter().try_for_each(|(head, _)| register.push(batch.get(head), feed))?;
        }
        Ok(register.finish("AWS Parquet"))
    }
}
