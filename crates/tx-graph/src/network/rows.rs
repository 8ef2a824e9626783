//! The rows of a network: its payments, and on a chain the other appearances of its users.

use std::ops::RangeInclusive;
use std::path::Path;

use bytemuck::{Pod, Zeroable};

use crate::calendar::{SECONDS_PER_DAY, day_of_time};
use crate::error::Result;
use crate::spill::Spill;

/// The user of a row that only records that a transaction took place.
pub(crate) const NOBODY: u32 = u32::MAX;
const OPENS_TRANSACTION: u32 = 1 << 31;
const CHUNK: usize = 1 << 15;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    pub day: i32,
    /// Seconds into the day, and the bit that marks a transaction's first row.
    clock: u32,
    pub from: u32,
    pub to: u32,
    pub count: f64,
    pub value: f64,
}

impl Row {
    #[inline]
    pub fn payment(time: i64, from: u32, to: u32, count: f64, value: f64) -> Self {
        let clock = time.rem_euclid(SECONDS_PER_DAY) as u32;
        Self { day: day_of_time(time), clock, from, to, count, value }
    }

    /// A user takes part in a transaction that makes no payment: a coinbase, a CoinJoin, or a
    /// move within a wallet.
    pub fn appearance(time: i64, user: u32) -> Self {
        Self::payment(time, user, user, 0.0, 0.0)
    }

    pub fn is_payment(&self) -> bool {
        self.from != self.to
    }

    #[inline]
    pub fn time(&self) -> i64 {
        i64::from(self.day) * SECONDS_PER_DAY + i64::from(self.clock & !OPENS_TRANSACTION)
    }

    pub fn mark_as_opening(&mut self) {
        self.clock |= OPENS_TRANSACTION;
    }

    pub fn opens_transaction(&self) -> bool {
        self.clock & OPENS_TRANSACTION != 0
    }
}

pub(crate) struct Rows {
    chunks: Spill<Row>,
    /// The first and last day of each chunk, so that a range of dates can pass over it.
    days: Vec<(i32, i32)>,
    pending: Vec<Row>,
    /// Rows that are payments, and the sum of their counts.
    pub payment_rows: u64,
    pub payments: f64,
}

impl Rows {
    pub fn new(scratch: &Path) -> Self {
        let chunks = Spill::new(scratch, 32 << 20);
        Self { chunks, days: Vec::new(), pending: Vec::new(), payment_rows: 0, payments: 0.0 }
    }

    pub fn push_chunk(&mut self, rows: &[Row]) -> Result<()> {
        let mut days = (i32::MAX, i32::MIN);
        for row in rows {
            days = (days.0.min(row.day), days.1.max(row.day));
            self.payment_rows += u64::from(row.is_payment());
            self.payments += row.count;
        }
        self.days.push(days);
        self.chunks.push(rows)
    }

    #[inline]
    pub fn push(&mut self, row: Row) -> Result<()> {
        self.pending.push(row);
        if self.pending.len() == CHUNK { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        let mut pending = std::mem::take(&mut self.pending);
        self.push_chunk(&pending)?;
        pending.clear();
        self.pending = pending;
        Ok(())
    }

    /// The first and last day, unless there is no row.
    pub fn span(&self) -> Option<(i32, i32)> {
        let span = self.days.iter().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        span.filter(|(first, last)| first <= last)
    }

    /// Calls `each` with every chunk that holds one of `days`, and perhaps others.
    pub fn for_each_chunk(
        &self,
        days: &RangeInclusive<i32>,
        mut each: impl FnMut(&[Row]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        for (index, &(first, last)) in self.days.iter().enumerate() {
            if first <= *days.end() && last >= *days.start() {
                each(self.chunks.chunk(index, &mut buffer)?)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn for_each(&self, days: &RangeInclusive<i32>, mut each: impl FnMut(&Row)) -> Result<()> {
        self.for_each_chunk(days, |rows| {
            rows.iter().filter(|row| days.contains(&row.day)).for_each(&mut each);
            Ok(())
        })
    }
}

pub(crate) const ALL_DAYS: RangeInclusive<i32> = i32::MIN..=i32::MAX;
