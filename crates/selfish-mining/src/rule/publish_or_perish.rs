use std::collections::VecDeque;

use super::FailSafe;
use crate::error::{at_least_one, seconds};
use crate::{Block, BlockId, Branch, Error, Fork, ForkChoice, Time, Verdict};

/// Zhang and Preneel's defense.
///
/// A block is *in time* if it arrives higher than the miner's tip, or level with
/// it and within the delay bound. It weighs 1, or 2 if it cites an *uncle*: an
/// in-time rival of its parent that was public when it was found. A late block
/// weighs nothing. A lead of k wins by length, otherwise the heavier branch
/// wins, and each miner breaks a tie at random.
///
/// The default has k = 3 and a bound of 0, which suits a network with no delay.
#[derive(Clone, Debug, PartialEq)]
pub struct PublishOrPerish {
    k: u32,
    bound: f64,
    /// Ascending by height.
    in_time: VecDeque<Receipt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Receipt {
    height: u64,
    id: BlockId,
    published: Time,
}

impl Default for PublishOrPerish {
    fn default() -> Self {
        Self { k: 3, bound: 0.0, in_time: VecDeque::new() }
    }
}

impl PublishOrPerish {
    /// The rule with fail-safe `k` and a bound on the delay of a block.
    ///
    /// # Errors
    /// If `k` is 0, or the bound is negative or not finite.
    pub fn new(k: u32, delay_bound_seconds: f64) -> Result<Self, Error> {
        let bound = seconds("the delay bound", delay_bound_seconds)?;
        Ok(Self { k: at_least_one("k", k)?, bound, ..Self::default() })
    }

    fn weight(&self, branch: Branch<'_>) -> u32 {
        let mut receipts = self.in_time.iter().rev().peekable();
        let weigh = |block: &Block| {
            while receipts.next_if(|receipt| receipt.height > block.height).is_some() {}
            let (mut in_time, mut cites) = (false, false);
            for near in receipts.clone().take_while(|receipt| receipt.height + 1 >= block.height) {
                in_time |= near.id == block.id;
                cites |= near.height < block.height
                    && near.id != block.parent
                    && near.published < block.found;
            }
            u32::from(in_time) + u32::from(in_time && cites)
        };
        branch.map(weigh).sum()
    }
}

impl ForkChoice for PublishOrPerish {
    #[inline]
    fn observe(&mut self, block: &Block, view: &Fork<'_>) {
        let (&Block { height, id, published, .. }, tip) = (block, view.tip());
        let lag = || view.received(block).seconds_since(view.received(tip));
        if height > tip.height || (height == tip.height && lag() <= self.bound) {
            let receipt = Receipt { height, id, published };
            match self.in_time.iter().rev().take_while(|other| other.height > height).count() {
                0 => self.in_time.push_back(receipt),
                higher => self.in_time.insert(self.in_time.len() - higher, receipt),
            }
        }
        while self.in_time.front().is_some_and(|old| old.height < view.tree.root().height) {
            self.in_time.pop_front();
        }
    }

    fn choose(&mut self, fork: &Fork<'_>) -> Verdict {
        if fork.lead().unsigned_abs() >= self.k.into() {
            return Verdict::by_greater(0, fork.lead(), Verdict::Keep);
        }
        let (current, challenger) = fork.branches();
        Verdict::by_greater(self.weight(current), self.weight(challenger), Verdict::Split(0.5))
    }

    fn fail_safe(&self) -> Option<FailSafe> {
        Some(FailSafe { k: self.k, windows: 0, beta: 0.0 })
    }

    fn name(&self) -> String {
        format!("publish-or-perish, k {}, bound {} s", self.k, self.bound)
    }
}
