//! An automaton's step beside a bare loop written for that one scheme.
//!
//! Each step chooses, draws the feedback and learns. Both sides start afresh
//! every 2,000 steps, so that neither spends its time on a settled vector.

use std::hint::black_box;

use btc_research::learning_automata::scheme::{DiscretisedLinear, FixedStructure, Linear, Pursuit};
use btc_research::learning_automata::{Automaton, Error, Feedback, Generator, Scheme};
use btc_research::rand::RngExt;
use btc_research::run::stream;
use btc_research_benches::time;

const STEPS: usize = 2000;
const RATE: f64 = 0.002;
const RESOLUTION: u32 = 500;
const DEPTH: u32 = 6;

fn draw(probabilities: &[f64], rng: &mut Generator) -> usize {
    let mut point: f64 = rng.random();
    let passed = probabilities.iter().position(|p| {
        point -= p;
        point < 0.0
    });
    passed.unwrap_or(probabilities.len() - 1)
}

/// Runs `update(probabilities, chosen, rewarded)` at each step.
fn bare(rewards: &[f64], rng: &mut Generator, mut update: impl FnMut(&mut [f64], usize, bool)) {
    let mut probabilities = vec![1.0 / rewards.len() as f64; rewards.len()];
    for _ in 0..STEPS {
        let chosen = draw(&probabilities, rng);
        update(&mut probabilities, chosen, rng.random::<f64>() < rewards[chosen]);
    }
    black_box(probabilities);
}

fn move_towards(probabilities: &mut [f64], favoured: usize) {
    probabilities.iter_mut().for_each(|p| *p *= 1.0 - RATE);
    probabilities[favoured] += RATE;
}

fn step_towards(probabilities: &mut [f64], favoured: usize) {
    let (step, mut rest) = (1.0 / (probabilities.len() as f64 * f64::from(RESOLUTION)), 1.0);
    probabilities[favoured] = 0.0;
    for p in probabilities.iter_mut() {
        *p = (*p - step).max(0.0);
        rest -= *p;
    }
    probabilities[favoured] = rest;
}

fn reward_inaction(rewards: &[f64], rng: &mut Generator) {
    bare(rewards, rng, |p, chosen, rewarded| {
        if rewarded {
            move_towards(p, chosen)
        }
    });
}

fn reward_penalty(rewards: &[f64], rng: &mut Generator) {
    let spread = RATE / (rewards.len() - 1) as f64;
    bare(rewards, rng, |probabilities, chosen, rewarded| {
        let (add, own) = if rewarded { (0.0, RATE) } else { (spread, -spread) };
        probabilities.iter_mut().for_each(|p| *p = *p * (1.0 - RATE) + add);
        probabilities[chosen] += own;
    });
}

fn discretised(rewards: &[f64], rng: &mut Generator) {
    bare(rewards, rng, |p, chosen, rewarded| {
        if rewarded {
            step_towards(p, chosen)
        }
    });
}

/// Keeps the estimates, and runs `update(probabilities, estimates, chosen, rewarded)`.
fn pursue(rewards: &[f64], rng: &mut Generator, update: impl Fn(&mut [f64], &[f64], usize, bool)) {
    let (mut estimates, mut tries) = (vec![0.0; rewards.len()], vec![(0.0, 0.0); rewards.len()]);
    bare(rewards, rng, |probabilities, chosen, rewarded| {
        tries[chosen] = (tries[chosen].0 + f64::from(rewarded), tries[chosen].1 + 1.0);
        estimates[chosen] = tries[chosen].0 / tries[chosen].1;
        update(probabilities, &estimates, chosen, rewarded);
    });
}

fn best(estimates: &[f64]) -> usize {
    let higher = |best: (usize, f64), (action, &own): (usize, &f64)| {
        if own > best.1 { (action, own) } else { best }
    };
    estimates.iter().enumerate().fold((0, -1.0), higher).0
}

fn continuous_pursuit(rewards: &[f64], rng: &mut Generator) {
    pursue(rewards, rng, |p, estimates, _, _| move_towards(p, best(estimates)));
}

fn discretised_pursuit(rewards: &[f64], rng: &mut Generator) {
    pursue(rewards, rng, |p, estimates, _, rewarded| {
        if rewarded {
            step_towards(p, best(estimates))
        }
    });
}

fn generalised_pursuit(rewards: &[f64], rng: &mut Generator) {
    let step = 1.0 / (rewards.len() as f64 * f64::from(RESOLUTION));
    pursue(rewards, rng, |probabilities, estimates, chosen, _| {
        let (own, mut rest) = (estimates[chosen], 1.0);
        let better = estimates.iter().filter(|&&estimate| estimate > own).count();
        let (raise, lower) = (step / better as f64, -step / (estimates.len() - better) as f64);
        probabilities[chosen] = 0.0;
        for (p, &estimate) in probabilities.iter_mut().zip(estimates) {
            *p = (*p + if estimate > own { raise } else { lower }).max(0.0);
            rest -= *p;
        }
        probabilities[chosen] = rest.max(0.0);
        if rest < 0.0 {
            probabilities.iter_mut().for_each(|p| *p /= 1.0 - rest);
        }
    });
}

fn fixed<const KRINSKY: bool, const KRYLOV: bool>(rewards: &[f64], rng: &mut Generator) {
    let (mut action, mut confidence) = (rng.random_range(0..rewards.len()), 1);
    for _ in 0..STEPS {
        if rng.random::<f64>() < rewards[action] || (KRYLOV && rng.random()) {
            confidence = if KRINSKY { DEPTH } else { DEPTH.min(confidence + 1) };
        } else if confidence > 1 {
            confidence -= 1;
        } else {
            action = if action + 1 == rewards.len() { 0 } else { action + 1 };
        }
    }
    black_box(action);
}

fn compare(
    name: &str,
    scheme: impl Scheme + Clone + Sync,
    bare: fn(&[f64], &mut Generator),
) -> Result<(), Error> {
    print!("| {name} |");
    for (actions, runs) in [(3, 200), (10, 200), (1000, 10)] {
        let rewards: Vec<f64> =
            (0..actions).map(|a| 0.3 + 0.04 * f64::from((a * 7) % 11)).collect();
        let (rewards, mut rng) = (black_box(&rewards[..]), stream(1, 0));
        let (result, ours) = time(1, 9, || {
            for run in 0..runs {
                let mut automaton =
                    Automaton::new(black_box(scheme.clone()), 0..rewards.len())?.seed(run);
                for _ in 0..STEPS {
                    let rewarded = rng.random::<f64>() < rewards[*automaton.choose()];
                    automaton.learn(Feedback::reward_if(rewarded))?;
                }
                black_box(automaton);
            }
            Ok::<_, Error>(())
        });
        result?;
        let ((), theirs) = time(1, 9, || (0..runs).for_each(|_| bare(rewards, &mut rng)));
        let nanoseconds = ours.cpu * 1e9 / (runs as f64 * STEPS as f64);
        print!(" {nanoseconds:.1} ns, {:.2}x |", ours.cpu / theirs.cpu);
    }
    println!();
    Ok(())
}

fn main() -> Result<(), Error> {
    println!(
        "| a step, and its time over the bare loop's | 3 actions | 10 | 1,000 |\n|---|---|---|---|"
    );
    compare("reward-inaction", Linear::reward_inaction(RATE)?, reward_inaction)?;
    compare("reward-penalty", Linear::reward_penalty(RATE)?, reward_penalty)?;
    compare(
        "discretised reward-inaction",
        DiscretisedLinear::reward_inaction(RESOLUTION)?,
        discretised,
    )?;
    compare("continuous pursuit", Pursuit::continuous(RATE)?.warm_up(0), continuous_pursuit)?;
    compare(
        "discretised pursuit",
        Pursuit::discretised(RESOLUTION)?.warm_up(0),
        discretised_pursuit,
    )?;
    compare(
        "generalised pursuit",
        Pursuit::generalised(RESOLUTION)?.warm_up(0),
        generalised_pursuit,
    )?;
    compare("Tsetlin", FixedStructure::tsetlin(DEPTH)?, fixed::<false, false>)?;
    compare("Krinsky", FixedStructure::krinsky(DEPTH)?, fixed::<true, false>)?;
    compare("Krylov", FixedStructure::krylov(DEPTH)?, fixed::<false, true>)
}
