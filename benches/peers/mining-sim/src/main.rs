//! Times mining-sim on one thread: SM1 at α = 0.35, 200 runs of 10,000 blocks.

use mining_sim::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let simulation = SimulationBuilder::new()
        .add_miner(Honest::new())
        .add_miner(Selfish::new())
        .miner_power(MinerId::from(2), 0.35)
        .rounds(10_000)
        .repeat_all(200)
        .build()?;
    let started = cpu_time::ProcessTime::now();
    let results = simulation.run_all()?;
    let seconds = started.elapsed().as_secs_f64();
    eprintln!("{}", results.average(Average::Mean).revenue().build());
    println!(r#"{{"blocks": 2000000, "seconds": {seconds}}}"#);
    Ok(())
}
