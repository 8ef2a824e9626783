use petgraph::graph::{DiGraph, NodeIndex};

use crate::check::{self, Micros, NEVER};
use crate::plan::NOBODY;
use crate::{Error, Transaction};

/// How one transaction spread. Times are seconds from its birth.
#[derive(Clone, Debug, PartialEq)]
pub struct Spread {
    /// Its number, in order of birth.
    pub id: u32,
    /// Its birth, origin and fee rate.
    pub transaction: Transaction,
    /// The nodes that got it, the origin included.
    pub reached: usize,
    /// The time to each kept percentile of all nodes; `None` if it never got that far.
    pub percentiles: Vec<Option<f64>>,
    /// The nodes that passed it on quietly, each with the time at which it got
    /// it, and last the node that announced it; empty if the origin did.
    pub stem: Vec<(usize, f64)>,
    pub(crate) arrivals: Vec<f32>,
    pub(crate) senders: Vec<u32>,
}

impl Spread {
    /// When each node took the transaction into its mempool; infinite if it never did.
    ///
    /// # Errors
    /// Unless the run kept [`Keep::Arrivals`](crate::Keep::Arrivals).
    pub fn arrivals(&self) -> Result<&[f32], Error> {
        kept(&self.arrivals, "arrival times", "keep(Keep::Arrivals)")
    }

    /// Who first gave the transaction to whom, along the stem too. Graph node `i`
    /// is network node `i`; its weight is the time at which it first had the
    /// transaction, and an edge's is the time that the hop took.
    ///
    /// # Errors
    /// Unless the run kept [`Keep::Trees`](crate::Keep::Trees).
    pub fn tree(&self) -> Result<DiGraph<f32, f32>, Error> {
        let mut senders = kept(&self.senders, "trees", "keep(Keep::Trees)")?.to_vec();
        let mut times = self.arrivals.clone();
        let mut before = NOBODY;
        for &(node, time) in &self.stem {
            if time as f32 <= times[node] {
                (senders[node], times[node]) = (before, time as f32);
            }
            before = node as u32;
        }
        let mut tree = DiGraph::with_capacity(times.len(), self.reached);
        for &time in &times {
            tree.add_node(time);
        }
        for (node, &sender) in senders.iter().enumerate().filter(|(_, sender)| **sender != NOBODY) {
            tree.add_edge(
                sender.into(),
                NodeIndex::new(node),
                times[node] - times[sender as usize],
            );
        }
        Ok(tree)
    }

    /// Fills in the count and the percentiles from every node's arrival, which it reorders.
    pub(crate) fn rank(&mut self, arrivals: &mut [Micros], ranks: &[usize]) {
        let birth = check::micros(self.transaction.birth);
        self.reached = arrivals.iter().filter(|&&time| time != NEVER).count();
        let mut settled = 0;
        for &rank in ranks {
            let (_, &mut time, _) = arrivals[settled..].select_nth_unstable(rank - 1 - settled);
            self.percentiles.push((time != NEVER).then(|| check::seconds(time - birth)));
            settled = rank - 1;
        }
    }

    pub(crate) fn keep_arrivals(&mut self, arrivals: impl Iterator<Item = Micros>) {
        let birth = check::micros(self.transaction.birth);
        let since_birth =
            |time| if time == NEVER { f32::INFINITY } else { check::seconds(time - birth) as f32 };
        self.arrivals = arrivals.map(since_birth).collect();
    }
}

pub(crate) fn kept<'a, T>(
    values: &'a [T],
    what: &str,
    remedy: &'static str,
) -> Result<&'a [T], Error> {
    if values.is_empty() { Err(Error::NotKept { what: what.into(), remedy }) } else { Ok(values) }
}
