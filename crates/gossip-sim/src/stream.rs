use std::collections::VecDeque;
use std::iter::Peekable;

use btc_research_run::subseed;
use rayon::prelude::*;

use crate::check::{self, NEVER};
use crate::engine::{BATCH, Batch, Choice, Events, Listener, shortest_path};
use crate::load::Births;
use crate::{Error, Segment, Simulation, Transaction};

/// Pairs of a link's end and a transaction, below which threads cost more than they save.
const SERIAL_WORK: usize = 1_000_000;

/// The segments of a run, computed as they are asked for. It ends after an error.
pub struct Stream<'a> {
    simulation: &'a Simulation<'a>,
    source: Option<Source<'a>>,
    finished: u64,
}

enum Source<'a> {
    Events(Box<Events<'a>>),
    Batches(Box<Batches<'a>>),
}

/// A fast engine: batches of transactions run apart, and the listener joins them.
struct Batches<'a> {
    births: Peekable<Births<'a>>,
    ready: VecDeque<Batch>,
    listener: Listener<'a>,
}

impl Simulation<'_> {
    /// Runs a little at a time, so that a long run needs no more memory than a short one.
    ///
    /// ```
    /// use gossip_sim::{Load, Network, Simulation};
    ///
    /// let network = Network::core_like(50, 0).build()?;
    /// let simulation = Simulation::builder(&network).load(Load::steady(5_000, 3.5)).build()?;
    /// let mut reached = 0;
    /// for segment in simulation.stream() {
    ///     reached += segment?.spreads.iter().map(|spread| spread.reached).sum::<usize>();
    /// }
    /// assert_eq!(reached, 50 * 5_000);
    /// # Ok::<(), gossip_sim::Error>(())
    /// ```
    pub fn stream(&self) -> Stream<'_> {
        let births =
            self.settings.load.births(self.plan.nodes(), subseed(self.settings.seed, 2)).peekable();
        let source = match &self.choice {
            Choice::Events { serial } => {
                Source::Events(Box::new(Events::new(self, serial, births)))
            }
            _ => Source::Batches(Box::new(Batches {
                births,
                ready: VecDeque::new(),
                listener: Listener::new(self),
            })),
        };
        Stream { simulation: self, source: Some(source), finished: 0 }
    }
}

impl Batches<'_> {
    fn next(&mut self, simulation: &Simulation<'_>) -> Result<Option<Segment>, Error> {
        if self.ready.is_empty() {
            self.compute(simulation)?;
        }
        let Some(batch) = self.ready.pop_front() else { return Ok(None) };
        let next = self
            .ready
            .front()
            .map(|next| next.spreads[0].transaction)
            .or(self.births.peek().map(|next| next.1));
        let settled = next.map_or(NEVER, |next| check::micros(next.birth));
        let announcements = self.listener.listen(&batch, settled)?;
        Ok(Some(Segment {
            spreads: batch.spreads,
            traffic: batch.traffic,
            announcements,
            settled,
            ..Segment::default()
        }))
    }

    /// Runs enough batches to keep every thread busy.
    fn compute(&mut self, simulation: &Simulation<'_>) -> Result<(), Error> {
        let plan = &simulation.plan;
        let ends = 2 * plan.links + plan.taps.len() + 100;
        let is_small = ends * simulation.settings.load.transactions < SERIAL_WORK;
        let batches =
            if is_small { 1 } else { rayon::current_num_threads() * (100_000 / ends).clamp(1, 16) };
        let transactions: Vec<_> = self.births.by_ref().take(batches * BATCH).collect();
        let run = |batch: &[(u32, Transaction)]| match &simulation.choice {
            Choice::BitSets(wiring) => wiring.run(simulation, batch),
            _ => shortest_path(simulation, batch),
        };
        self.ready = if is_small {
            transactions.chunks(BATCH).map(run).collect::<Result<_, _>>()?
        } else {
            transactions.par_chunks(BATCH).with_max_len(1).map(run).collect::<Result<_, _>>()?
        };
        Ok(())
    }
}

impl Stream<'_> {
    fn advance(&mut self) -> Result<Option<Segment>, Error> {
        let segment = match &mut self.source {
            Some(Source::Events(events)) => events.next_segment()?,
            Some(Source::Batches(batches)) => batches.next(self.simulation)?,
            None => return Ok(None),
        };
        let settings = &self.simulation.settings;
        self.finished += segment.as_ref().map_or(0, |segment| segment.spreads.len() as u64);
        settings.progress.report(
            "relaying transactions",
            self.finished,
            Some(settings.load.transactions as u64),
        )?;
        Ok(segment)
    }
}

impl Iterator for Stream<'_> {
    type Item = Result<Segment, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let segment = self.advance().transpose();
        if !matches!(segment, Some(Ok(_))) {
            self.source = None;
        }
        segment
    }
}
