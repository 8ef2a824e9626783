//! Bitcoin research libraries.

#[cfg(feature = "plot")]
pub use btc_research_plot as plot;
#[cfg(feature = "report")]
pub use btc_research_report as report;
pub use btc_research_run as run;
#[cfg(feature = "table")]
pub use btc_research_table as table;
#[cfg(feature = "gossip-sim")]
pub use gossip_sim;
#[cfg(feature = "graph-pca")]
pub use graph_pca;
#[cfg(feature = "learning-automata")]
pub use learning_automata;
#[cfg(feature = "selfish-mining")]
pub use selfish_mining;
#[cfg(feature = "topology-infer")]
pub use topology_infer;
#[cfg(feature = "tx-graph")]
pub use tx_graph;
pub use {ndarray, petgraph, rand};
