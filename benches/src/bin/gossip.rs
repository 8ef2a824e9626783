//! `gossip-sim` beside Hyperion, whose binary is named by `HYPERION_BIN`.
//! Both get 8 outbound links and lognormal latencies of mean 10 ms, and no processing time.

use std::process::{Command, Stdio};

use btc_research::gossip_sim::relay::{Core, Erlay};
use btc_research::gossip_sim::{Keep, Latency, Load, Network, Simulation};
use btc_research_benches::{peak_megabytes, ratio, time};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Hyperion's clock starts at the origin's first flush: one of 8 timers of 2 s, or one of 5 s.
fn first_flush(reachable: usize, unreachable: usize) -> f64 {
    (reachable as f64 / 4.2 + unreachable as f64 / 4.0) / (reachable + unreachable) as f64
}

struct Hyperion {
    cpu: f64,
    megabytes: f64,
    seconds_to_90: f64,
    bytes: f64,
}

fn hyperion(reachable: usize, unreachable: usize, erlay: bool, runs: usize) -> Option<Hyperion> {
    let folder = tempfile::tempdir().ok()?;
    let (results, usage) = (folder.path().join("results.csv"), folder.path().join("usage"));
    let mut command = Command::new("time");
    command.args(["-f", "%U %S %M", "-o"]).arg(&usage).arg(std::env::var_os("HYPERION_BIN")?);
    command.args(format!("-r {reachable} -u {unreachable} -n {runs} -s 1 -l off").split(' '));
    command
        .args(erlay.then_some("--erlay"))
        .arg("--out")
        .arg(&results)
        .stdout(Stdio::null())
        .status()
        .ok()?;
    let usage: Vec<f64> =
        std::fs::read_to_string(usage).ok()?.split_whitespace().flat_map(str::parse).collect();
    let results = std::fs::read_to_string(results).ok()?;
    let (names, values) = results.trim().split_once('\n')?;
    let field = |name| {
        names.split(',').zip(values.split(',')).find(|it| it.0 == name)?.1.parse::<f64>().ok()
    };
    Some(Hyperion {
        cpu: usage[0] + usage[1],
        megabytes: usage[2] * 1024.0 / 1e6,
        seconds_to_90: field("percentile-time")? / 1e9,
        bytes: field("r-bytes-volume")?,
    })
}

fn compare(
    reachable: usize,
    unreachable: usize,
    erlay: bool,
    ours: usize,
    theirs: usize,
) -> Result<()> {
    let network =
        Network::core_like(reachable, unreachable).inbound_limit(usize::MAX).seed(1).build()?;
    let network = network.with_latency(Latency::LogNormal { mean: 0.01, variation: 0.2 })?;
    let core = Core::builder().processing(0.0).build()?;
    let builder = Simulation::builder(&network)
        .load(Load::steady(ours, 3.5).bytes(192))
        .percentiles(&[0.9, 1.0]);
    let builder =
        if erlay { builder.rule(Erlay::builder().core(core).build()?) } else { builder.rule(core) };

    // One transaction measures Hyperion's set-up.
    let peer = hyperion(reachable, unreachable, erlay, theirs + 1).zip(hyperion(
        reachable,
        unreachable,
        erlay,
        1,
    ));
    let peer_cpu = peer.as_ref().map(|(all, one)| (all.cpu - one.cpu) / theirs as f64);
    println!("\n{reachable} + {unreachable} nodes{}", if erlay { ", Erlay" } else { "" });
    if let Some(((peer, _), cpu)) = peer.as_ref().zip(peer_cpu) {
        let Hyperion { megabytes, seconds_to_90, bytes, .. } = peer;
        println!(
            "  Hyperion      {:9.3} ms  {megabytes:.0} MB  90% at {seconds_to_90:.2} s  {bytes:.0} bytes",
            cpu * 1e3
        );
    }
    for traffic in [false, true] {
        let simulation =
            if traffic { builder.clone().keep(Keep::Traffic) } else { builder.clone() }.build()?;
        let (outcome, one) = time(1, 2, || simulation.run());
        let (outcome, cpu, megabytes) =
            (outcome?, one.cpu / ours as f64, peak_megabytes().unwrap_or(f64::NAN));
        let (_, two) = time(2, 2, || simulation.run());
        print!(
            "  {:13} {:9.3} ms  {megabytes:.0} MB  90% at {:.2} s",
            if traffic { "with traffic" } else { "arrivals" },
            cpu * 1e3,
            outcome.seconds_to(0.9)?.mean - first_flush(reachable, unreachable),
        );
        if traffic {
            let bytes: u64 = outcome.traffic()?[..reachable]
                .iter()
                .map(|it| it.sent.bytes + it.received.bytes)
                .sum();
            print!("  {:.0} bytes", bytes as f64 / (reachable * ours) as f64);
        }
        println!(
            "  beside Hyperion: {}  two threads: {:.2}x",
            ratio(cpu, peer_cpu),
            one.wall / two.wall
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let cases = [
        (500, 0, false, 16_384, 1_000),
        (500, 0, true, 2_048, 300),
        (10_000, 0, false, 1_024, 60),
        (10_000, 0, true, 256, 12),
        (10_000, 100_000, false, 256, 8),
    ];
    // Each case runs in a process of its own, so that its peak memory is its own.
    if let Some(case) = std::env::args().nth(1) {
        let (reachable, unreachable, erlay, ours, theirs) = cases[case.parse::<usize>()?];
        return compare(reachable, unreachable, erlay, ours, theirs);
    }
    println!("CPU a transaction, peak memory, time on Hyperion's clock, bytes a reachable node");
    for case in 0..cases.len() {
        Command::new(std::env::current_exe()?).arg(case.to_string()).status()?;
    }
    Ok(())
}
