//! The correlation matrix and each method, on 500 simulated nodes and 3,000 transactions.

use btc_research::gossip_sim::{Load, Monitor, Network, Simulation};
use btc_research::topology_infer::{Evidence, Known, METHODS, delay_correlation, method_by_name};
use criterion::{Criterion, criterion_group, criterion_main};

fn methods(criterion: &mut Criterion) {
    let network = Network::core_like(500, 0).build().unwrap();
    let simulation =
        Simulation::builder(&network).load(Load::steady(3_000, 3.5)).monitor(Monitor::everywhere());
    let outcome = simulation.build().unwrap().run().unwrap();
    let evidence =
        Evidence::new(outcome.observations().unwrap()).known(&Known::of(&network, 0..5)).unwrap();
    let mut group = criterion.benchmark_group("topology");
    group.sample_size(10);
    group.bench_function("correlation", |bencher| {
        bencher.iter(|| delay_correlation(&evidence).unwrap())
    });
    for name in METHODS {
        let method = method_by_name(name).unwrap();
        group.bench_function(name, |bencher| bencher.iter(|| method.infer(&evidence).unwrap()));
    }
}

criterion_group!(benches, methods);
criterion_main!(benches);
