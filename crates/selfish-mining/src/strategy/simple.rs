use super::{Action, Event, Strategy, View};
use crate::error::seconds;
use crate::{Error, Time};

/// Publishes each block at once, and mines on the public tip.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Honest;

impl Strategy for Honest {
    #[inline]
    fn act(&mut self, view: &View<'_>) -> Action {
        if view.event == Event::Found { Action::PUBLISH_ALL } else { Action::ADOPT }
    }

    fn name(&self) -> String {
        "honest".into()
    }
}

/// Mines on the parent of the tip whenever the tip is another's, and publishes at once.
///
/// Under [`Nik`](crate::rule::Nik) its block is the later sibling and always
/// wins, so it earns α / (1 - α + α²) for any K, with true timestamps and no withholding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Undercut {
    window: Option<f64>,
    undercutting: bool,
}

impl Undercut {
    /// Undercuts only for this long after each block, to fit a rule's freshness window.
    ///
    /// # Errors
    /// If the time is negative or not finite.
    pub fn within(window_seconds: f64) -> Result<Self, Error> {
        Ok(Self { window: Some(seconds("the window", window_seconds)?), undercutting: false })
    }
}

impl Strategy for Undercut {
    #[inline]
    fn act(&mut self, view: &View<'_>) -> Action {
        self.undercutting = false;
        match view.event {
            Event::Found => Action::PUBLISH_ALL,
            Event::Accepted | Event::Split | Event::Deferred => Action::Wait,
            Event::Heard | Event::Followed | Event::Rejected => {
                self.undercutting = !view.owns(view.public_tip());
                Action::Adopt { behind: self.undercutting.into() }
            }
        }
    }

    #[inline]
    fn patience(&self) -> Option<f64> {
        self.window.filter(|_| self.undercutting)
    }

    fn name(&self) -> String {
        self.window.map_or("undercut".into(), |window| format!("undercut within {window} s"))
    }
}

/// Seconds; longer than any race lasts.
pub(crate) const FAR_AHEAD: f64 = 1e9;

/// Any strategy, with timestamps in the future.
#[derive(Clone, Debug, PartialEq)]
pub struct Forged<S> {
    strategy: S,
    ahead: f64,
}

impl<S: Strategy> Forged<S> {
    /// Timestamps later than any honest block will have.
    pub fn new(strategy: S) -> Self {
        Self { strategy, ahead: FAR_AHEAD }
    }

    /// Timestamps this far ahead; Bitcoin allows 7,200 seconds.
    ///
    /// # Errors
    /// If the time is negative or not finite.
    pub fn ahead(strategy: S, seconds_ahead: f64) -> Result<Self, Error> {
        Ok(Self { strategy, ahead: seconds("the time ahead", seconds_ahead)? })
    }
}

impl<S: Strategy> Strategy for Forged<S> {
    #[inline]
    fn act(&mut self, view: &View<'_>) -> Action {
        self.strategy.act(view)
    }

    fn name(&self) -> String {
        format!("{} with forged timestamps", self.strategy.name())
    }

    fn start(&mut self, seed: u64) {
        self.strategy.start(seed);
    }

    #[inline]
    fn timestamp(&mut self, now: Time) -> Time {
        self.strategy.timestamp(now).plus_seconds(self.ahead)
    }

    #[inline]
    fn patience(&self) -> Option<f64> {
        self.strategy.patience()
    }
}
