//! `topology-infer` beside NumPy's correlation matrix, on simulated recordings of 10,000 transactions.

use std::process::Command;

use btc_research::gossip_sim::{Load, Monitor, Network, Simulation};
use btc_research::topology_infer::{Evidence, delay_correlation, method_by_name};
use btc_research_benches::{peak_megabytes, python_peer, ratio, time};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn compare(job: &str, nodes: usize) -> Result<()> {
    let network = Network::core_like(nodes, 0).seed(7).build()?;
    let simulation = Simulation::builder(&network).load(Load::steady(10_000, 3.5)).seed(7);
    // On a timer of its own the monitor leaves the default with Early.
    let monitor = Monitor::everywhere().transport(u8::from(job == "auto, own timer"));
    let outcome = simulation.monitor(monitor).build()?.run()?;
    let evidence = Evidence::new(outcome.observations()?);
    let repeats = if nodes <= 500 { 9 } else { 1 };
    let run = || match job {
        "correlation" => delay_correlation(&evidence).map(|_| String::new()),
        _ => {
            let inference =
                method_by_name(job.split(',').next().unwrap_or(job))?.infer(&evidence)?;
            let verdict = if inference.declined.is_some() {
                "declines".into()
            } else {
                format!("F1 {:.4}", inference.accuracy(&network)?.f1)
            };
            Ok(format!("{} {verdict}", inference.method))
        }
    };
    let (result, one) = time(1, repeats, run);
    let megabytes = peak_megabytes().unwrap_or(f64::NAN);
    let (_, two) = time(2, repeats, run);
    let numpy =
        python_peer("numpy/corrcoef.py", &[&nodes.to_string(), "10000", &repeats.to_string()]);
    let numpy = numpy.and_then(|seconds| seconds.as_f64());
    println!(
        "{job:16} {nodes:6} nodes  {:7.3} s  {megabytes:5.0} MB  two threads {:.2}x  corrcoef {:.3} s: {}  {}",
        one.cpu,
        one.wall / two.wall,
        numpy.unwrap_or(f64::NAN),
        ratio(one.cpu, numpy),
        result?,
    );
    Ok(())
}

fn main() -> Result<()> {
    // Each case runs in a process of its own, so that its peak memory is its own.
    if let [job, nodes] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        return compare(job, nodes.parse()?);
    }
    for case in [
        ["correlation", "500"],
        ["correlation", "5000"],
        ["auto", "1000"],
        ["auto", "10000"],
        ["auto, own timer", "10000"],
    ] {
        Command::new(std::env::current_exe()?).args(case).status()?;
    }
    Ok(())
}
