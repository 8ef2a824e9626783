//! `block-parsers PEER FOLDER FILTER` sums the value of every spent output, and prints JSON.

use std::time::Instant;

use bitcoin_block_parser::utxos::UtxoParser;
use blocks_iterator::{Config, bitcoin::Network};

fn main() {
    let [_, peer, folder, filter] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: block-parsers PEER FOLDER FILTER");
    };
    let (cpu, wall) = (cpu_time::ProcessTime::now(), Instant::now());
    let add = |(inputs, sum): (u64, u64), (more, value): (u64, u64)| {
        (inputs + more, sum.wrapping_add(value))
    };
    let (inputs, sum) = if peer == "blocks_iterator" {
        let config = Config { max_reorg: 1, ..Config::new(folder, Network::Regtest) };
        let of_block = |block: blocks_iterator::BlockExtra| {
            let spends = block.block().txdata[1..].iter().flat_map(|tx| &tx.input);
            let spent = spends.map(|input| &block.outpoint_values()[&input.previous_output]);
            spent.map(|output| (1, output.value.to_sat())).fold((0, 0), add)
        };
        blocks_iterator::iter(config).map(of_block).fold((0, 0), add)
    } else {
        // It makes a first pass to build the filter, unless the file is there.
        let parser = UtxoParser::new(folder, filter).estimated_utxos(5_000_000);
        let blocks = parser.parse(move |block| {
            let spent = block.txdata[1..].iter().flat_map(|tx| tx.input());
            spent.map(|(_, output)| (1, output.value.to_sat())).fold((0, 0), add)
        });
        blocks.expect("the folder parses").fold((0, 0), add)
    };
    let (cpu, wall) = (cpu.elapsed().as_secs_f64(), wall.elapsed().as_secs_f64());
    println!(r#"{{"cpu": {cpu}, "wall": {wall}, "inputs": {inputs}, "sum": {sum}}}"#);
}
