use btc_research_run::Generator;
use rand::RngExt;
use rand_distr::Exp1;

const TICKS_A_SECOND: f64 = 1e6;

/// An instant of simulated time, in whole microseconds since the run began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub(crate) i64);

impl Time {
    pub(crate) const NEVER: Self = Self(i64::MAX);

    /// The instant this many seconds after the start.
    #[inline]
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * TICKS_A_SECOND + 0.5) as i64)
    }

    /// Seconds since the start.
    #[inline]
    pub fn seconds(self) -> f64 {
        self.0 as f64 / TICKS_A_SECOND
    }

    /// Seconds from `earlier` to this instant; negative if it is later.
    #[inline]
    pub fn seconds_since(self, earlier: Self) -> f64 {
        Self(self.0.saturating_sub(earlier.0)).seconds()
    }

    /// The instant this many seconds later.
    #[inline]
    #[must_use]
    pub fn plus_seconds(self, seconds: f64) -> Self {
        self.plus(Self::from_seconds(seconds))
    }

    #[inline]
    pub(crate) fn plus(self, span: Self) -> Self {
        Self(self.0.saturating_add(span.0))
    }

    /// When the next block is found. No two are found at one instant.
    #[inline]
    pub(crate) fn next_block(self, mean_seconds: f64, rng: &mut Generator) -> Self {
        let gap = rng.sample::<f64, _>(Exp1) * (mean_seconds * TICKS_A_SECOND);
        self.plus(Self((gap + 1.0) as i64))
    }
}
