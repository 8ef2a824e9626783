//! Watching time, precision against recall, and calibration.

use btc_research_plot::Plot;
use btc_research_run::{Columns, Progress, map_indexed};
use serde_json::json;

use super::Recording;
use super::methods::Method;
use crate::Reproduction;
use crate::error::Result;
use crate::section::{Section, count};

/// A watch short enough to leave many pairs in doubt, which calibration needs.
const SHORT_WATCH: usize = 300;
/// Fewer pairs than this say little about a share.
const LEAST_PAIRS: usize = 30;

pub(super) fn add(
    section: &mut Section,
    recording: &Recording,
    settings: &Reproduction,
    progress: &Progress,
) -> Result {
    watching_time(section, recording, settings, progress)?;
    let short = recording.start(SHORT_WATCH);
    precision_recall(section, recording, &short, settings.seed, progress)?;
    calibration(section, &short, settings.seed, progress)
}

fn watching_time(
    section: &mut Section,
    recording: &Recording,
    settings: &Reproduction,
    progress: &Progress,
) -> Result {
    let all = recording.heard.transactions().len();
    let steps: &[usize] = settings.size(
        &[100, 200, 300, 400, 500, 700, 1000, 1400, 2000, 3000, 5000, 10_000, 30_000],
        &[300],
    );
    let lengths: Vec<_> =
        steps.iter().copied().filter(|&length| length < all).chain([all]).collect();
    let methods = [&[Method::Default][..], &Method::PUBLISHED].concat();
    let watches = map_indexed("shortening the watch", lengths.len(), progress, |watch| {
        let start = recording.start(lengths[watch]);
        let score =
            |method: &Method| Ok(method.score(&start, settings.seed, &Progress::none())?.accuracy);
        Ok((start.seconds() / 60.0, methods.iter().map(score).collect::<Result<Vec<_>>>()?))
    })?;
    let (minutes, scores): (Vec<f64>, Vec<_>) = watches.into_iter().collect::<Result<_>>()?;

    let mut plot =
        Plot::new().x_label("minutes of listening").y_label("F1 of the inferred peer graph");
    section.record(&["watching_time"], json!({ "transactions": lengths, "minutes": minutes }));
    for (place, method) in methods.iter().enumerate() {
        let f1: Vec<_> = scores.iter().map(|scores| scores[place].f1).collect();
        section.record(&["watching_time", "f1", method.name()], &f1);
        let table = Columns::new().numbers("minutes", minutes.clone()).numbers("f1", f1);
        plot = plot.curve(&table, "minutes", "f1").named(method.name());
    }
    let baseline = scores[scores.len() - 1][0].every_pair_f1;
    let caption = format!(
        "F1 against watching time, on {}. The default scores 0 where it declines to answer.",
        recording.name()
    );
    section.plot(
        "watching-time",
        &caption,
        plot.level(baseline, "every pair a link").y_range(0.0, 1.04),
    )?;
    section.finding(&match scores.iter().position(|scores| scores[0].f1 >= 0.95) {
        Some(watch) => format!(
            "The shortest of these watches in which the default method reaches 0.95 is {:.1} minutes, or {} transactions.",
            minutes[watch], count(lengths[watch])
        ),
        None => "In none of these watches does the default method reach 0.95.".into(),
    });
    Ok(())
}

fn precision_recall(
    section: &mut Section,
    whole: &Recording,
    short: &Recording,
    seed: u64,
    progress: &Progress,
) -> Result {
    let short_name = format!("default, first {}", short.heard.transactions().len());
    let mut plot =
        Plot::new().x_label("recall").y_label("precision").x_range(0.0, 1.01).y_range(0.0, 1.04);
    let mut density = 0.0;
    for (name, method, recording) in [
        ("default", Method::Default, whole),
        ("delay correlation", Method::ThreshCorr, whole),
        ("partial correlation", Method::PartialCorr, whole),
        (&short_name, Method::Default, short),
    ] {
        let inference = method.infer(recording, seed, progress)?;
        let curve = inference.precision_recall(&recording.truth)?;
        let baseline = inference.accuracy(&recording.truth)?.every_pair_f1;
        density = baseline / (2.0 - baseline);
        // One point for each 0.002 of recall, and the last.
        let steps = curve.points.chunk_by(|a, b| (500.0 * a[2]) as u32 == (500.0 * b[2]) as u32);
        let points: Vec<_> = steps.map(|step| &step[0]).chain(curve.points.last()).collect();
        section.record(
            &["precision_recall", name],
            json!({ "best_f1": curve.best_f1(), "cut_precision_recall": points }),
        );
        // The strictest cut may already hold many pairs; its precision is drawn from recall 0.
        let start = points.first().map(|point| (0.0, point[1]));
        let (recall, precision): (Vec<_>, Vec<_>) =
            start.into_iter().chain(points.iter().map(|point| (point[2], point[1]))).unzip();
        let table = Columns::new().numbers("recall", recall).numbers("precision", precision);
        plot = plot.line(&table, "recall", "precision").named(name);
    }
    let caption = "Precision and recall at every cut, among the pairs that a method scores. The three published methods all rank pairs by delay correlation.";
    section.plot("precision-recall", caption, plot.level(density, "a random pair"))
}

fn calibration(section: &mut Section, short: &Recording, seed: u64, progress: &Progress) -> Result {
    let calibration = Method::Default.infer(short, seed, progress)?.calibration(&short.truth)?;
    let transactions = short.heard.transactions().len();
    section.record(
        &["calibration"],
        json!({ "transactions": transactions, "bins": calibration.bins }),
    );
    if calibration.bins.iter().all(|bin| bin.pairs < LEAST_PAIRS) {
        section.finding(&format!(
            "After {transactions} transactions too few pairs have a probability to check it."
        ));
        return Ok(());
    }
    let bins =
        || calibration.bins.iter().filter(|bin| bin.pairs > 0).map(|bin| (bin, bin.pairs as f64));
    let table = (Columns::new()
        .numbers("probability", bins().map(|(bin, pairs)| bin.expected / pairs)))
    .numbers("real", bins().map(|(bin, pairs)| bin.real as f64 / pairs))
    .numbers(
        "error",
        bins().map(|(bin, pairs)| (bin.expected * (1.0 - bin.expected / pairs)).sqrt() / pairs),
    );
    let plot = (Plot::new().points(&table, "probability", "real").errors("error").named("default"))
        .diagonal("calibrated")
        .x_label("probability given to a pair")
        .y_label("share of those pairs that are linked")
        .x_range(0.0, 1.01)
        .y_range(0.0, 1.04);
    let caption = format!(
        "Calibration after only {transactions} transactions, by tenths of probability, with binomial standard errors."
    );
    section.plot("calibration", &caption, plot)?;
    let gap = calibration.worst_gap(LEAST_PAIRS);
    section.finding(&format!(
        "The probabilities are {} 0.1 of the real share: among tenths with at least {LEAST_PAIRS} pairs, the widest gap is {gap:.2}.",
        if gap <= 0.1 { "within" } else { "not always within" }
    ));
    Ok(())
}
