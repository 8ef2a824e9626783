//! Policy iteration for a ratio.
//!
//! A race only grows until some block is settled, so the moves that settle
//! nothing form an acyclic graph, and one ordered sweep solves it exactly. What
//! is left to iterate is the small chain over the *anchors*, the states that
//! follow a settlement. No matrix is factorised.

use btc_research_run::Progress;

use super::graph::Graph;
use crate::Error;

const TOLERANCE: f64 = 1e-10;
const MOST_ROUNDS: u64 = 2000;
const MOST_SWEEPS: usize = 2000;
/// A later move must beat an earlier one by more than rounding.
const PREFERENCE: f64 = 1e-13;
/// Short of 1, so that a periodic chain of anchors converges too.
const DAMPING: f64 = 0.95;

/// Expected blocks to come, the attacker's and all, up to a constant.
type Pair = [f64; 2];

pub(crate) struct Solution {
    pub revenue: f64,
    /// The choice made in each state.
    pub choices: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Step {
    probability: f64,
    /// An index into `values`.
    slot: u32,
}

struct Iteration<'a> {
    graph: &'a Graph,
    steps: Vec<Step>,
    /// What each choice settles, in expectation.
    rewards: Vec<Pair>,
    anchors: Vec<u32>,
    /// Each state's value in this sweep, then each anchor's in the one before.
    values: Vec<Pair>,
    choices: Vec<u32>,
    revenue: f64,
}

impl Graph {
    pub fn solve(&self, alpha: f64, progress: &Progress) -> Result<Solution, Error> {
        self.iterate(alpha, progress, |_, _| false)
    }

    /// Whether some policy earns more than `target`; quicker than solving.
    pub fn can_exceed(&self, alpha: f64, target: f64, progress: &Progress) -> Result<bool, Error> {
        let decided = |revenue: f64, error: f64| (revenue - target).abs() > error;
        Ok(self.iterate(alpha, progress, decided)?.revenue > target)
    }

    fn iterate(
        &self,
        alpha: f64,
        progress: &Progress,
        enough: impl Fn(f64, f64) -> bool,
    ) -> Result<Solution, Error> {
        let mut iteration = Iteration::new(self, alpha);
        for round in 0..MOST_ROUNDS {
            progress.report("improving the policy", round, None)?;
            iteration.improve();
            // Each step between anchors settles a block, so this bounds the error of the revenue.
            let error = iteration.residual();
            if error < TOLERANCE || enough(iteration.revenue, error) {
                return Ok(Solution { revenue: iteration.revenue, choices: iteration.choices });
            }
            iteration.evaluate((error / 30.0).max(TOLERANCE / 4.0));
        }
        Err(Error::NotConverged(alpha))
    }
}

impl<'a> Iteration<'a> {
    fn new(graph: &'a Graph, alpha: f64) -> Self {
        let states = graph.states();
        let (mut anchors, mut slots) = (Vec::new(), vec![None; states]);
        let mut anchor = |state: u32| {
            *slots[state as usize].get_or_insert_with(|| {
                anchors.push(state);
                (states + anchors.len() - 1) as u32
            })
        };
        anchor(0);
        let step = |edge: &super::graph::Edge| Step {
            probability: edge.probability(alpha),
            slot: if edge.is_settling() { anchor(edge.next) } else { edge.next },
        };
        let steps = graph.edges.iter().map(step).collect();
        let reward = |choice| {
            let edges = &graph.edges[graph.edges_of(choice)];
            [0, 1].map(|side| {
                edges
                    .iter()
                    .map(|edge| edge.probability(alpha) * f64::from(edge.settles[side]))
                    .sum()
            })
        };
        let rewards = (0..graph.actions.len()).map(reward).collect();
        let values = vec![[0.0; 2]; states + anchors.len()];
        Self { graph, steps, rewards, anchors, values, choices: vec![0; states], revenue: alpha }
    }

    #[inline]
    fn expect(&self, reward: Pair, steps: &[Step]) -> Pair {
        steps.iter().fold(reward, |[own, all], step| {
            let [next_own, next_all] = self.values[step.slot as usize];
            [own + step.probability * next_own, all + step.probability * next_all]
        })
    }

    /// Takes the best move in every state.
    fn improve(&mut self) {
        for &state in &self.graph.order {
            let mut best = f64::NEG_INFINITY;
            for choice in self.graph.choices(state as usize) {
                let value =
                    self.expect(self.rewards[choice], &self.steps[self.graph.edges_of(choice)]);
                let worth = value[0] - self.revenue * value[1];
                if worth > best + PREFERENCE {
                    best = worth;
                    self.values[state as usize] = value;
                    self.choices[state as usize] = choice as u32;
                }
            }
        }
    }

    /// How much each anchor's value rose in the last sweep.
    fn rises(&self) -> impl Iterator<Item = Pair> {
        let before = &self.values[self.graph.states()..];
        let now = self.anchors.iter().map(|&anchor| self.values[anchor as usize]);
        now.zip(before).map(|(now, before)| [now[0] - before[0], now[1] - before[1]])
    }

    fn residual(&self) -> f64 {
        self.rises().map(|[own, all]| (own - self.revenue * all).abs()).fold(0.0, f64::max)
    }

    /// Carries the anchors' values into the next sweep, relative to the start's.
    fn carry(&mut self) {
        let (now, before) = self.values.split_at_mut(self.graph.states());
        for (&anchor, before) in self.anchors.iter().zip(before) {
            for side in [0, 1] {
                before[side] +=
                    DAMPING * (now[anchor as usize][side] - now[0][side] - before[side]);
            }
        }
    }

    /// Sweeps the states that the present policy visits until the residual is below `goal`.
    fn evaluate(&mut self, goal: f64) {
        let mut visited = vec![false; self.values.len()];
        self.anchors.iter().for_each(|&anchor| visited[anchor as usize] = true);
        let (mut rows, mut steps) = (Vec::new(), Vec::new());
        for state in self.graph.order.iter().rev().map(|&state| state as usize) {
            if visited[state] {
                let (choice, first) = (self.choices[state] as usize, steps.len());
                steps.extend_from_slice(&self.steps[self.graph.edges_of(choice)]);
                steps[first..].iter().for_each(|step| visited[step.slot as usize] = true);
                rows.push((state, self.rewards[choice], first..steps.len()));
            }
        }
        for _ in 0..MOST_SWEEPS {
            self.carry();
            for (state, reward, range) in rows.iter().rev() {
                self.values[*state] = self.expect(*reward, &steps[range.clone()]);
            }
            let [own, all] = self.rises().next().expect("the start is an anchor");
            if all > 0.0 {
                self.revenue = (own / all).clamp(0.0, 1.0);
            }
            if self.residual() < goal {
                break;
            }
        }
    }
}
