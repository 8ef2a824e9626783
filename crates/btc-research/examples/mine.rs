//! Plays a mining strategy against a fork-choice rule.
//!
//! `cargo run --release --example mine -- --alpha 0.35 --rule nik-published`

mod common;

use std::fmt::Write;
use std::process::ExitCode;

use btc_research::run::Progress;
use btc_research::selfish_mining::Simulation;
use btc_research::selfish_mining::catalog::{Protocol, RULES, STRATEGIES};
use clap::Parser;
use serde_json::json;

/// Plays a mining strategy against a fork-choice rule.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Arguments {
    /// The attacker's share of hash power, such as 0.35
    #[arg(long)]
    alpha: f64,
    /// Under first-seen, the share of honest power that sees a matching block first [default: 0]
    #[arg(long)]
    gamma: Option<f64>,
    #[arg(long, default_value = "first-seen", value_parser = RULES)]
    rule: String,
    /// Fixes K in place of the automaton
    #[arg(long)]
    k: Option<u32>,
    #[arg(long, help = format!(
        "One of {}, with or without forged- in front [default: the usual one, and the best known]",
        STRATEGIES.join(", ")
    ))]
    strategy: Option<String>,
    /// Blocks mined in each run
    #[arg(long, default_value_t = 10_000)]
    blocks: u64,
    #[arg(long, default_value_t = 100)]
    runs: usize,
    /// Also finds the least share at which the strategy gains
    #[arg(long)]
    threshold: bool,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    common::run(|progress| mine(&arguments, progress))
}

fn mine(arguments: &Arguments, progress: &Progress) -> common::Outcome {
    let &Arguments { alpha, blocks, runs, seed, .. } = arguments;
    let rule = Protocol::named(&arguments.rule, arguments.gamma, arguments.k)?;
    let strategy = rule.strategy(arguments.strategy.as_deref().unwrap_or(rule.usual_strategy()))?;
    let simulation = Simulation::builder().blocks(blocks).runs(runs).seed(seed).build()?;
    let result = rule.revenue(alpha, &strategy, &simulation, progress)?;

    let mut json = json!({
        "alpha": alpha, "rule": result.rule, "strategy": result.strategy, "seed": seed,
        "revenue": result.attacker.mean, "std_error": result.attacker.std_error,
        "stale_rate": result.stale_rate.mean, "unfinished": result.unfinished,
    });
    let mut text = format!(
        "rule        {}\nstrategy    {}\nrevenue     {} for a share of {alpha}\nstale rate  {}\n",
        result.rule, result.strategy, result.attacker, result.stale_rate
    );
    if result.unfinished > 0 {
        writeln!(text, "unfinished  the last race of {} of {runs} runs", result.unfinished)?;
    }
    if arguments.threshold {
        let threshold = simulation.threshold(&rule, &strategy, progress)?;
        json["threshold"] = json!(threshold);
        writeln!(text, "threshold   {threshold}, for this strategy alone")?;
    }
    if arguments.strategy.is_none() {
        let best = rule.best_known(alpha, &simulation, progress)?.best;
        json["best_known"] = json!({
            "strategy": best.strategy, "unfinished": best.unfinished,
            "revenue": best.attacker.mean, "std_error": best.attacker.std_error,
        });
        writeln!(text, "best known  {} by {}", best.attacker, best.strategy)?;
    }
    Ok(if arguments.json { json.to_string() } else { text })
}
