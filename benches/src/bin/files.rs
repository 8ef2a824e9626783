//! Reading, writing and plotting, beside pandas, NetworkX and Matplotlib, at a usual size and ten times it.

use std::path::Path;

use btc_research::gossip_sim::{Load, Monitor, Network, Observations, Simulation};
use btc_research::plot::Plot;
use btc_research::run::Columns;
use btc_research::table::{write_csv, write_graphml};
use btc_research_benches::{peak_megabytes, python_peer, ratio, time};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// `peer` is the script's job, input and output.
fn row(
    name: &str,
    peer: (&str, &Path, &Path),
    ours: impl FnMut() -> Result<()> + Send,
) -> Result<()> {
    let (result, timing) = time(1, 3, ours);
    let arguments = [peer.0, &peer.1.to_string_lossy(), &peer.2.to_string_lossy()];
    let theirs = python_peer("files/files.py", &arguments).and_then(|seconds| seconds.as_f64());
    let (ours, megabytes) = (timing.cpu, peak_megabytes().unwrap_or(f64::NAN));
    println!(
        "| {name} | {:.1} ms | {:.0} ms | {} | {megabytes:.0} MB |",
        1e3 * ours,
        1e3 * theirs.unwrap_or(f64::NAN),
        ratio(ours, theirs)
    );
    result
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = |name| folder.path().join(name);
    let (recording, edges, curve) =
        (file("observations.csv"), file("links.csv"), file("curve.csv"));
    for scale in [1, 10] {
        let network = Network::core_like(200, 0).build()?;
        let simulation = Simulation::builder(&network).load(Load::steady(2_000 * scale, 3.5));
        simulation.monitor(Monitor::everywhere()).build()?.record(&folder)?;
        let (heard, rows, out) =
            (Observations::read(&recording)?, 400_000 * scale, file("out.csv"));
        row(&format!("read observations, {rows} rows"), ("read", &recording, &out), || {
            Ok(Observations::read(&recording).map(drop)?)
        })?;
        row(&format!("write them, {rows} rows"), ("write", &recording, &out), || {
            Ok(heard.write(&out)?)
        })?;

        let network = Network::core_like(1_000 * scale, 0).build()?;
        write_csv(&edges, &network)?;
        let (graph, out) = (network.to_graph(), file("out.graphml"));
        row(
            &format!("write GraphML, {} links", graph.edge_count()),
            ("graphml", &edges, &out),
            || Ok(write_graphml(&out, &graph)?),
        )?;

        let x = || (0..731 * scale).map(|day| day as f64);
        let table =
            Columns::new().numbers("x", x()).numbers("y", x().map(|x| x.sqrt() + (x * x).sin()));
        write_csv(&curve, &table)?;
        for name in ["plot.svg", "plot.png"] {
            let out = file(name);
            row(&format!("{name}, {} points", 731 * scale), ("plot", &curve, &out), || {
                Ok(Plot::new().line(&table, "x", "y").save(&out)?)
            })?;
        }
    }
    Ok(())
}
