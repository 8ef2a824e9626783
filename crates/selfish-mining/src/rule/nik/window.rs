use std::fmt;

use btc_research_run::{Generator, stream};
use rand::RngExt;

use super::Basis;
use crate::Time;

/// What an interval τ is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// τ mean block intervals of time; ticks come before the next block.
    Time,
    /// τ - 1, τ or τ + 1 mined blocks, evenly; a window ends with its last interval.
    Blocks,
    /// As `Blocks`, but a window ends one block later, and the verdict on that
    /// block counts in the next window.
    BlocksEndingLate,
}

/// How a window's verdicts become the reinforcement signal β. The paper calls
/// the two equal, which they are only if every interval holds one verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Equation 4: the share of verdicts that were by weight; 0 if there was none.
    ShareOfVerdicts,
    /// Equation 5: the share of intervals with a verdict by weight. Both presets use this.
    ShareOfIntervals,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    intervals: u32,
    weighed_intervals: u32,
    by_length: u64,
    by_weight: u64,
    by_weight_before_interval: u64,
}

impl Counts {
    fn end_interval(&mut self) {
        self.intervals += 1;
        self.weighed_intervals += u32::from(self.by_weight > self.by_weight_before_interval);
        self.by_weight_before_interval = self.by_weight;
    }

    fn record(&mut self, basis: Basis) {
        self.by_length += u64::from(basis == Basis::Length);
        self.by_weight += u64::from(basis == Basis::Weight);
    }

    fn beta(&self, signal: Signal) -> f64 {
        let (part, whole) = match signal {
            Signal::ShareOfVerdicts => (self.by_weight, self.by_weight + self.by_length),
            Signal::ShareOfIntervals => (self.weighed_intervals.into(), self.intervals.into()),
        };
        part as f64 / whole.max(1) as f64
    }
}

impl Signal {
    /// The β of a window, given the verdicts of each of its intervals.
    ///
    /// ```
    /// use selfish_mining::rule::nik::{Basis::{Length, Weight}, Signal};
    ///
    /// // The paper's Figure 4.
    /// let window: [&[_]; 5] = [&[Length], &[Length], &[Weight], &[Length], &[Weight]];
    /// assert_eq!(Signal::ShareOfIntervals.beta(&window), 0.4);
    /// ```
    pub fn beta(self, intervals: &[&[Basis]]) -> f64 {
        let mut counts = Counts::default();
        for verdicts in intervals {
            verdicts.iter().for_each(|&basis| counts.record(basis));
            counts.end_interval();
        }
        counts.beta(self)
    }
}

/// Cuts a run into intervals and windows, and counts their verdicts.
#[derive(Clone, Debug)]
pub(super) struct Window {
    clock: Clock,
    signal: Signal,
    tau: u32,
    intervals: u32,
    counts: Counts,
    blocks_left: u64,
    tick: Time,
    next_tick: Time,
    rng: Generator,
}

impl Window {
    pub fn new(clock: Clock, signal: Signal, tau: u32, intervals: u32) -> Self {
        let (counts, blocks_left, tick, next_tick) = Default::default();
        let rng = stream(0, 1);
        Self { clock, signal, tau, intervals, counts, blocks_left, tick, next_tick, rng }
    }

    pub fn start(&mut self, seed: u64, block_interval: f64) {
        self.rng = stream(seed, 1);
        self.counts = Counts::default();
        self.blocks_left = self.draw_length();
        self.tick = Time::from_seconds(f64::from(self.tau) * block_interval).max(Time(1));
        self.next_tick = self.tick;
    }

    #[inline]
    pub fn record(&mut self, basis: Basis) {
        self.counts.record(basis);
    }

    #[inline]
    pub fn record_weight_if(&mut self, weighed: bool) {
        self.counts.by_weight += u64::from(weighed);
    }

    /// Moves on to a block found at `now`; true if an interval ended before it.
    #[inline]
    pub fn advance(&mut self, now: Time, mut end_window: impl FnMut(f64)) -> bool {
        if self.clock == Clock::Time {
            let ticked = now >= self.next_tick;
            while now >= self.next_tick && self.next_tick != Time::NEVER {
                self.next_tick = self.next_tick.plus(self.tick);
                self.end_interval(&mut end_window);
            }
            return ticked;
        }
        let ticked = self.blocks_left == 0;
        if ticked {
            let late = self.end_interval(end_window) && self.clock == Clock::BlocksEndingLate;
            self.blocks_left = self.draw_length() + u64::from(late);
        }
        self.blocks_left -= 1;
        ticked
    }

    #[inline]
    fn end_interval(&mut self, end_window: impl FnOnce(f64)) -> bool {
        self.counts.end_interval();
        let ended = self.counts.intervals == self.intervals;
        if ended {
            end_window(std::mem::take(&mut self.counts).beta(self.signal));
        }
        ended
    }

    #[inline]
    fn draw_length(&mut self) -> u64 {
        (u64::from(self.tau) - 1 + u64::from(self.rng.random_range(0..3u32))).max(1)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "τ {}, n {}, {:?}, {:?}", self.tau, self.intervals, self.clock, self.signal)
    }
}
