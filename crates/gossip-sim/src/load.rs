use btc_research_run::{Generator, stream};
use rand::RngExt;
use rand_distr::weighted::WeightedIndex;
use rand_distr::{Distribution, Exp1, StandardNormal};

use crate::{Error, check};

/// The latest birth, in seconds; microseconds stay exact in a float up to here.
const MAX_SECONDS: f64 = 1e9;

/// One transaction of a run.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Transaction {
    /// Seconds from the start of the run until its origin has it.
    pub birth: f64,
    /// The node that makes it.
    pub origin: usize,
    /// Decides which entries a full flush sends first.
    pub fee_rate: f64,
}

/// Which nodes make the transactions.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Origins {
    /// Any node, with equal chance.
    Uniform,
    /// Node `i` in proportion to entry `i`; nodes past the end make none.
    Weighted(Vec<f64>),
    /// These nodes in turn, starting over after the last.
    Given(Vec<usize>),
}

impl Origins {
    /// The origins of the [`DelayCorrelation`](crate::relay::DelayCorrelation) model:
    /// node x = 1 to `nodes` has weight |x^-a − (x + 1)^-a|, with a such that the
    /// first tenth make half of the transactions.
    pub fn concentrated(nodes: usize) -> Self {
        let mass = |from: f64, to: f64, a: f64| (from.powf(-a) - to.powf(-a)).abs();
        let (tenth, all) = (nodes as f64 / 10.0 + 1.0, nodes as f64 + 1.0);
        // The first tenth's share grows with a, from a tenth at a = -1.
        let (mut low, mut high) = (-1.0, 9.0);
        for _ in 0..50 {
            let a = f64::midpoint(low, high);
            *(if mass(1.0, tenth, a) < 0.5 * mass(1.0, all, a) { &mut low } else { &mut high }) = a;
        }
        Self::Weighted((1..=nodes).map(|x| mass(x as f64, x as f64 + 1.0, high)).collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
struct Bursts {
    rate: f64,
    length: f64,
    period: f64,
}

/// The transactions of a run. It is checked when the simulation is built.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[must_use]
pub struct Load {
    pub(crate) transactions: usize,
    rate: f64,
    bursts: Option<Bursts>,
    origins: Origins,
    fee_rates: (f64, f64),
    pub(crate) bytes: u32,
    given: Option<Vec<Transaction>>,
}

impl Load {
    /// A Poisson stream of `rate` transactions a second, from uniform origins.
    pub fn steady(transactions: usize, rate: f64) -> Self {
        Self {
            transactions,
            rate,
            bursts: None,
            origins: Origins::Uniform,
            fee_rates: (10.0, 1.0),
            bytes: 250,
            given: None,
        }
    }

    /// Exactly these transactions; they are numbered in order of birth.
    pub fn given(mut transactions: Vec<Transaction>) -> Self {
        transactions.sort_by(|a, b| a.birth.total_cmp(&b.birth));
        let steady = Self::steady(transactions.len(), 1.0);
        Self { given: Some(transactions), ..steady }
    }

    /// For the first `length` seconds of every `period`, the rate is `rate` instead.
    pub fn bursts(self, rate: f64, length: f64, period: f64) -> Self {
        Self { bursts: Some(Bursts { rate, length, period }), ..self }
    }

    /// Says which nodes make the transactions.
    pub fn origins(self, origins: Origins) -> Self {
        Self { origins, ..self }
    }

    /// Fee rates are lognormal with this median and standard deviation of the logarithm; 10 and 1 by default.
    pub fn fee_rates(self, median: f64, log_deviation: f64) -> Self {
        Self { fee_rates: (median, log_deviation), ..self }
    }

    /// The size of a transaction in bytes; 250 by default.
    pub fn bytes(self, bytes: u32) -> Self {
        Self { bytes, ..self }
    }

    pub(crate) fn check(&self, nodes: usize) -> Result<(), Error> {
        check::within("the number of transactions", self.transactions, 1..=u32::MAX as usize)?;
        for transaction in self.given.iter().flatten() {
            check::within("a birth time", transaction.birth, 0.0..=MAX_SECONDS)?;
            check::within("a fee rate", transaction.fee_rate, 0.0..=f64::MAX)?;
            check::node("an origin", transaction.origin, nodes)?;
        }
        let least_rate = self.transactions as f64 / MAX_SECONDS;
        check::within("the rate of transactions", self.rate, least_rate..=1e6)?;
        if let Some(Bursts { rate, length, period }) = self.bursts {
            check::within("the rate in a burst", rate, least_rate..=1e6)?;
            check::within("the period of bursts", period, 0.001..=MAX_SECONDS)?;
            check::within("the length of a burst", length, 0.0..=period)?;
        }
        check::within("the median fee rate", self.fee_rates.0, 0.0..=1e12)?;
        check::within("the deviation of fee rates", self.fee_rates.1, 0.0..=10.0)?;
        match &self.origins {
            Origins::Uniform => Ok(()),
            Origins::Weighted(weights) => {
                check::within("the number of origin weights", weights.len(), 1..=nodes)?;
                weights.iter().try_for_each(|&weight| {
                    check::within("an origin weight", weight, 0.0..=1e200).map(drop)
                })?;
                check::within("the sum of origin weights", weights.iter().sum(), 1e-200..=f64::MAX)
                    .map(drop)
            }
            Origins::Given(origins) if origins.is_empty() => {
                Err(check::refusal("the origins", "at least one node", origins))
            }
            Origins::Given(origins) => {
                origins.iter().try_for_each(|&node| check::node("an origin", node, nodes).map(drop))
            }
        }
    }

    /// The least and the greatest rate; of given transactions, the mean and the busiest ten seconds.
    pub(crate) fn rates(&self) -> (f64, f64) {
        let window = 10.0;
        let Some(given) = &self.given else {
            let burst = self.bursts.map_or(self.rate, |bursts| bursts.rate);
            return (self.rate.min(burst), self.rate.max(burst));
        };
        let within = |first: usize| {
            given[first..].partition_point(|it| it.birth < given[first].birth + window)
        };
        let span = given.last().map_or(0.0, |last| last.birth - given[0].birth);
        (
            given.len() as f64 / (span + window),
            (0..given.len()).map(within).max().unwrap_or(0) as f64 / window,
        )
    }

    pub(crate) fn births(&self, nodes: usize, seed: u64) -> Births<'_> {
        let weighted = match &self.origins {
            Origins::Weighted(weights) => {
                Some(WeightedIndex::new(weights).expect("the weights were checked"))
            }
            _ => None,
        };
        Births { load: self, nodes, weighted, rng: stream(seed, 0), made: 0, expected: 0.0 }
    }
}

/// A checked load's transactions, in order of birth.
pub(crate) struct Births<'a> {
    load: &'a Load,
    nodes: usize,
    weighted: Option<WeightedIndex<f64>>,
    rng: Generator,
    made: usize,
    /// The integral of the rate up to the last birth.
    expected: f64,
}

impl Births<'_> {
    fn draw(&mut self) -> Transaction {
        let (load, rng) = (self.load, &mut self.rng);
        self.expected += Distribution::<f64>::sample(&Exp1, rng);
        let birth =
            load.bursts.map_or(self.expected / load.rate, |Bursts { rate, length, period }| {
                let in_burst = rate * length;
                let in_period = in_burst + load.rate * (period - length);
                let rest = self.expected % in_period;
                let offset = if rest < in_burst {
                    rest / rate
                } else {
                    length + (rest - in_burst) / load.rate
                };
                self.expected.div_euclid(in_period) * period + offset
            });
        let origin = match (&load.origins, &self.weighted) {
            (_, Some(weighted)) => weighted.sample(rng),
            (Origins::Given(origins), _) => origins[self.made % origins.len()],
            _ => rng.random_range(0..self.nodes),
        };
        let normal: f64 = StandardNormal.sample(rng);
        Transaction {
            birth,
            origin,
            fee_rate: load.fee_rates.0 * (load.fee_rates.1 * normal).exp(),
        }
    }
}

impl Iterator for Births<'_> {
    type Item = (u32, Transaction);

    fn next(&mut self) -> Option<Self::Item> {
        if self.made == self.load.transactions {
            return None;
        }
        let made = if let Some(given) = &self.load.given { given[self.made] } else { self.draw() };
        self.made += 1;
        Some((
            self.made as u32 - 1,
            Transaction { birth: check::seconds(check::micros(made.birth)), ..made },
        ))
    }
}
