//! Each relay rule on 500 nodes, on the engine that the library picks and on the event engine.

use btc_research::gossip_sim::{Engine, Load, Network, Simulation, relay};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn rules(criterion: &mut Criterion) {
    let network = Network::core_like(500, 0).build().unwrap();
    let builder = Simulation::builder(&network).load(Load::steady(256, 3.5));
    let mut group = criterion.benchmark_group("gossip");
    group.throughput(Throughput::Elements(256)).sample_size(10);
    for name in relay::NAMES {
        let simulation = builder.clone().rule(relay::by_name(name).unwrap()).build().unwrap();
        group.bench_function(name, |bencher| bencher.iter(|| simulation.run().unwrap()));
    }
    let simulation = builder.engine(Engine::Events).build().unwrap();
    group.bench_function("core, events", |bencher| bencher.iter(|| simulation.run().unwrap()));
}

criterion_group!(benches, rules);
criterion_main!(benches);
