mod earliness;
mod echo;
mod mixture;
mod regress;

use btc_research_linalg::correlation;

use crate::messages::{Batching, Recording};
use crate::timeline::Timeline;
use crate::{EdgeScorer, Error, Evidence, Inference};

/// Infers links under any gossip, from who is among the first to announce; late
/// times are mostly the monitor's own wait.
///
/// Each announcement gets an earliness. Each node's earliness is regressed on the
/// few others' that predict it, the echoes of two-hop paths are taken out, and a
/// mixture of links and noise, fitted to what is left, gives each pair its probability.
/// It finds no direction. It takes O(n² T) time and O(n² + n T) memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Early;

impl EdgeScorer for Early {
    fn infer(&self, evidence: &Evidence<'_>) -> Result<Inference, Error> {
        let timeline = Timeline::new(evidence)?;
        let batching = Batching::new(&timeline, evidence)?;
        infer(evidence, timeline, &batching)
    }
}

pub(crate) fn infer(
    evidence: &Evidence<'_>,
    timeline: Timeline,
    batching: &Batching,
) -> Result<Inference, Error> {
    evidence.ensure_fits(4.0, 8.0)?;
    let earliness = earliness::earliness(Recording { evidence, timeline: &timeline, batching })?;
    drop(timeline);
    let correlation = correlation(evidence.transactions(), evidence.peers(), &|row, mut values| {
        for group in &earliness {
            let part =
                values.split_off_mut(..group.ncols()).expect("the groups hold each peer once");
            part.copy_from_slice(group.row(row).to_slice().expect("rows are contiguous"));
        }
    });
    drop(earliness);
    let strengths = regress::strengths(correlation, evidence)?;
    Inference::with_labels("early", evidence, echo::links(&strengths, evidence)?)
}
