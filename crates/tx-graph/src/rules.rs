//! Clustering rules: which addresses of a transaction belong to one user.

use crate::{Address, AddressKind, Coin, Transaction};

/// A clustering rule. It may join addresses, or mark a transaction as the work of several
/// users, in which case no rule joins anything in it.
///
/// ```
/// use tx_graph::Transaction;
/// use tx_graph::rules::{Links, Place, Rule};
///
/// /// A transaction with one output moves money within a wallet.
/// struct Sweep;
///
/// impl Rule for Sweep {
///     fn name(&self) -> &str {
///         "sweep"
///     }
///     fn join(&self, transaction: &Transaction<'_>, links: &mut Links<'_>) {
///         if transaction.outputs.len() == 1 {
///             links.join(Place::Input(0), Place::Output(0));
///         }
///     }
/// }
///
/// let scan = tx_graph::Scan::builder().rule(Sweep).build()?;
/// # Ok::<(), tx_graph::Error>(())
/// ```
pub trait Rule: Send + Sync {
    /// What the account and the explanations of joins call this rule.
    fn name(&self) -> &str;

    /// Whether several users fund `transaction`.
    fn is_shared(&self, transaction: &Transaction<'_>) -> bool {
        let _ = transaction;
        false
    }

    /// Joins the addresses that belong together.
    fn join(&self, transaction: &Transaction<'_>, links: &mut Links<'_>) {
        let _ = (transaction, links);
    }

    /// Whether the rule asks [`Links::is_new`], and so needs transactions in chain order.
    fn needs_chain_order(&self) -> bool {
        false
    }
}

/// An input or output of a transaction, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// An input.
    Input(usize),
    /// An output.
    Output(usize),
}

/// The id of a coin that has no address.
pub(crate) const NO_ADDRESS: u32 = u32::MAX;

/// What a [`Rule`] may ask and do about one transaction.
pub struct Links<'a> {
    pub(crate) inputs: &'a [u32],
    pub(crate) outputs: &'a [u32],
    /// Ids count up from 0, so those from here on first appear in this transaction.
    pub(crate) first_new: u32,
    pub(crate) pairs: &'a mut Vec<[u32; 2]>,
    pub(crate) inputs_joined: bool,
}

impl Links<'_> {
    fn id(&self, place: Place) -> Option<u32> {
        let id = match place {
            Place::Input(index) => self.inputs.get(index),
            Place::Output(index) => self.outputs.get(index),
        };
        id.copied().filter(|&id| id != NO_ADDRESS)
    }

    /// Whether there is an address at `place` that no earlier transaction holds.
    pub fn is_new(&self, place: Place) -> bool {
        self.id(place).is_some_and(|id| id >= self.first_new)
    }

    /// Gives the addresses at two places to one user. A place with no address is ignored.
    pub fn join(&mut self, first: Place, second: Place) {
        if let (Some(first), Some(second)) = (self.id(first), self.id(second))
            && first != second
        {
            self.pairs.push([first, second]);
        }
    }

    /// Gives every input address to one user.
    pub fn join_inputs(&mut self) {
        let mut ids = self.inputs.iter().copied().filter(|&id| id != NO_ADDRESS);
        if let Some(first) = ids.next() {
            self.pairs.extend(ids.filter(|&id| id != first).map(|id| [first, id]));
        }
        self.inputs_joined = true;
    }
}

/// Addresses that fund one transaction belong to one user (Kondor et al., section II-B).
#[derive(Clone, Copy, Debug)]
pub struct MultiInput;

impl Rule for MultiInput {
    fn name(&self) -> &str {
        "multi-input"
    }

    fn join(&self, _: &Transaction<'_>, links: &mut Links<'_>) {
        links.join_inputs();
    }
}

/// The change goes to the sender: where a transaction has several outputs, none pays an input's
/// address, and exactly one pays an address never seen before, that one is the change.
///
/// It is wrong whenever a new payee is paid with change to an old address, and each such
/// mistake merges two users, so it is off by default.
#[derive(Clone, Copy, Debug)]
pub struct FreshChange;

impl Rule for FreshChange {
    fn name(&self) -> &str {
        "fresh-change"
    }

    fn join(&self, transaction: &Transaction<'_>, links: &mut Links<'_>) {
        let Transaction { inputs, outputs, .. } = transaction;
        let mut fresh = (0..outputs.len()).filter(|&index| links.is_new(Place::Output(index)));
        let (Some(change), None) = (fresh.next(), fresh.next()) else { return };
        let Some(sender) = inputs.iter().position(|coin| coin.address.is_some()) else { return };
        let (senders, payees) = (distinct_addresses(inputs), distinct_addresses(outputs));
        if payees.len() > 1 && payees.iter().all(|payee| senders.binary_search(payee).is_err()) {
            links.join(Place::Input(sender), Place::Output(change));
        }
    }

    fn needs_chain_order(&self) -> bool {
        true
    }
}

fn distinct_addresses(coins: &[Coin]) -> Vec<&Address> {
    let mut addresses: Vec<_> = coins.iter().filter_map(|coin| coin.address.as_ref()).collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}

/// A numbered address may be of any form that exists at the time, so the amounts decide alone.
fn all_of_kinds(coins: &[Coin], time: u32, kinds: &[AddressKind]) -> bool {
    const SEGWIT_ACTIVATION: u32 = 1_503_539_857;
    let fits = |kind| {
        kinds.contains(&kind) || (kind == AddressKind::Numbered && time >= SEGWIT_ACTIVATION)
    };
    coins.iter().all(|coin| coin.address.is_some_and(|address| fits(address.kind())))
}

/// A JoinMarket-like CoinJoin. With k = (outputs + 1) div 2: at least 2 inputs and 3 outputs, at
/// least k input addresses, and the commonest output value occurs exactly k times and is not dust.
#[derive(Clone, Copy, Debug)]
pub struct EqualOutputs;

impl Rule for EqualOutputs {
    fn name(&self) -> &str {
        "equal-outputs"
    }

    fn is_shared(&self, Transaction { inputs, outputs, .. }: &Transaction<'_>) -> bool {
        const DUST: [u64; 2] = [546, 2730];
        let parties = outputs.len().div_ceil(2);
        if outputs.len() < 3 || inputs.len() < parties {
            return false;
        }
        let mut values: Vec<u64> = outputs.iter().map(|coin| coin.satoshis).collect();
        values.sort_unstable();
        // A value that fills half of the outputs is a commonest one.
        values.chunk_by(u64::eq).any(|run| run.len() == parties && !DUST.contains(&run[0]))
            && distinct_addresses(inputs).len() >= parties
    }
}

/// A Whirlpool round: 5 to 10 P2WPKH inputs, and as many P2WPKH outputs of one pool's size.
/// Every input is at most 0.0011 BTC above that size, and one equals it.
#[derive(Clone, Copy, Debug)]
pub struct Whirlpool;

impl Rule for Whirlpool {
    fn name(&self) -> &str {
        "whirlpool"
    }

    fn is_shared(&self, Transaction { inputs, outputs, time, .. }: &Transaction<'_>) -> bool {
        const POOLS: [u64; 4] = [100_000, 1_000_000, 5_000_000, 50_000_000];
        const LARGEST_FEE: u64 = 110_000;
        if !(5..=10).contains(&inputs.len()) || outputs.len() != inputs.len() {
            return false;
        }
        let pool = outputs[0].satoshis;
        POOLS.contains(&pool)
            && outputs.iter().all(|coin| coin.satoshis == pool)
            && inputs.iter().all(|coin| (pool..=pool + LARGEST_FEE).contains(&coin.satoshis))
            && inputs.iter().any(|coin| coin.satoshis == pool)
            && all_of_kinds(inputs, *time, &[AddressKind::WitnessKeyHash])
            && all_of_kinds(outputs, *time, &[AddressKind::WitnessKeyHash])
    }
}

/// A WabiSabi round: at least 50 P2WPKH or Taproot inputs, inputs and outputs in falling order
/// of value, and over 80% of the outputs in the standard denominations.
#[derive(Clone, Copy, Debug)]
pub struct WabiSabi;

impl WabiSabi {
    /// 2ⁿ, 3ⁿ, 2·3ⁿ, or 1, 2 or 5 times 10ⁿ.
    fn is_denomination(satoshis: u64) -> bool {
        let without = |base: u64| {
            let mut rest = satoshis;
            while rest.is_multiple_of(base) {
                rest /= base;
            }
            rest
        };
        (5_000..=134_375_000_000).contains(&satoshis)
            && (without(2) == 1 || without(3) <= 2 || matches!(without(10), 1 | 2 | 5))
    }
}

impl Rule for WabiSabi {
    fn name(&self) -> &str {
        "wabisabi"
    }

    fn is_shared(&self, Transaction { inputs, outputs, time, .. }: &Transaction<'_>) -> bool {
        let falling = |coins: &[Coin]| coins.is_sorted_by(|a, b| a.satoshis >= b.satoshis);
        let standard = outputs.iter().filter(|coin| Self::is_denomination(coin.satoshis));
        inputs.len() >= 50
            && all_of_kinds(inputs, *time, &[AddressKind::WitnessKeyHash, AddressKind::Taproot])
            && falling(inputs)
            && falling(outputs)
            && 5 * standard.count() > 4 * outputs.len()
    }
}
