use rand_distr::{Distribution, StandardNormal};

use crate::draw::Draws;
use crate::{Error, check};

/// The time that a message takes one way on a link, in seconds. It is fixed for the link's life.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Latency {
    /// The same on every link.
    Constant(f64),
    /// Drawn once for each link.
    LogNormal {
        /// The mean over links.
        mean: f64,
        /// The standard deviation as a share of the mean.
        variation: f64,
    },
    /// One for each link, in order. A link that replaces another takes its latency.
    PerLink(Vec<f64>),
}

impl Default for Latency {
    fn default() -> Self {
        Self::Constant(0.01)
    }
}

impl Latency {
    pub(crate) fn check(&self, links: usize) -> Result<(), Error> {
        let all = match self {
            Self::Constant(latency) => std::slice::from_ref(latency),
            Self::LogNormal { mean, variation } => {
                check::within("latency variation", *variation, 0.0..=10.0)?;
                std::slice::from_ref(mean)
            }
            Self::PerLink(all) => {
                check::within("the number of latencies", all.len(), links..=links)?;
                all
            }
        };
        all.iter().try_for_each(|&latency| check::delay("latency in seconds", latency).map(drop))
    }

    /// The latency of one link, in microseconds.
    pub(crate) fn of(&self, key: u64, link: usize) -> u32 {
        let seconds = match self {
            Self::Constant(latency) => *latency,
            Self::LogNormal { mean, variation } => {
                let variance = variation.powi(2).ln_1p();
                let normal: f64 = StandardNormal.sample(&mut Draws::new(key, link as u64));
                mean * (normal * variance.sqrt() - variance / 2.0).exp()
            }
            Self::PerLink(all) => all[link],
        };
        check::micros(seconds).try_into().unwrap_or(u32::MAX)
    }
}
