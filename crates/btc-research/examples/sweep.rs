//! Runs a grid of parameters for one of the three studies, whole or a shard at a time.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use btc_research::gossip_sim;
use btc_research::graph_pca::{Inference, Pca, Series, Snapshots};
use btc_research::run::Progress;
use btc_research::run::sweep::{Failure, Results, Run, Shard, Sweep, Value};
use btc_research::selfish_mining::{Simulation, catalog::Protocol};
use btc_research::table::{merge_shards, run_shard, write_sweep};
use btc_research::topology_infer::LeakTest;
use btc_research::tx_graph::{CoreRule, Scan, synthetic::Economy};
use clap::{Args, Parser, Subcommand, ValueEnum};
use serde_json::json;

type Measured = Result<Vec<(&'static str, Value)>, Failure>;

const TOPOLOGY: &str = "relay=core,diffusion nodes=100 links=1,8 transactions=1000";

fn topology(run: &Run) -> Measured {
    let network =
        gossip_sim::Network::core_like(run.integer("nodes")?, 0).seed(run.seed()).build()?;
    let test = LeakTest::new(&network).links(run.integer("links")?).seed(run.seed());
    let rule = gossip_sim::relay::by_name(run.text("relay")?)?;
    let leak = test.transactions(run.integer("transactions")?).run(rule)?;
    Ok(vec![
        ("method", leak.method.into()),
        ("f1", leak.f1.into()),
        ("every_pair_f1", leak.every_pair_f1.into()),
        ("first_spy", leak.first_spy.into()),
        ("seconds_to_90_percent", leak.seconds_to_90_percent.mean.into()),
    ])
}

const MARKET: &str = "users=50 days=365 payments_per_day=100,400 components=10";

fn market(run: &Run) -> Measured {
    let (users, seed) = (run.integer("users")?, run.seed());
    let economy = Economy::builder().users(users).days(run.integer("days")?).seed(seed);
    let mut economy = economy.transactions_per_day(run.integer("payments_per_day")?).build()?;
    let network = Scan::default().contract(&mut economy, &Progress::none())?;
    let core = network.core(&CoreRule::builder().most_active(users as usize).build()?)?;
    let pca = Pca::fit(&Snapshots::daily(core.edges())?, run.integer("components")?)?;
    let price = Series::prices(economy.prices())?;
    let relation = Inference::builder().seed(seed).build()?.relate(&pca, &price)?;
    let best = relation.main().ranking()[0];
    Ok(vec![
        ("best_component", best.into()),
        ("pearson_log", relation.main().values[best - 1].into()),
        ("p_value", relation.main().p_values[best - 1].into()),
    ])
}

const MINING: &str =
    "rule=tie-breaking,nik-published strategy=sm1,undercut alpha=0.2,0.3,0.4 blocks=100000";

fn mining(run: &Run) -> Measured {
    let rule = Protocol::named(run.text("rule")?, None, None)?;
    let attacker = rule.strategy(run.text("strategy")?)?;
    let simulation = Simulation::builder().runs(1).blocks(run.integer("blocks")?).seed(run.seed());
    let earned =
        rule.revenue(run.number("alpha")?, &attacker, &simulation.build()?, &Progress::none())?;
    Ok(vec![
        ("revenue", earned.attacker.mean.into()),
        ("stale_rate", earned.stale_rate.mean.into()),
        ("unfinished", earned.unfinished.into()),
    ])
}

#[derive(Clone, Copy, ValueEnum)]
enum Study {
    #[value(help = format!("What a relay rule leaks: {TOPOLOGY}"))]
    Topology,
    #[value(help = format!("A synthetic economy against its price: {MARKET}"))]
    Market,
    #[value(help = format!("An attacker's revenue: {MINING}"))]
    Mining,
}

/// Runs a grid of parameters, whole or a shard at a time, and merges shards.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run a whole sweep, or one shard of it
    Run(Job),
    /// Join the shards of a sweep into one table
    Merge {
        /// Shard files, or folders of them
        #[arg(required = true)]
        shards: Vec<PathBuf>,
        /// A .csv or .parquet file to write; may be repeated
        #[arg(long, value_name = "FILE", required = true)]
        out: Vec<PathBuf>,
    },
}

#[derive(Args)]
struct Job {
    study: Study,
    /// The values of one parameter, in place of its defaults; may be repeated
    #[arg(long, value_name = "NAME=A,B,…")]
    set: Vec<String>,
    /// Runs of each combination
    #[arg(long, default_value_t = 10)]
    replicates: usize,
    /// The seed from which each run's is made
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Run only this shard, counted from 0, unless it is in DIR already
    #[arg(long, value_name = "INDEX/COUNT", requires = "dir", conflicts_with = "out")]
    shard: Option<Shard>,
    /// The folder for shard files
    #[arg(long, requires = "shard", conflicts_with = "out")]
    dir: Option<PathBuf>,
    /// A .csv or .parquet file for the whole sweep; may be repeated
    #[arg(long, value_name = "FILE", required_unless_present = "shard")]
    out: Vec<PathBuf>,
}

impl Job {
    fn sweep(&self, name: &str, defaults: &str) -> Result<Sweep, Box<dyn std::error::Error>> {
        let mut grid: Vec<_> = defaults.split(' ').filter_map(|it| it.split_once('=')).collect();
        for setting in &self.set {
            let unknown = || format!("--set {setting}: the parameters of {name} are {defaults}");
            let (name, values) = setting.split_once('=').ok_or_else(unknown)?;
            grid.iter_mut().find(|(own, _)| *own == name).ok_or_else(unknown)?.1 = values;
        }
        let sweep = grid.into_iter().fold(Sweep::builder(name), |sweep, (name, values)| {
            sweep.vary(name, values.split(',').map(str::trim).map(Value::parse))
        });
        let sweep = sweep.fixed("release", env!("CARGO_PKG_VERSION"));
        Ok(sweep.replicates(self.replicates).seed(self.seed).build()?)
    }

    fn run(&self, json: bool, progress: &Progress) -> common::Outcome {
        let (sweep, experiment): (_, fn(&Run) -> Measured) = match self.study {
            Study::Topology => (self.sweep("topology", TOPOLOGY)?, topology),
            Study::Market => (self.sweep("synthetic market", MARKET)?, market),
            Study::Mining => (self.sweep("mining", MINING)?, mining),
        };
        let (Some(shard), Some(folder)) = (self.shard, &self.dir) else {
            return write(&sweep.run(progress, experiment)?, &self.out, json);
        };
        let file = run_shard(folder, &sweep, shard, progress, experiment)?;
        let verb = if file.skipped { "skipped: already in" } else { "written to" };
        let text = format!("shard {shard}, {} runs, {verb} {}", file.runs, file.path.display());
        Ok(if json { serde_json::to_string(&file)? } else { text })
    }
}

fn write(results: &Results, files: &[PathBuf], json: bool) -> common::Outcome {
    files.iter().try_for_each(|file| write_sweep(file, results))?;
    let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    let sweep = results.sweep();
    Ok(match json {
        true => json!({ "sweep": sweep, "runs": sweep.runs(), "files": files }).to_string(),
        false => {
            format!("{}: {} runs written to {}", sweep.name(), sweep.runs(), files.join(" and "))
        }
    })
}

fn main() -> ExitCode {
    let Options { command, json } = Options::parse();
    common::run(|progress| match command {
        Command::Run(job) => job.run(json, progress),
        Command::Merge { shards, out } => write(&merge_shards(shards)?, &out, json),
    })
}
