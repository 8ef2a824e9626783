use super::{Peer, RelayRule, Timing};
use crate::{Error, check};

parameters! {
    /// Every link, a monitor's too, waits its own exponential time for each
    /// transaction. A monitor with k links to a node gets k independent samples.
    Diffusion, DiffusionBuilder {
        /// The mean wait.
        mean: f64 = 2.0,
    }
}

impl DiffusionBuilder {
    fn check(&self) -> Result<(), Error> {
        check::delay("mean", self.mean).map(drop)
    }
}

impl RelayRule for Diffusion {
    fn name(&self) -> String {
        "diffusion".into()
    }

    fn timing(&self, _: &Peer) -> Timing {
        Timing::Delay { mean: self.0.mean, uniform: (0.0, 0.0) }
    }
}
