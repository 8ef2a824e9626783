use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::require;

pub(crate) const BITCOIN_INTERVAL: f64 = 600.0;

/// The parameters of a [`Simulation`](crate::Simulation), not yet checked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct SimulationBuilder {
    pub(crate) blocks: u64,
    pub(crate) runs: usize,
    pub(crate) seed: u64,
    pub(crate) block_interval: f64,
    pub(crate) longest_race: usize,
}

impl Default for SimulationBuilder {
    fn default() -> Self {
        let block_interval = BITCOIN_INTERVAL;
        Self { blocks: 10_000, runs: 100, seed: 0, block_interval, longest_race: 100_000 }
    }
}

impl SimulationBuilder {
    /// The blocks mined in each run, stale ones included; 10,000 by default.
    pub fn blocks(self, blocks: u64) -> Self {
        Self { blocks, ..self }
    }

    /// The number of independent runs, at most ten million; 100 by default.
    pub fn runs(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// The seed; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The mean seconds between blocks; 600 by default.
    pub fn block_interval(self, seconds: f64) -> Self {
        Self { block_interval: seconds, ..self }
    }

    /// A run stops, as unfinished, soon after one race holds more blocks than
    /// this; 100,000 by default. It bounds memory, at about 150 bytes a block.
    pub fn longest_race(self, blocks: usize) -> Self {
        Self { longest_race: blocks, ..self }
    }

    /// Checks the parameters.
    ///
    /// # Errors
    /// [`Error::OutOfRange`], naming the one at fault.
    pub fn build(self) -> Result<crate::Simulation, Error> {
        let Self { blocks, runs, block_interval: interval, longest_race: race, .. } = self;
        require(blocks > 0, "blocks", "at least 1", 0.0)?;
        require((1..=10_000_000).contains(&runs), "runs", "from 1 to ten million", runs as f64)?;
        let range = "from 0.001 to 1e6 seconds";
        require((1e-3..=1e6).contains(&interval), "the block interval", range, interval)?;
        let span = blocks as f64 * interval;
        require(span <= 4e12, "blocks times the block interval", "at most 4e12 seconds", span)?;
        let range = "from 1 to two million blocks";
        require((1..=2_000_000).contains(&race), "the longest race", range, race as f64)?;
        Ok(crate::Simulation { plan: self })
    }
}
