//! Which addresses each user holds, and why.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;

use crate::error::Result;
use crate::spill::Spill;
use crate::{Address, AddressKind, TxId};

const BUDGET: usize = 8 << 20;

/// Each address with its id: four bytes of id, the kind, the length and the payload.
pub(crate) struct AddressLog {
    records: Spill<u8>,
    pending: Vec<u8>,
}

impl AddressLog {
    pub fn new(scratch: &Path) -> Self {
        Self { records: Spill::new(scratch, BUDGET), pending: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, id: u32, address: &Address) {
        let [a, b, c, d] = id.to_le_bytes();
        self.pending.extend([a, b, c, d, address.kind() as u8, address.payload().len() as u8]);
        self.pending.extend_from_slice(address.payload());
    }

    pub fn flush(&mut self) -> Result<()> {
        self.records.take_from(&mut self.pending)
    }

    pub fn flush_if_large(&mut self) -> Result<()> {
        if self.pending.len() > 1 << 18 { self.flush() } else { Ok(()) }
    }

    /// Calls `each` with the addresses whose ids are `wanted`.
    pub fn for_each_of(
        &self,
        wanted: impl Fn(u32) -> bool,
        mut each: impl FnMut(u32, &Address) -> Result<()>,
    ) -> Result<()> {
        self.records.for_each_chunk(|mut bytes| {
            while let Some((&[a, b, c, d, kind, len], rest)) = bytes.split_first_chunk() {
                let (payload, rest) = rest.split_at(len.into());
                let id = u32::from_le_bytes([a, b, c, d]);
                if wanted(id) {
                    each(id, &Address::new(AddressKind::ALL[usize::from(kind)], payload))?;
                }
                bytes = rest;
            }
            Ok(())
        })
    }

    pub fn for_each(&self, each: impl FnMut(u32, &Address) -> Result<()>) -> Result<()> {
        self.for_each_of(|_| true, each)
    }
}

/// The transaction and rule behind a run of joined pairs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Evidence {
    id: [u8; 32],
    height: u32,
    pairs: u32,
    rule: u16,
    is_numbered: u16,
}

impl Evidence {
    pub fn new(id: TxId, height: Option<u32>, rule: usize, pairs: usize) -> Self {
        let (id, is_numbered) = match id {
            TxId::Hash(hash) => (hash, 0),
            TxId::Number(number) => (bytemuck::cast([number; 4]), 1),
        };
        let height = height.unwrap_or(u32::MAX);
        Self { id, height, pairs: pairs as u32, rule: rule as u16, is_numbered }
    }

    pub fn transaction(&self) -> TxId {
        match self.is_numbered {
            0 => TxId::Hash(self.id),
            _ => TxId::Number(bytemuck::cast::<_, [u64; 4]>(self.id)[0]),
        }
    }

    pub fn height(&self) -> Option<u32> {
        (self.height != u32::MAX).then_some(self.height)
    }
}

pub(crate) struct JoinLog {
    pub rules: Vec<String>,
    pairs: Spill<[u32; 2]>,
    evidence: Spill<Evidence>,
    pending: (Vec<[u32; 2]>, Vec<Evidence>),
}

impl JoinLog {
    pub fn new(scratch: &Path, rules: Vec<String>) -> Self {
        let (pairs, evidence) = (Spill::new(scratch, BUDGET), Spill::new(scratch, BUDGET));
        Self { rules, pairs, evidence, pending: Default::default() }
    }

    pub fn pending(&mut self) -> (&mut Vec<[u32; 2]>, &mut Vec<Evidence>) {
        (&mut self.pending.0, &mut self.pending.1)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.pairs.take_from(&mut self.pending.0)?;
        self.evidence.take_from(&mut self.pending.1)
    }

    pub fn for_each_pairs(&self, each: impl FnMut(&[[u32; 2]]) -> Result<()>) -> Result<()> {
        self.pairs.for_each_chunk(each)
    }

    pub fn rule(&self, evidence: &Evidence) -> &str {
        &self.rules[usize::from(evidence.rule)]
    }

    pub fn for_each(&self, mut each: impl FnMut([u32; 2], &Evidence) -> Result<()>) -> Result<()> {
        let (mut pairs, mut evidence) = (Vec::new(), Vec::new());
        for chunk in 0..self.pairs.chunk_count() {
            let mut pairs = self.pairs.chunk(chunk, &mut pairs)?.iter();
            for evidence in self.evidence.chunk(chunk, &mut evidence)? {
                let mut own = pairs.by_ref().take(evidence.pairs as usize);
                own.try_for_each(|&pair| each(pair, evidence))?;
            }
        }
        Ok(())
    }
}

/// One link in the chain that makes two addresses one user.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Join {
    /// The address nearer the start of the chain.
    pub from: String,
    /// The address nearer its end.
    pub to: String,
    /// The transaction that holds both.
    pub transaction: TxId,
    /// The height of its block, if known.
    pub height: Option<u32>,
    /// The rule that joined them.
    pub rule: String,
}

impl std::fmt::Display for Join {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { from, to, transaction, rule, .. } = self;
        write!(f, "{from} and {to}: {rule} in transaction {transaction}")
    }
}

pub(crate) struct Clusters {
    user_of: Vec<u32>,
    /// The number of addresses of each user.
    pub sizes: Vec<u32>,
    pub addresses: AddressLog,
    pub joins: JoinLog,
}

impl Clusters {
    pub fn new(user_of: Vec<u32>, addresses: AddressLog, joins: JoinLog) -> Self {
        let mut sizes = vec![0; user_of.iter().max().map_or(0, |&last| last as usize + 1)];
        for &user in &user_of {
            sizes[user as usize] += 1;
        }
        Self { user_of, sizes, addresses, joins }
    }

    pub fn user_of(&self) -> &[u32] {
        &self.user_of
    }

    /// The id of each of `addresses` that occurs, in one pass.
    pub fn find(
        &self,
        addresses: impl IntoIterator<Item = Address>,
    ) -> Result<HashMap<Address, u32>> {
        let wanted: foldhash::HashSet<Address> = addresses.into_iter().collect();
        // Two bytes rule out most addresses more cheaply than a hash does.
        let tail = |address: &Address| {
            address.payload().last_chunk().map_or(0, |&two| usize::from(u16::from_le_bytes(two)))
        };
        let mut tails = vec![false; 1 << 16];
        wanted.iter().for_each(|address| tails[tail(address)] = true);
        let mut found = HashMap::default();
        if !wanted.is_empty() {
            self.addresses.for_each(|id, address| {
                if tails[tail(address)] && wanted.contains(address) {
                    found.insert(*address, id);
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// The smallest address of each of `users`, which are distinct.
    pub fn smallest_addresses(&self, users: &[u32]) -> Result<Vec<Option<Address>>> {
        let mut slots = vec![u32::MAX; self.sizes.len()];
        users.iter().zip(0..).for_each(|(&user, slot)| slots[user as usize] = slot);
        let slot = |id: u32| slots[self.user_of[id as usize] as usize] as usize;
        let mut smallest: Vec<Option<Address>> = vec![None; users.len()];
        self.addresses.for_each_of(
            |id| slot(id) < users.len(),
            |id, address| {
                let own = &mut smallest[slot(id)];
                *own = Some(own.map_or(*address, |own| own.min(*address)));
                Ok(())
            },
        )?;
        Ok(smallest)
    }

    /// The joins that lead from one address to another of the same user, through as few
    /// transactions as any.
    pub fn path(&self, from: u32, to: u32) -> Result<Vec<([u32; 2], Evidence)>> {
        let user = self.user_of[from as usize];
        // Pairs that share their first address within a transaction form one group.
        let mut groups: Vec<(Evidence, Vec<u32>)> = Vec::new();
        let mut groups_of = HashMap::<u32, Vec<usize>>::default();
        self.joins.for_each(|[first, second], evidence| {
            if self.user_of[first as usize] == user {
                let continues = groups.last().is_some_and(|(last, members)| {
                    members[0] == first && (last.id, last.rule) == (evidence.id, evidence.rule)
                });
                if !continues {
                    groups_of.entry(first).or_default().push(groups.len());
                    groups.push((*evidence, vec![first]));
                }
                let last = groups.len() - 1;
                groups_of.entry(second).or_default().push(last);
                groups[last].1.push(second);
            }
            Ok(())
        })?;
        // Searching from the far end leaves each address pointing towards it.
        let mut onward = HashMap::<u32, Option<(u32, usize)>>::from_iter([(to, None)]);
        let mut queue = VecDeque::from([to]);
        while let Some(id) = queue.pop_front().filter(|_| !onward.contains_key(&from)) {
            for &group in groups_of.get(&id).into_iter().flatten() {
                for member in std::mem::take(&mut groups[group].1) {
                    if let Entry::Vacant(entry) = onward.entry(member) {
                        entry.insert(Some((id, group)));
                        queue.push_back(member);
                    }
                }
            }
        }
        let (mut path, mut id) = (Vec::new(), from);
        while let Some(&Some((next, group))) = onward.get(&id) {
            path.push(([id, next], groups[group].0));
            id = next;
        }
        Ok(path)
    }
}
