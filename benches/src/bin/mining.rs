//! The mining simulators and the solver beside their peers, on one thread, by processor time.
//!
//! `PEER_MINING_SIM` and `PEER_MININGSIMULATION` name the built drivers under
//! `benches/peers/`, and `PEER_PTO` a checkout of pto-selfish-mining.

use std::process::Command;

use btc_research::selfish_mining::catalog::Protocol;
use btc_research::selfish_mining::rule::{FirstSeen, Nik, PublishOrPerish};
use btc_research::selfish_mining::solve::model::{FixedNik, LongestChain};
use btc_research::selfish_mining::strategy::{ModifiedSm1, Sm1};
use btc_research::selfish_mining::{BITCOIN_WINDOW, Error, ForkChoice, Network, Progress, Search};
use btc_research::selfish_mining::{Simulation, Solver, Strategy, paper, survey};
use btc_research_benches::{peak_megabytes, python_peer, ratio, time};

/// The peer's least seconds a block over three runs.
fn peer_pace(variable: &str) -> Option<f64> {
    let once = |_| {
        let output = Command::new(std::env::var_os(variable)?).output().ok()?;
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).ok()?;
        Some(json["seconds"].as_f64()? / json["blocks"].as_f64()?)
    };
    (0..3).filter_map(once).reduce(f64::min)
}

fn print_pace(name: &str, ours: f64, peer: Option<f64>) {
    let rate = |pace: f64| format!("{:.1} M blocks/s", 1e-6 / pace);
    let (theirs, memory) =
        (peer.map(rate).unwrap_or_default(), peak_megabytes().unwrap_or(f64::NAN));
    println!("| {name} | {} | {theirs} | {} | {memory:.0} MB |", rate(ours), ratio(ours, peer));
}

fn print_seconds<T: Send>(
    name: &str,
    peer: Option<f64>,
    job: impl FnMut() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let (result, timing) = time(1, 2, job);
    let theirs = peer.map(|seconds| format!("{seconds:.1} s")).unwrap_or_default();
    let memory = peak_megabytes().unwrap_or(f64::NAN);
    println!(
        "| {name} | {:.4} s | {theirs} | {} | {memory:.0} MB |",
        timing.cpu,
        ratio(timing.cpu, peer)
    );
    result
}

fn duel_pace(
    blocks: u64,
    runs: usize,
    rule: &impl ForkChoice,
    strategy: &(impl Strategy + Clone),
) -> Result<f64, Error> {
    let simulation = Simulation::builder().blocks(blocks).runs(runs).build()?;
    let (result, timing) =
        time(1, 5, || simulation.revenue(0.35, rule, strategy, &Progress::none()));
    result.map(|_| timing.cpu / (blocks as f64 * runs as f64))
}

fn two_parties() -> Result<(), Error> {
    let (peer, bitcoin) = (peer_pace("PEER_MINING_SIM"), FirstSeen::default());
    let (published, written) = (Nik::published(), Nik::as_written());
    let named = Protocol::named("nik-published", None, None)?;
    print_pace("SM1, first seen", duel_pace(10_000, 200, &bitcoin, &Sm1)?, peer);
    print_pace("the same, one run of 20 M", duel_pace(20_000_000, 1, &bitcoin, &Sm1)?, peer);
    print_pace(
        "Nik published",
        duel_pace(10_000, 200, &published, &ModifiedSm1::published())?,
        peer,
    );
    print_pace(
        "the same, through `Protocol`",
        duel_pace(10_000, 200, &named, &named.strategy("modified-sm1")?)?,
        peer,
    );
    print_pace(
        "Nik as written",
        duel_pace(10_000, 200, &written, &ModifiedSm1::as_written(&written))?,
        peer,
    );
    print_pace(
        "SM1, Publish or Perish",
        duel_pace(10_000, 200, &PublishOrPerish::default(), &Sm1)?,
        peer,
    );
    Ok(())
}

fn networks() -> Result<(), Error> {
    let pools = [0.30, 0.29, 0.12, 0.11, 0.08, 0.05, 0.03, 0.01, 0.01];
    let year = Simulation::builder().blocks(52_596).runs(40).build()?;
    for (shares, peer) in
        [(&pools[..], peer_pace("PEER_MININGSIMULATION")), (&[1.0 / 90.0; 90], None)]
    {
        let network =
            shares.iter().fold(Network::builder(), |all, &share| all.honest(share, 1.0)).build()?;
        let (result, timing) =
            time(1, 3, || year.network(&network, &FirstSeen::default(), &Progress::none()));
        let pace = timing.cpu / result?.main_blocks as f64;
        print_pace(&format!("{} miners, 1 s delay", shares.len()), pace, peer);
    }
    Ok(())
}

fn solvers(quiet: &Progress) -> Result<(), Error> {
    for gamma in [0.0, 0.5] {
        let peer = python_peer("pto-selfish-mining/solve.py", &["0.4", &gamma.to_string(), "95"]);
        let field = |name: &str| peer.as_ref()?[name].as_f64();
        let solve = || Solver::new(LongestChain::first_seen(gamma)?, 95)?.best_response(0.4, quiet);
        let best =
            print_seconds(&format!("solver, α 0.4, γ {gamma}, T 95"), field("seconds"), solve)?;
        eprintln!("revenue {:.6}; the peer's {:.6?}", best.revenue, field("revenue"));
    }
    let long = || Solver::new(LongestChain::first_seen(0.5)?, 300)?.best_response(0.4, quiet);
    print_seconds("solver, α 0.4, γ 0.5, T 300", None, long)?;
    let nik = || Solver::new(FixedNik::new(3)?, 48)?.best_response(0.4, quiet);
    print_seconds("solver, Nik K 3, T 48", None, nik).map(drop)
}

fn presets(quiet: &Progress) -> Result<(), Error> {
    let (simulation, reading, bitcoin) =
        (Simulation::default(), paper::Reading::Published, FirstSeen::default());
    print_seconds("revenue over time", None, || {
        simulation.earnings(0.4, &bitcoin, &Sm1, BITCOIN_WINDOW, quiet)
    })?;
    print_seconds("double spend", None, || {
        simulation.double_spend(0.1, &Nik::published(), 6, quiet)
    })?;
    print_seconds("search, threshold of Nik", None, || {
        Search::default().threshold(&Nik::published(), quiet)
    })?;
    print_seconds("survey of thresholds", None, || {
        survey::best_responses(&[0.25, 0.35, 0.4], quiet)
    })?;
    print_seconds("Table II", None, || paper::table_two(reading, &simulation, quiet))?;
    let all = || {
        paper::Experiment::ALL.iter().try_for_each(|e| e.run(reading, &simulation, quiet).map(drop))
    };
    print_seconds("Experiments 1 to 4", None, all)
}

fn main() -> Result<(), Error> {
    println!("| feature | ours | peer | ratio | peak memory so far |\n|---|---|---|---|---|");
    two_parties()?;
    networks()?;
    solvers(&Progress::none())?;
    presets(&Progress::none())
}
