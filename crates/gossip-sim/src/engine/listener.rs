//! The monitors' links under a fast engine. A monitor announces nothing, so its
//! links carry every transaction and the limit on a flush always matters.

use rayon::prelude::*;

use super::queue::{Entry, Queue};
use super::{Batch, Departure};
use crate::check::{Micros, NEVER};
use crate::draw::next_flush;
use crate::plan::{Plan, Wait};
use crate::{Announcement, Error, Simulation};

/// Taps that one thread takes at a time.
const TAPS_A_TASK: usize = 256;

#[derive(Clone, Default)]
struct Line {
    /// Entries whose flush is later than all that is settled.
    pending: Vec<(Departure, Entry)>,
    /// What full flushes left behind, and the timer's next flush if there is any.
    queue: Queue,
    next_flush: Option<Micros>,
}

pub(crate) struct Listener<'a> {
    plan: &'a Plan,
    monitors: usize,
    lines: Vec<Line>,
}

impl<'a> Listener<'a> {
    pub(crate) fn new(simulation: &'a Simulation<'_>) -> Self {
        let plan = &simulation.plan;
        Self {
            plan,
            monitors: simulation.settings.monitors.len(),
            lines: vec![Line::default(); plan.taps.len()],
        }
    }

    /// Takes the next batch, and gives what each monitor hears of messages sent
    /// before `settled`, the next birth, which no later batch can change.
    pub(crate) fn listen(
        &mut self,
        batch: &Batch,
        settled: Micros,
    ) -> Result<Vec<Vec<Announcement>>, Error> {
        let (plan, monitors) = (self.plan, self.monitors);
        let entries = batch.spreads.iter().map(|it| Entry {
            transaction: it.id,
            fee_rate: it.transaction.fee_rate as f32,
            reconcile: false,
        });
        let entries: Vec<_> = entries.collect();
        let task = |(task, lines): (usize, &mut [Line])| {
            let mut heard = vec![Vec::new(); monitors];
            for (tap, line) in (task * TAPS_A_TASK..).zip(lines) {
                let departures = batch.departures[tap * entries.len()..].iter().copied();
                line.pending.extend(
                    departures.zip(entries.iter().copied()).filter(|it| it.0 != Departure::NONE),
                );
                line.release(plan, tap, settled, &mut heard[plan.taps[tap].monitor])?;
            }
            Ok(heard)
        };
        let parts: Result<Vec<_>, Error> = if self.lines.len() <= TAPS_A_TASK {
            self.lines.chunks_mut(TAPS_A_TASK).enumerate().map(task).collect()
        } else {
            self.lines.par_chunks_mut(TAPS_A_TASK).enumerate().map(task).collect()
        };
        let parts = parts?;
        Ok((0..monitors)
            .map(|monitor| parts.iter().map(|part| &part[monitor][..]).collect::<Vec<_>>().concat())
            .collect())
    }
}

impl Line {
    fn release(
        &mut self,
        plan: &Plan,
        tap: usize,
        settled: Micros,
        heard: &mut Vec<Announcement>,
    ) -> Result<(), Error> {
        let (end, tap) = (&plan.tap_ends[tap], &plan.taps[tap]);
        self.pending.retain(|&(departure, entry)| {
            let leaves = !departure.is_queued() && departure.time() < settled;
            heard.extend(leaves.then(|| tap.hear(entry.transaction, departure.time())).flatten());
            !leaves
        });
        let Wait::Timer { mean, .. } = end.wait else { return Ok(()) };
        self.pending.sort_unstable_by_key(|it| it.0);
        let mut taken = 0;
        loop {
            let next = self.pending.get(taken).map_or(NEVER, |it| it.0.time());
            let now = next.min(self.next_flush.unwrap_or(NEVER));
            if now >= settled {
                break;
            }
            let due = self.pending[taken..].iter().take_while(|it| it.0.time() == now).count();
            self.queue.entries.extend(self.pending[taken..][..due].iter().map(|it| it.1));
            taken += due;
            heard.extend(
                self.queue
                    .flush(plan, tap.node, now)?
                    .filter_map(|entry| tap.hear(entry.transaction, now)),
            );
            let is_left = !self.queue.entries.is_empty();
            self.next_flush =
                is_left.then(|| next_flush(plan.timer_key(tap.node, end), mean, now + 1));
        }
        self.pending.drain(..taken);
        Ok(())
    }
}
