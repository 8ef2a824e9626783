//! A model's states and moves as flat arrays, for any α.

use std::ops::Range;

use super::{Model, Moves};
use crate::Error;
use crate::strategy::{Action, Event};

const MOST_STATES: usize = 3_000_000;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// Given who finds the block, if the edge waits for one.
    pub chance: f64,
    pub next: u32,
    /// The attacker's blocks and all blocks that it settles.
    pub settles: [u16; 2],
    pub event: Option<Event>,
}

impl Edge {
    pub fn probability(&self, alpha: f64) -> f64 {
        match self.event {
            Some(Event::Found) => self.chance * alpha,
            Some(Event::Heard | Event::Followed) => self.chance * (1.0 - alpha),
            _ => self.chance,
        }
    }

    pub fn is_settling(&self) -> bool {
        self.settles[1] > 0
    }
}

/// State 0 is the start.
pub(crate) struct Graph {
    first_choice: Vec<u32>,
    first_edge: Vec<u32>,
    pub(super) actions: Vec<Action>,
    pub(super) edges: Vec<Edge>,
    /// Each state comes after all that it reaches without settling a block.
    pub(super) order: Vec<u32>,
    pub(super) describe: Box<dyn Fn(usize) -> String + Send + Sync>,
}

impl Graph {
    pub fn explore<M: Model>(model: &M, truncation: u32) -> Result<Self, Error> {
        let mut states = vec![model.start()];
        let mut numbers = foldhash::HashMap::default();
        numbers.insert(model.start(), 0);
        let (mut first_choice, mut first_edge) = (vec![0], vec![0]);
        let (mut actions, mut edges, mut moves) = (Vec::new(), Vec::new(), Moves::new());
        while let Some(state) = states.get(first_choice.len() - 1) {
            model.moves(state, truncation, &mut moves);
            moves
                .check()
                .map_err(|cause| Error::InvalidModel(format!("in state {state}, {cause}")))?;
            for (action, end) in moves.actions.drain(..) {
                actions.push(action);
                first_edge.push((edges.len() + end) as u32);
            }
            for outcome in moves.outcomes.drain(..) {
                let next = *numbers.entry(outcome.next).or_insert_with_key(|state| {
                    states.push(state.clone());
                    states.len() as u32 - 1
                });
                let settles =
                    [outcome.attacker, outcome.attacker + outcome.honest].map(|n| n as u16);
                edges.push(Edge { chance: outcome.chance, next, settles, event: outcome.event });
            }
            first_choice.push(actions.len() as u32);
            if states.len() > MOST_STATES || edges.len() > 8 * MOST_STATES {
                return Err(Error::TooManyStates { limit: MOST_STATES, truncation });
            }
        }
        let describe = Box::new(move |state: usize| states[state].to_string());
        let mut graph =
            Self { first_choice, first_edge, actions, edges, order: Vec::new(), describe };
        graph.order = graph.sort()?;
        Ok(graph)
    }

    pub fn states(&self) -> usize {
        self.first_choice.len() - 1
    }

    #[inline]
    pub(super) fn choices(&self, state: usize) -> Range<usize> {
        self.first_choice[state] as usize..self.first_choice[state + 1] as usize
    }

    #[inline]
    pub(super) fn edges_of(&self, choice: usize) -> Range<usize> {
        self.first_edge[choice] as usize..self.first_edge[choice + 1] as usize
    }

    /// A depth-first postorder over the edges that settle nothing.
    fn sort(&self) -> Result<Vec<u32>, Error> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            Open,
            Done,
        }
        let all_edges = |state: usize| {
            let choices = self.choices(state);
            self.edges
                [self.first_edge[choices.start] as usize..self.first_edge[choices.end] as usize]
                .iter()
        };
        let mut visits = vec![Visit::New; self.states()];
        let (mut order, mut path) = (Vec::with_capacity(self.states()), Vec::new());
        for root in 0..self.states() {
            if visits[root] == Visit::New {
                path.push((root, all_edges(root)));
            }
            while let Some((state, edges)) = path.last_mut() {
                visits[*state] = Visit::Open;
                let onward =
                    edges.find(|e| !e.is_settling() && visits[e.next as usize] != Visit::Done);
                match onward.map(|edge| edge.next as usize) {
                    Some(next) if visits[next] == Visit::Open => {
                        let state = (self.describe)(next);
                        let cause = format!("state {state} can recur with no block settled");
                        return Err(Error::InvalidModel(cause));
                    }
                    Some(next) => path.push((next, all_edges(next))),
                    None => {
                        visits[*state] = Visit::Done;
                        order.push(*state as u32);
                        path.pop();
                    }
                }
            }
        }
        Ok(order)
    }
}
