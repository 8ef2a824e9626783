//! What each relay rule gives away.

use btc_research_plot::Plot;
use btc_research_run::Progress;
use gossip_sim::Network;
use topology_infer::{Leak, LeakTest};

use crate::Reproduction;
use crate::error::Result;
use crate::section::{Section, count, listed};
use crate::table::{Table, fixed};

const LINKS: [usize; 3] = [1, 8, 50];
/// The F1 from which a graph is called recovered.
const RECOVERED: f64 = 0.9;

pub(super) fn add(section: &mut Section, settings: &Reproduction, progress: &Progress) -> Result {
    let (nodes, transactions) = settings.size((200, 3000), (30, 150));
    let network = Network::core_like(nodes, 0).seed(settings.seed).build()?;
    let test = LeakTest::new(&network).transactions(transactions).seed(settings.seed);
    let leaks = test.progress(progress).table(&LINKS)?;
    section.record(&["leaks"], &leaks.rows);

    section.heading("What each relay rule leaks");
    section.text(&format!(
        "One simulated run of {nodes} nodes and {} transactions, with a monitor on 1, 8 or 50 links \
         to every node. First spy is the share of transactions first announced by their origin. \
         A low score proves no privacy: it is what these methods found, and a better one or a longer watch may find more.",
        count(transactions)
    ));
    let rules = || leaks.rows.chunks_exact(LINKS.len());
    let rows = rules().map(|rule| {
        let graph = |links: usize| format!("{:.2}\u{a0}{}", rule[links].f1, rule[links].method);
        let spy = |links: usize| fixed(rule[links].first_spy, 2);
        let Leak { rule: name, seconds_to_90_percent: seconds, bytes, .. } = &rule[0];
        [
            name.clone(),
            graph(0),
            graph(1),
            graph(2),
            spy(0),
            spy(1),
            spy(2),
            fixed(seconds.mean, 1),
            fixed(*bytes, 0),
        ]
    });
    let headings = [
        "Rule",
        "F1, 1 link",
        "8 links",
        "50 links",
        "First spy, 1 link",
        "8 links",
        "50 links",
        "Seconds to 90%",
        "Bytes",
    ];
    let baseline = leaks.rows[0].every_pair_f1;
    let caption = format!(
        "F1 with the best method for each, at the best cut of its scores; calling every pair a link scores {baseline:.2}. Seconds, \
         and bytes a node and transaction, are with one monitor link."
    );
    section.table(&caption, &Table::new(headings, rows));

    let named = |keep: &dyn Fn(&[Leak]) -> bool| {
        listed(rules().filter(|rule| keep(rule)).map(|rule| format!("“{}”", rule[0].rule)))
    };
    let fewest = rules().map(|rule| rule[2].first_spy).fold(f64::INFINITY, f64::min);
    section.finding(&format!(
        "With one link the graph is recovered, at F1 {RECOVERED} or more, under {}. It takes more links \
         under {}, and 50 are not enough in this watch under {}. With 50 links the fewest origins \
         are exposed under {} ({fewest:.2}).",
        named(&|rule| rule[0].f1 >= RECOVERED),
        named(&|rule| rule[0].f1 < RECOVERED && rule.iter().any(|leak| leak.f1 >= RECOVERED)),
        named(&|rule| rule.iter().all(|leak| leak.f1 < RECOVERED)),
        named(&|rule| rule[2].first_spy == fewest),
    ));
    let plot = Plot::new().curve(&leaks, "links", "first_spy").by("rule").log_x();
    let plot = plot.x_label("monitor links to each node").y_label("share of origins exposed");
    section.plot("first-spy", "How often the first announcer is the origin, simulated.", plot)
}
