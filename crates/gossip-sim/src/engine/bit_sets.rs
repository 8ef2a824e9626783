//! Runs a batch of transactions as the bits of one word a node. A flush is
//! `held[from] & !requested[to]`, and only a result that is not empty makes an event.
//!
//! Flushes are a function of the seed and the time, so batches that overlap in
//! time see the same ones, and together are exactly one long run.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use btc_research_run::stream;

use super::launch::Launch;
use super::wiring::{TICK, Wire, Wiring};
use super::{BATCH, Batch, Departure};
use crate::check::{self, NEVER};
use crate::draw::{below, mix, next_flush};
use crate::plan::{Held, NOBODY, Plan, Wait};
use crate::traffic::Meter;
use crate::{Error, Keep, Simulation, Spread, Transaction};

type Set = u128;

#[derive(Clone, Copy)]
struct Delivery {
    set: Set,
    from: u32,
    to: u32,
}

struct Waiting {
    set: Set,
    /// The low bits of the tick at which the wait ends.
    until: u32,
    from: u32,
    to: u32,
    travel: u16,
}

struct Flood<'a> {
    wiring: &'a Wiring,
    first_tick: u64,
    tick: u64,
    /// One longer than the network, for the node of idle wires.
    held: Vec<Set>,
    requested: Vec<Set>,
    waiting: Vec<Set>,
    /// What each link has carried; empty unless traffic is counted.
    announced: Vec<Set>,
    /// The deliveries of each tick, round a wheel.
    wheel: Vec<Vec<Delivery>>,
    waits: VecDeque<Waiting>,
    /// Arrivals, and announcements if they are counted, still to come.
    outstanding: u64,
    tally: Tally,
    /// By node and then transaction, in ticks from the first; empty unless needed.
    arrivals: Vec<u32>,
    senders: Vec<u32>,
    meter: Meter,
}

/// Arrivals come in order of time, so percentiles are found by counting.
struct Tally {
    ranks: Vec<usize>,
    /// Arrivals that each transaction needs for its next percentile.
    missing: [usize; BATCH],
    ticks: Vec<Vec<u64>>,
}

impl Tally {
    #[cold]
    fn mark(&mut self, bit: usize, tick: u64) {
        let ticks = &mut self.ticks[bit];
        let rank = self.ranks[ticks.len()];
        ticks.resize(self.ranks.partition_point(|&other| other <= rank), tick);
        self.missing[bit] = self.ranks.get(ticks.len()).map_or(usize::MAX, |next| next - rank);
    }
}

impl Wiring {
    pub(crate) fn run(
        &self,
        simulation: &Simulation<'_>,
        transactions: &[(u32, Transaction)],
    ) -> Result<Batch, Error> {
        let (plan, settings, mut meter) =
            (&simulation.plan, &simulation.settings, simulation.meter());
        let mut rng = stream(plan.key, transactions[0].0.into());
        let (mut spreads, mut sources, mut outstanding) = (Vec::new(), Vec::new(), 0);
        for (bit, &transaction) in transactions.iter().enumerate() {
            let launch =
                Launch::new(plan, transaction, |node| plan.ends(node), &mut meter, &mut rng)?;
            let (nodes, links) = self.components[transaction.1.origin];
            outstanding += u64::from(nodes) + if meter.is_on() { u64::from(links) } else { 0 };
            sources.extend(launch.sources.into_iter().map(|source| (source, bit)));
            spreads.push(Spread { reached: nodes as usize, ..launch.spread });
        }
        sources.sort_by_key(|(source, _)| source.time);

        let (nodes, ranks) = (plan.nodes(), simulation.ranks());
        let matrix = |needed: bool| vec![NOBODY; if needed { nodes * BATCH } else { 0 }];
        let first_tick = sources[0].0.time.div_ceil(TICK);
        let mut flood = Flood {
            wiring: self,
            first_tick,
            tick: first_tick,
            held: vec![0; nodes + 1],
            requested: vec![0; nodes],
            waiting: vec![0; nodes],
            announced: vec![0; if meter.is_on() { plan.links } else { 0 }],
            wheel: vec![Vec::new(); (self.longest_travel + 1).next_power_of_two()],
            waits: VecDeque::new(),
            outstanding,
            tally: Tally {
                missing: [ranks.first().copied().unwrap_or(usize::MAX); BATCH],
                ticks: vec![Vec::new(); spreads.len()],
                ranks,
            },
            arrivals: matrix(settings.keeps(Keep::Arrivals) || !plan.taps.is_empty()),
            senders: matrix(settings.keeps(Keep::Trees)),
            meter,
        };
        if flood.meter.is_on() {
            flood.run::<true>(plan, &sources)
        } else {
            flood.run::<false>(plan, &sources)
        }

        for (bit, spread) in spreads.iter_mut().enumerate() {
            let birth = check::micros(spread.transaction.birth);
            let seconds = |place| {
                flood.tally.ticks[bit].get(place).map(|tick| check::seconds(tick * TICK - birth))
            };
            spread.percentiles = (0..flood.tally.ranks.len()).map(seconds).collect();
            if settings.keeps(Keep::Arrivals) {
                spread.keep_arrivals(
                    (0..nodes).map(|node| flood.arrival(node, bit).unwrap_or(NEVER)),
                );
            }
            spread.senders = flood.senders.iter().skip(bit).step_by(BATCH).copied().collect();
        }
        let mut departures = Vec::with_capacity(plan.taps.len() * spreads.len());
        for (tap, end) in plan.taps.iter().zip(&plan.tap_ends) {
            let is_queued = matches!(end.wait, Wait::Timer { .. });
            // Neighbours in a batch mostly catch the same flush.
            let mut last = (NEVER, 0);
            departures.extend((0..spreads.len()).map(|bit| {
                let Some(now) = flood.arrival(tap.node as usize, bit) else {
                    return Departure::NONE;
                };
                if !is_queued || !(last.0..=last.1).contains(&now) {
                    last = (now, plan.departure(tap.node, end, now, &mut rng));
                }
                Departure::new(last.1, is_queued)
            }));
        }
        Ok(Batch { spreads, departures, traffic: flood.meter.nodes })
    }
}

impl Flood<'_> {
    fn arrival(&self, node: usize, bit: usize) -> Option<u64> {
        let ticks = self.arrivals[node * BATCH + bit];
        (ticks != NOBODY).then(|| (self.first_tick + u64::from(ticks)) * TICK)
    }

    fn run<const COUNT: bool>(&mut self, plan: &Plan, sources: &[(Held, usize)]) {
        let wiring = self.wiring;
        let after = |timer: usize, time| {
            Reverse((next_flush(wiring.shared[timer].key, wiring.shared[timer].mean, time), timer))
        };
        let mut timers: BinaryHeap<_> =
            (0..wiring.shared.len()).map(|timer| after(timer, self.tick * TICK)).collect();
        let pool_keys: Vec<_> =
            (0..wiring.pools.len()).map(|pool| mix(mix(plan.key, 3), pool as u64)).collect();
        let most_wires = wiring.shared.iter().map(|timer| timer.wires.len());
        let most_wires =
            most_wires.chain(wiring.pools.iter().map(|pool| pool.flushes_a_tick as usize)).max();
        let mut hits = vec![0; most_wires.unwrap_or(0)];
        let mut sources = sources.iter().peekable();
        while self.outstanding > 0 {
            let now = self.tick * TICK;
            while let Some((source, bit)) = sources.next_if(|(source, _)| source.time <= now) {
                self.requested[source.node as usize] |= 1 << bit;
                self.deliver(Delivery { set: 1 << bit, from: source.sender, to: source.node });
            }
            let slot = self.tick as usize & (self.wheel.len() - 1);
            for place in 0..self.wheel[slot].len() {
                self.deliver(self.wheel[slot][place]);
            }
            self.wheel[slot].clear();
            while let Some(Waiting { set, from, to, travel, .. }) =
                self.waits.pop_front_if(|it| it.until == self.tick as u32)
            {
                self.request::<COUNT>(set & !self.requested[to as usize], from, to, travel);
            }
            for (pool, &key) in wiring.pools.iter().zip(&pool_keys) {
                let flushes =
                    self.tick * pool.flushes_a_tick..(self.tick + 1) * pool.flushes_a_tick;
                self.flush::<COUNT>(
                    &pool.wires,
                    flushes.map(|flush| below(mix(key, flush), pool.wires.len())),
                    &mut hits,
                );
            }
            while let Some(mut next) = timers.peek_mut().filter(|next| next.0.0 < now + TICK) {
                let Reverse((time, timer)) = *next;
                let wires = &wiring.shared[timer].wires;
                self.flush::<COUNT>(wires, 0..wires.len(), &mut hits);
                *next = after(timer, time + 1);
            }
            self.tick += 1;
        }
    }

    #[inline(always)]
    fn news<const COUNT: bool>(&self, wire: &Wire) -> Set {
        let known = if COUNT {
            self.announced[wire.link as usize]
        } else {
            self.requested[wire.to as usize]
        };
        self.held[wire.from as usize] & !known
    }

    /// Picks out the wires with news first: that loop has no branch, so its cache misses overlap.
    #[inline(always)]
    fn flush<const COUNT: bool>(
        &mut self,
        wires: &[Wire],
        picks: impl Iterator<Item = usize>,
        hits: &mut [usize],
    ) {
        let mut found = 0;
        for pick in picks {
            hits[found] = pick;
            found += usize::from(self.news::<COUNT>(&wires[pick]) != 0);
        }
        for wire in hits[..found].iter().map(|&pick| &wires[pick]) {
            let Wire { from, to, travel, .. } = *wire;
            let mut set = self.news::<COUNT>(wire);
            if COUNT {
                self.announced[wire.link as usize] |= set;
                let entries = set.count_ones().into();
                self.outstanding -= entries;
                self.meter.announce(from, to, entries);
                set &= !self.requested[to as usize];
            }
            if !wire.is_delayed {
                self.request::<COUNT>(set, from, to, travel);
                continue;
            }
            set &= !self.waiting[to as usize];
            if set != 0 {
                self.waiting[to as usize] |= set;
                self.waits.push_back(Waiting {
                    set,
                    until: (self.tick + self.wiring.request_delay) as u32,
                    from,
                    to,
                    travel,
                });
            }
        }
    }

    #[inline(always)]
    fn request<const COUNT: bool>(&mut self, set: Set, from: u32, to: u32, travel: u16) {
        if set != 0 {
            self.requested[to as usize] |= set;
            let slot = (self.tick as usize + usize::from(travel)) & (self.wheel.len() - 1);
            self.wheel[slot].push(Delivery { set, from, to });
            if COUNT {
                self.meter.deliver(from, to, set.count_ones().into());
            }
        }
    }

    #[inline(always)]
    fn deliver(&mut self, Delivery { set, from, to }: Delivery) {
        let mut fresh = set & !self.held[to as usize];
        self.held[to as usize] |= fresh;
        while fresh != 0 {
            let bit = fresh.trailing_zeros() as usize % BATCH;
            fresh &= fresh - 1;
            self.outstanding -= 1;
            self.tally.missing[bit] -= 1;
            if self.tally.missing[bit] == 0 {
                self.tally.mark(bit, self.tick);
            }
            if let Some(arrival) = self.arrivals.get_mut(to as usize * BATCH + bit) {
                *arrival = (self.tick - self.first_tick) as u32;
                if let Some(sender) = self.senders.get_mut(to as usize * BATCH + bit) {
                    *sender = from;
                }
            }
        }
    }
}
