use btc_research_run::map_indexed;
use ndarray::Array2;

use crate::Error;
use crate::hazard::Hazard;
use crate::messages::Recording;
use crate::timeline::{LEVELS, Timeline, UNHEARD};

/// Peers whose columns are computed together.
const PEERS_A_TASK: usize = 64;

/// Added to every rank, so that one first place does not outweigh all else.
const FLOOR_PEERS: f64 = 2.0;

/// For each transaction and peer, 1 / √u, where u is the share of peers that
/// were as early; NaN if it was not heard. The peers come in groups, a matrix each.
///
/// Where messages are flushes, u is of the time at which the peer got the
/// transaction, averaged over the interval in which that lies. A late flush then no longer looks like a late peer.
pub(super) fn earliness(recording: Recording<'_>) -> Result<Vec<Array2<f32>>, Error> {
    let Recording { evidence, timeline, batching } = recording;
    let by_interval = batching.flushes_everything().then(|| by_interval(recording));
    let by_level = by_level(timeline);
    let column = |peer: usize| {
        let mut column = vec![f32::NAN; timeline.transactions];
        if let Some(table) = &by_interval {
            for receipt in batching.receipts(timeline, peer) {
                column[receipt.transaction as usize] = table[receipt.levels.map(usize::from)];
            }
        } else {
            for (row, &heard) in
                timeline.heard(peer).iter().enumerate().filter(|it| *it.1 != UNHEARD)
            {
                column[row] = by_level[usize::from(timeline.level_after(row, heard + 1))];
            }
        }
        column
    };
    Ok(map_indexed(
        "measuring earliness",
        timeline.peers.div_ceil(PEERS_A_TASK),
        &evidence.progress,
        |task| {
            let columns: Vec<_> =
                (task * PEERS_A_TASK..timeline.peers).take(PEERS_A_TASK).map(column).collect();
            Array2::from_shape_fn((timeline.transactions, columns.len()), |(row, place)| {
                columns[place][row]
            })
        },
    )?)
}

fn floor(timeline: &Timeline) -> f64 {
    FLOOR_PEERS / timeline.peers.max(1) as f64
}

fn by_level(timeline: &Timeline) -> [f32; LEVELS] {
    std::array::from_fn(|level| (timeline.share_at(level) + floor(timeline)).powf(-0.5) as f32)
}

fn by_interval(recording: Recording<'_>) -> Array2<f32> {
    let mut hazard = Hazard::typical(recording.timeline);
    hazard.fit(&recording.batching.intervals, &[], 100);
    let roots: [f64; LEVELS] = std::array::from_fn(|level| {
        (floor(recording.timeline) - (-hazard.at(level)).exp_m1()).sqrt()
    });
    Array2::from_shape_fn((LEVELS, LEVELS), |(after, by)| {
        let (after, by) = Hazard::span(after, by);
        // The mean of 1 / √u from a to b.
        (2.0 / (roots[after] + roots[by])) as f32
    })
}
