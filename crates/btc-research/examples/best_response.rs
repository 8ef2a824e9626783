//! Finds the best attack on a fork-choice rule.
//!
//! `cargo run --release --example best_response -- --alpha 0.35 --rule nik --threshold`

mod common;

use std::fmt::Write;
use std::process::ExitCode;

use btc_research::run::Progress;
use btc_research::selfish_mining::catalog::{Protocol, RULES};
use btc_research::selfish_mining::{Search, Simulation, Solver};
use clap::Parser;
use serde_json::{Value, json};

/// Finds the best attack on a fork-choice rule: exactly if it has a model, otherwise by search.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Arguments {
    /// The attacker's share of hash power, below 0.5
    #[arg(long)]
    alpha: f64,
    /// Under first-seen, the share of honest power that sees a matching block first [default: 0]
    #[arg(long)]
    gamma: Option<f64>,
    #[arg(long, default_value = "first-seen", value_parser = RULES)]
    rule: String,
    /// The lead that wins by length [default: 3]
    #[arg(long)]
    k: Option<u32>,
    /// The longest branch considered [default: 95 for first-seen and tie-breaking, else 48]
    #[arg(long)]
    truncation: Option<u32>,
    /// Also finds the least share at which an attack gains
    #[arg(long)]
    threshold: bool,
    /// Searches through the rule itself, as for a rule with no model
    #[arg(long, conflicts_with = "truncation")]
    search: bool,
    /// Rows of the policy to show
    #[arg(long, default_value_t = 15)]
    rows: u16,
    /// Seeds the replays of a search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

type Report = Result<(Value, String), Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    common::run(|progress| {
        let rule = Protocol::named(&arguments.rule, arguments.gamma, arguments.k)?;
        let (json, text) =
            match if arguments.search { None } else { rule.solver(arguments.truncation)? } {
                Some(solver) => solve(&solver, &arguments, progress)?,
                None => search(&rule, &arguments, progress)?,
            };
        Ok(if arguments.json { json.to_string() } else { text })
    })
}

fn solve(solver: &Solver, arguments: &Arguments, progress: &Progress) -> Report {
    let best = solver.best_response(arguments.alpha, progress)?;
    let gap = solver.truncation_gap(&best, progress)?;
    let policy: Vec<_> = best.policy.rows().take(arguments.rows.into()).collect();
    let mut json = json!({
        "alpha": best.alpha, "rule": best.model, "revenue": best.revenue, "policy": policy,
        "truncation": best.truncation, "truncation_gap": gap, "states": best.states,
    });
    let mut text = format!("rule        {}\nrevenue     {:.6}\n", best.model, best.revenue);
    writeln!(text, "truncation  {}, which may hide about {gap:.1e}", best.truncation)?;
    if arguments.threshold {
        json["threshold"] = solver.threshold(progress)?.into();
        writeln!(text, "threshold   {}", json["threshold"])?;
    }
    write!(text, "\n{:.*}", arguments.rows.into(), best.policy)?;
    Ok((json, text))
}

fn search(rule: &Protocol, arguments: &Arguments, progress: &Progress) -> Report {
    let simulation = Simulation::builder().blocks(50_000).runs(64).seed(arguments.seed).build()?;
    let search =
        Search::builder().simulation(simulation).forged_timestamps(rule.is_forged()).build()?;
    let attacks = search.best_attack(arguments.alpha, rule, progress)?;
    let best = &attacks.best;
    let mut json = json!({
        "alpha": best.alpha, "rule": best.rule, "strategy": best.strategy,
        "revenue": best.attacker.mean, "std_error": best.attacker.std_error,
    });
    let mut text =
        format!("rule     {}\nrevenue  {} by {}\n", best.rule, best.attacker, best.strategy);
    if arguments.threshold {
        let bound = search.threshold(rule, progress)?;
        json["threshold_at_most"] = bound.at_most.into();
        writeln!(text, "{bound}")?;
    }
    if let Some((found, policy)) = &attacks.found {
        writeln!(text, "\nThe {} earns {}:", found.strategy, found.attacker)?;
        write!(text, "{policy:.*}", arguments.rows.into())?;
    }
    Ok((json, text))
}
