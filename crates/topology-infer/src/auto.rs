use crate::cover::Fitted;
use crate::messages::{Batching, Recording};
use crate::timeline::Timeline;
use crate::{
    Cover, Early, EdgeCorr, EdgeScorer, Error, Evidence, Inference, MaxCorr, PartialCorr,
    ThreshCorr, TimerFit, early,
};

/// Infers the graph with the default method, [`Auto`].
///
/// # Errors
/// If the job cannot fit in memory.
pub fn infer(observations: &gossip_sim::Observations) -> Result<Inference, Error> {
    Auto.infer(&Evidence::new(observations))
}

/// The names that [`method_by_name`] knows.
pub const METHODS: [&str; 7] =
    ["auto", "cover", "early", "max-corr", "thresh-corr", "edge-corr", "partial-corr"];

/// One of this crate's methods, with its default parameters.
///
/// # Errors
/// If `name` is not among [`METHODS`].
pub fn method_by_name(name: &str) -> Result<Box<dyn EdgeScorer>, Error> {
    Ok(match name {
        "auto" => Box::new(Auto),
        "cover" => Box::new(Cover),
        "early" => Box::new(Early),
        "max-corr" => Box::new(MaxCorr),
        "thresh-corr" => Box::new(ThreshCorr),
        "edge-corr" => Box::new(EdgeCorr::default()),
        "partial-corr" => Box::new(PartialCorr),
        _ => {
            return Err(Error::Parameter(format!(
                "the method must be one of {}, got {name:?}",
                METHODS.join(", ")
            )));
        }
    })
}

/// The default: [`Cover`] if the data shows that the monitor shares each node's
/// timer, and otherwise [`Early`]. [`Inference::method`] says which.
///
/// Where the probabilities could not be trusted it reports no link, and
/// [`Inference::declined`] says why.
#[derive(Clone, Copy, Debug, Default)]
pub struct Auto;

/// Below this leak rate the monitor is taken to share the timer. Real Core gives
/// about 0.02, and a monitor on a timer of its own 0.3 to 1.
const MOST_LEAK: f64 = 0.2;

/// Above this share of full messages, times show the backlog more than the graph.
const MOST_FULL: f64 = 0.5;

/// With fewer links a node than this, the peers that were heard cannot be what carries the gossip.
const LEAST_DEGREE: f64 = 2.0;

/// With fewer, the noise itself cannot be measured.
const LEAST_TRANSACTIONS: usize = 100;

impl EdgeScorer for Auto {
    fn infer(&self, evidence: &Evidence<'_>) -> Result<Inference, Error> {
        let timeline = Timeline::new(evidence)?;
        let batching = Batching::new(&timeline, evidence)?;
        let declined = |method: &str, timer: Option<TimerFit>, reason: String| {
            Ok(Inference {
                timer,
                declined: Some(reason),
                ..Inference::with_labels(method, evidence, Vec::new())?
            })
        };
        if batching.cap.is_some() && batching.full_share > MOST_FULL {
            let percent = 100.0 * batching.full_share;
            return declined(
                "auto",
                None,
                format!(
                    "{percent:.0}% of messages are full, so their times show the backlog, not the graph; record under a lighter load"
                ),
            );
        }
        let mut timer = None;
        if batching.flushes_everything() {
            let fitted =
                Fitted::new(Recording { evidence, timeline: &timeline, batching: &batching })?;
            if timer.insert(fitted.timer()).leak_rate < MOST_LEAK {
                let inference = fitted.infer()?;
                return doubt(&inference, evidence, 0.3)
                    .map_or(Ok(inference), |reason| declined("cover", timer, reason));
            }
        }
        let inference = early::infer(evidence, timeline, &batching)?;
        match doubt_of_early(&inference, evidence) {
            Some(reason) => declined("early", timer, reason),
            None => Ok(Inference { timer, ..inference }),
        }
    }
}

/// Why to decline Early's graph: its probabilities hold only where links stand well clear of the noise.
fn doubt_of_early(inference: &Inference, evidence: &Evidence<'_>) -> Option<String> {
    if let Some(reason) = doubt(inference, evidence, 0.75) {
        return Some(reason);
    }
    let links = inference.links().count();
    let degree = 2.0 * links as f64 / evidence.peers() as f64;
    if degree < LEAST_DEGREE {
        return Some(format!(
            "the likely links give a node only {degree:.1} peers, so most relay passes through \
             nodes that were not heard, and a link cannot be told from a path through one; \
             listen to more nodes"
        ));
    }
    let crowded = "most of the pairs that were examined look like links, \
                   which leaves too little noise to tell them from";
    (2 * links > inference.pairs().len()).then(|| crowded.into())
}

/// Why to decline, if the F1 that the probabilities themselves promise is below `least_f1`.
fn doubt(inference: &Inference, evidence: &Evidence<'_>, least_f1: f64) -> Option<String> {
    let (mut reported, mut correct, mut real) = (0.0, 0.0, 0.0);
    for pair in inference.pairs().iter().filter(|it| evidence.label(it.from, it.to).is_none()) {
        real += pair.edge.score;
        reported += f64::from(pair.is_link);
        correct += f64::from(pair.is_link) * pair.edge.score;
    }
    (evidence.transactions() < LEAST_TRANSACTIONS || 2.0 * correct <= least_f1 * (reported + real)).then(|| {
        let (transactions, peers) = (evidence.transactions(), evidence.peers());
        format!("{transactions} transactions from {peers} peers are too little data to tell links from noise; watch for longer")
    })
}
