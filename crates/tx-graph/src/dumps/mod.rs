//! Chain data that other tools have decoded.

#[cfg(feature = "parquet")]
pub(crate) mod aws;
mod blockchair;
mod json;
mod kondor;

use foldhash::{HashMap, HashSet};

pub(crate) use self::blockchair::Blockchair;
pub(crate) use self::json::JsonFiles;
pub(crate) use self::kondor::Kondor;
use crate::error::Result;
use crate::{Address, Chain, Coverage, Feed, Transaction, TxId};

const ALL_SATOSHIS: f64 = 21e14;

/// Rounds, since 0.29 BTC is 28,999,999.999… satoshis as a double.
fn satoshis_of(amount: f64, per_unit: f64) -> Result<u64, String> {
    let satoshis = (amount * per_unit).round();
    if (0.0..=ALL_SATOSHIS).contains(&satoshis) {
        Ok(satoshis as u64)
    } else {
        Err(format!("the amount {amount} is not between 0 and 21 million BTC"))
    }
}

/// Seconds from any unit of Unix time: block times in two units never overlap.
fn seconds_of(time: i64) -> Option<u32> {
    [1, 1_000, 1_000_000, 1_000_000_000]
        .into_iter()
        .find_map(|unit| u32::try_from(time / unit).ok())
}

fn address_of_script(hex: &str) -> Result<Option<Address>, String> {
    // The longest script with an address pays an uncompressed key.
    let mut script = [0; 67];
    let Some(script) = script.get_mut(..hex.len() / 2) else { return Ok(None) };
    const_hex::decode_to_slice(hex, script)
        .map_err(|_| format!("the script {hex:?} is not hexadecimal"))?;
    Ok(Address::from_script(script))
}

/// The address of a coin as bitcoin-etl and its descendants describe it. They make up a name
/// for a script that has none, and list the keys of a bare multisig as addresses.
fn address_of_listing(
    script: Option<&str>,
    kind: Option<&str>,
    name: Option<&str>,
    chain: &mut Chain,
) -> Result<Option<Address>, String> {
    let name = name.filter(|name| !name.is_empty() && !name.starts_with("nonstandard"));
    name.inspect(|name| chain.learn_from(name));
    match (script.filter(|script| !script.is_empty()), name) {
        (Some(script), _) => address_of_script(script),
        (None, Some(name)) if kind != Some("multisig") => {
            Address::parse_or_anchor(name).map_err(|error| error.to_string())
        }
        _ => Ok(None),
    }
}

/// Counts a dump's blocks and gaps, and drops transactions that it lists again, as exports
/// that overlap do.
#[derive(Default)]
struct Register {
    /// The start of each txid, by height.
    seen: HashMap<Option<u32>, HashSet<u64>>,
    block_hashes: HashMap<u32, TxId>,
    coverage: Coverage,
}

impl Register {
    fn push(&mut self, transaction: Transaction<'_>, feed: &mut Feed<'_>) -> Result<()> {
        if !feed.wants(transaction.height, transaction.time) {
            return Ok(());
        }
        let key = match transaction.id {
            TxId::Hash(hash) => bytemuck::cast::<_, [u64; 4]>(hash)
                .into_iter()
                .fold(0, |a: u64, b| a.rotate_left(17) ^ b),
            TxId::Number(number) => number,
        };
        if self.seen.entry(transaction.height).or_default().insert(key) {
            return feed.push(transaction);
        }
        self.coverage.skipped_transactions += 1;
        Ok(())
    }

    /// Refuses a second block at one height: one of the two is stale, and nothing says which.
    fn check_block(&mut self, height: Option<u32>, hash: Option<TxId>) -> Result<(), String> {
        let Some((height, hash)) = height.zip(hash) else { return Ok(()) };
        match *self.block_hashes.entry(height).or_insert(hash) {
            known if known == hash => Ok(()),
            known => Err(format!(
                "blocks {known} and {hash} both have height {height}; remove the stale one"
            )),
        }
    }

    fn finish(self, format: &str) -> Coverage {
        let mut heights: Vec<u32> = self.seen.into_keys().flatten().collect();
        heights.sort_unstable();
        let gaps = heights.windows(2).filter(|pair| pair[1] - pair[0] > 1).count() as u64;
        Coverage { format: format.to_owned(), blocks: heights.len() as u64, gaps, ..self.coverage }
    }
}
