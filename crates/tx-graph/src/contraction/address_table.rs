//! Numbers addresses in order of first appearance, in about 21 bytes each.
//!
//! An address is known by 90 bits of SipHash under keys drawn afresh for each table. Among two
//! billion addresses two collide with probability (2·10⁹)² / 2⁹¹ < 2·10⁻⁹, and nobody who
//! chooses addresses knows the keys. Ids do not depend on the keys.

use std::hash::{BuildHasher, RandomState};

use prefetch_index::prefetch_index;
use siphasher::sip128::SipHasher13;

use crate::error::Result;
use crate::rules::NO_ADDRESS;
use crate::{Address, AddressKind, Coin, Error};

/// Shards grow one at a time, so the table is never held twice.
const SHARDS: usize = 1 << 10;

#[derive(Clone, Copy)]
struct Fingerprint {
    high: u64,
    low: u16,
    shard: u16,
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Slot {
    high: u64,
    low: u16,
    id: u32,
}

const EMPTY: Slot = Slot { high: 0, low: 0, id: NO_ADDRESS };

/// Linear probing. A slot's home rises with its fingerprint, so growing is a sequential copy.
#[derive(Default)]
struct Shard {
    slots: Vec<Slot>,
    len: usize,
}

impl Shard {
    #[inline]
    fn home(&self, high: u64) -> usize {
        ((u128::from(high) * self.slots.len() as u128) >> 64) as usize
    }

    /// The slot that holds the fingerprint, or the empty one where it belongs.
    #[inline]
    fn find(&self, high: u64, low: u16) -> usize {
        let mut index = self.home(high);
        loop {
            let slot = self.slots[index];
            if slot.id == NO_ADDRESS || (slot.high == high && slot.low == low) {
                return index;
            }
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
    }

    fn is_full(&self) -> bool {
        5 * (self.len + 1) > 4 * self.slots.len()
    }

    /// Grows by half. Shards start at different sizes, so that they do not all grow at once
    /// and the whole table stays about two thirds full.
    #[cold]
    fn grow(&mut self, shard: u16) -> Result<()> {
        let capacity = (self.slots.len() * 3 / 2).max(16 + usize::from(shard % 8));
        let mut slots = Vec::new();
        slots.try_reserve_exact(capacity).map_err(|_| {
            let addresses = self.len * SHARDS;
            Error::Data(format!("out of memory after about {addresses} addresses"))
        })?;
        slots.resize(capacity, EMPTY);
        for slot in std::mem::replace(&mut self.slots, slots) {
            if slot.id != NO_ADDRESS {
                let index = self.find(slot.high, slot.low);
                self.slots[index] = slot;
            }
        }
        Ok(())
    }
}

pub(super) struct AddressTable {
    /// One for each kind of address, since equal bytes of two kinds are two addresses.
    hashers: [SipHasher13; AddressKind::ALL.len()],
    shards: Vec<Shard>,
    len: u32,
    fingerprints: Vec<Option<Fingerprint>>,
}

impl AddressTable {
    pub fn new() -> Self {
        let secret = RandomState::new();
        let hasher = |kind| {
            SipHasher13::new_with_keys(secret.hash_one((kind, 0)), secret.hash_one((kind, 1)))
        };
        Self {
            hashers: AddressKind::ALL.map(hasher),
            shards: std::iter::repeat_with(Shard::default).take(SHARDS).collect(),
            len: 0,
            fingerprints: Vec::new(),
        }
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    fn fingerprint(&self, address: &Address) -> Fingerprint {
        let hash = self.hashers[address.kind() as usize].hash(address.payload());
        Fingerprint {
            high: hash.h1,
            low: hash.h2 as u16,
            shard: (hash.h2 >> 16) as u16 % SHARDS as u16,
        }
    }

    pub fn get(&self, address: &Address) -> Option<u32> {
        let Fingerprint { high, low, shard } = self.fingerprint(address);
        let shard = &self.shards[usize::from(shard)];
        let id = (shard.len > 0).then(|| shard.slots[shard.find(high, low)].id);
        id.filter(|&id| id != NO_ADDRESS)
    }

    /// Sets `ids` to the id of each coin's address, and calls `on_new` for each new one.
    pub fn intern(
        &mut self,
        coins: &[Coin],
        ids: &mut Vec<u32>,
        mut on_new: impl FnMut(u32, &Address),
    ) -> Result<()> {
        const AHEAD: usize = 24;
        let mut prints = std::mem::take(&mut self.fingerprints);
        prints.clear();
        ids.clear();
        // Hashing one address hides the wait for the slot of an earlier one.
        for index in 0..coins.len() + AHEAD {
            if let Some(coin) = coins.get(index) {
                let print = coin.address.as_ref().map(|address| self.fingerprint(address));
                if let Some(print) = print {
                    let shard = &self.shards[usize::from(print.shard)];
                    prefetch_index(&shard.slots, shard.home(print.high));
                    prefetch_index(&shard.slots, shard.home(print.high) + 4);
                }
                prints.push(print);
            }
            let Some(due) = index.checked_sub(AHEAD) else { continue };
            ids.push(match (prints[due], &coins[due].address) {
                (Some(print), Some(address)) => self.insert(print, |id| on_new(id, address))?,
                _ => NO_ADDRESS,
            });
        }
        self.fingerprints = prints;
        Ok(())
    }

    #[inline]
    fn insert(&mut self, print: Fingerprint, on_new: impl FnOnce(u32)) -> Result<u32> {
        let shard = &mut self.shards[usize::from(print.shard)];
        if shard.is_full() {
            shard.grow(print.shard)?;
        }
        let index = shard.find(print.high, print.low);
        if shard.slots[index].id == NO_ADDRESS {
            if self.len == NO_ADDRESS {
                return Err(Error::Data(format!("the limit is {NO_ADDRESS} addresses")));
            }
            shard.slots[index] = Slot { high: print.high, low: print.low, id: self.len };
            shard.len += 1;
            on_new(self.len);
            self.len += 1;
        }
        Ok(shard.slots[index].id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_follow_first_appearance_through_growth_within_24_bytes_each() {
        let coin = |n: u64| Coin { address: Some(Address::numbered(n % 300_000)), satoshis: 0 };
        let coins: Vec<Coin> = (0..400_000).map(coin).collect();
        let (mut table, mut ids) = (AddressTable::new(), Vec::new());
        table.intern(&coins, &mut ids, |_, _| ()).unwrap();
        assert!(ids.iter().zip(0..).all(|(&id, n)| id == n % 300_000));
        let slots: usize = table.shards.iter().map(|shard| shard.slots.len()).sum();
        assert!(slots * size_of::<Slot>() < 24 * 300_000);
    }

    #[test]
    fn each_table_and_kind_has_its_own_key() {
        let [key, script] = [AddressKind::KeyHash, AddressKind::ScriptHash]
            .map(|kind| Address::new(kind, &[7; 20]));
        let (one, other) = (AddressTable::new(), AddressTable::new());
        assert_ne!(one.fingerprint(&key).high, other.fingerprint(&key).high);
        assert_ne!(one.fingerprint(&key).high, one.fingerprint(&script).high);
    }

    #[test]
    fn fingerprints_that_differ_in_any_part_stay_apart() {
        let mut table = AddressTable::new();
        let ids =
            [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2), (1, 1, 1)].map(|(high, low, shard)| {
                table.insert(Fingerprint { high, low, shard }, |_| ()).unwrap()
            });
        assert_eq!(ids, [0, 1, 2, 3, 0]);
    }
}
