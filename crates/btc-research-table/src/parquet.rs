use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use btc_research_run::{Column, Columns, Labels, Tabular};
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::{Error, Names, Staged};

/// Writes `table` as Parquet with `metadata` in its footer, whole or not at all.
///
/// # Errors
/// If the file cannot be written, or the columns differ in length.
pub fn write_parquet(
    path: impl AsRef<Path>,
    table: &(impl Tabular + ?Sized),
    metadata: &[(&str, &str)],
) -> Result<(), Error> {
    stage_parquet(path, table.pieces().map(Ok::<_, Error>), metadata)?.commit()
}

/// Like [`write_parquet`], for a table that is made piece by piece and may fail
/// on the way. The caller commits the file.
///
/// # Errors
/// As [`write_parquet`], or the first error among `pieces`.
pub fn stage_parquet<E: From<Error>>(
    path: impl AsRef<Path>,
    pieces: impl IntoIterator<Item = Result<Columns, E>>,
    metadata: &[(&str, &str)],
) -> Result<Staged, E> {
    Staged::from_pieces(path.as_ref(), pieces, |out, pieces| {
        let mut pieces = pieces.peekable();
        let fields = pieces
            .peek()
            .into_iter()
            .flat_map(Columns::iter)
            .map(|(name, column)| field(name, column));
        let schema = Type::group_type_builder("table")
            .with_fields(fields.collect::<ParquetResult<_>>()?)
            .build()?;
        let metadata =
            metadata.iter().map(|&(key, value)| KeyValue::new(key.into(), value.to_owned()));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(metadata.collect()));
        let mut file = SerializedFileWriter::new(out, schema.into(), properties.build().into())?;
        for piece in pieces {
            piece.rows().map_err(io::Error::other)?;
            let mut group = file.next_row_group()?;
            for (name, column) in piece.iter() {
                let writer = group.next_column()?;
                write_column(
                    writer.ok_or_else(|| {
                        io::Error::other(format!("{name:?} is not in the first piece"))
                    })?,
                    column,
                )?;
            }
            group.close()?;
        }
        file.close()?;
        Ok(())
    })
}

fn field(name: &str, column: &Column) -> ParquetResult<Arc<Type>> {
    let (physical, meaning) = match column {
        Column::Integer(_) => (Physical::INT64, ConvertedType::NONE),
        Column::Number(_) => (Physical::DOUBLE, ConvertedType::NONE),
        Column::Text(_) => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
        Column::Date(_) => (Physical::INT32, ConvertedType::DATE),
        Column::Time(_) => (Physical::INT64, ConvertedType::TIMESTAMP_MILLIS),
    };
    let builder =
        Type::primitive_type_builder(name, physical).with_repetition(Repetition::REQUIRED);
    builder.with_converted_type(meaning).build().map(Arc::new)
}

fn write_column(mut writer: SerializedColumnWriter<'_>, column: &Column) -> ParquetResult<()> {
    match column {
        Column::Integer(values) => writer.typed::<Int64Type>().write_batch(values, None, None),
        Column::Number(values) => writer.typed::<DoubleType>().write_batch(values, None, None),
        Column::Date(days) => writer.typed::<Int32Type>().write_batch(days, None, None),
        Column::Time(seconds) => {
            let millis: Vec<_> = seconds.iter().map(|second| second.saturating_mul(1000)).collect();
            writer.typed::<Int64Type>().write_batch(&millis, None, None)
        }
        Column::Text(labels) => {
            let texts: Vec<_> = labels.iter().map(ByteArray::from).collect();
            writer.typed::<ByteArrayType>().write_batch(&texts, None, None)
        }
    }?;
    writer.close()
}

/// Reads a flat table such as [`write_parquet`] writes, with its footer's metadata.
///
/// # Errors
/// If the file is not Parquet, or has a null or a column of another type.
pub fn read_parquet(path: impl AsRef<Path>) -> Result<(Columns, BTreeMap<String, String>), Error> {
    let path = path.as_ref();
    read(File::open(path).map_err(|cause| Error::io(path, cause))?)
        .map_err(|cause| Error::file(path, cause))
}

fn read(file: File) -> ParquetResult<(Columns, BTreeMap<String, String>)> {
    let file = SerializedFileReader::new(file)?;
    let footer = file.metadata().file_metadata();
    let mut table = Columns::new();
    for (index, field) in footer.schema_descr().columns().iter().enumerate() {
        let column = match (field.physical_type(), field.converted_type()) {
            (Physical::INT64, ConvertedType::NONE | ConvertedType::INT_64) => {
                Column::Integer(values::<Int64Type, _>(&file, index, Ok)?)
            }
            (Physical::DOUBLE, _) => Column::Number(values::<DoubleType, _>(&file, index, Ok)?),
            (Physical::INT32, ConvertedType::DATE) => {
                Column::Date(values::<Int32Type, _>(&file, index, Ok)?)
            }
            (Physical::INT64, ConvertedType::TIMESTAMP_MILLIS) => {
                Column::Time(values::<Int64Type, _>(&file, index, |millis| {
                    Ok(millis.div_euclid(1000))
                })?)
            }
            (Physical::BYTE_ARRAY, ConvertedType::UTF8) => {
                let mut names = Names::default();
                let ids =
                    values::<ByteArrayType, _>(&file, index, |text| Ok(names.id(text.as_utf8()?)))?;
                Column::Text(Labels::new(names.into_shared(), ids))
            }
            (kind, _) => {
                return Err(ParquetError::General(format!(
                    "column {:?} has the type {kind}",
                    field.name()
                )));
            }
        };
        table = table.with(field.name(), column);
    }
    let pairs = footer.key_value_metadata().into_iter().flatten();
    Ok((
        table,
        pairs.map(|pair| (pair.key.clone(), pair.value.clone().unwrap_or_default())).collect(),
    ))
}

fn values<T: DataType, V>(
    file: &SerializedFileReader<File>,
    column: usize,
    mut convert: impl FnMut(T::T) -> ParquetResult<V>,
) -> ParquetResult<Vec<V>> {
    let (mut all, mut batch) = (Vec::new(), Vec::new());
    for group in 0..file.num_row_groups() {
        let reader = file.get_row_group(group)?.get_column_reader(column)?;
        let mut reader = parquet::column::reader::get_typed_column_reader::<T>(reader);
        loop {
            let (rows, present, _) =
                reader.read_records(1 << 16, Some(&mut Vec::new()), None, &mut batch)?;
            if present < rows {
                return Err(ParquetError::General(format!("column {} has a null", column + 1)));
            }
            if rows == 0 {
                break;
            }
            for value in batch.drain(..) {
                all.push(convert(value)?);
            }
        }
    }
    Ok(all)
}
