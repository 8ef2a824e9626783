use crate::Time;

/// What decided a fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Basis {
    /// One branch led by K.
    Length,
    /// None did, so points were counted.
    Weight,
}

/// The outcome of [`Nik::resolve`](super::Nik::resolve).
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Resolution {
    /// What decided.
    pub basis: Basis,
    /// The index of the winning fork, or those of the forks that tie.
    pub winners: Vec<usize>,
    /// Each fork's points, W in the paper.
    pub weights: Vec<f64>,
}

/// The lead that wins by length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LengthTest {
    /// K or more, as in Definition 4 and its example. Both presets use this.
    AtLeastK,
    /// More than K, as in Algorithm 4.
    MoreThanK,
}

impl LengthTest {
    #[inline]
    pub(super) fn decides(self, lead: u64, k: u32) -> bool {
        lead >= u64::from(k) + u64::from(self == Self::MoreThanK)
    }
}

/// Who gets the point at each height. Blocks that are level share it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scoring {
    /// The block with the latest timestamp, as in the paper's prose. Both presets use this.
    Latest,
    /// Algorithm 3 to the letter, which scores inside its inner loop: a point to
    /// the latest block so far after each fork, the longest fork first.
    Algorithm3,
    /// The latest of the blocks that arrive within this many seconds of the
    /// first. This is the obvious repair, and its threshold is still 0.
    FreshWithin(f64),
    /// Shared by the blocks that arrive within this many seconds of the first;
    /// timestamps play no part. This is the repair that holds.
    SharedWithin(f64),
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub timestamp: Time,
    pub received: Time,
}

/// One fork being weighed, from its tip downwards.
pub(super) struct Side<I> {
    marks: I,
    here: Option<Mark>,
    pub weight: f64,
}

impl<I> Side<I> {
    #[inline]
    pub fn new(marks: I) -> Self {
        Self { marks, here: None, weight: 0.0 }
    }
}

impl Scoring {
    /// For Algorithm 3 the longest fork must come first.
    #[inline(always)]
    pub(super) fn weigh<I: ExactSizeIterator<Item = Mark>>(self, sides: &mut [Side<I>]) {
        match self {
            Self::Latest => {
                each_height(sides, |sides| share_among_best(sides, |mark| mark.timestamp.0))
            }
            Self::Algorithm3 => each_height(sides, score_after_each),
            Self::FreshWithin(seconds) | Self::SharedWithin(seconds) => {
                each_height(sides, |sides| {
                    let first = sides.iter().filter_map(|side| Some(side.here?.received)).min();
                    let deadline = first.unwrap_or_default().plus_seconds(seconds);
                    share_among_best(sides, |mark| match self {
                        _ if mark.received > deadline => UNRANKED,
                        Self::FreshWithin(_) => mark.timestamp.0,
                        _ => 0,
                    });
                })
            }
        }
    }
}

#[inline(always)]
fn each_height<I: ExactSizeIterator<Item = Mark>>(
    sides: &mut [Side<I>],
    score: impl Fn(&mut [Side<I>]),
) {
    let mut height = sides.iter().map(|side| side.marks.len()).fold(0, usize::max);
    while height > 0 {
        for side in sides.iter_mut() {
            side.here = if side.marks.len() == height { side.marks.next() } else { None };
        }
        score(sides);
        height -= 1;
    }
}

const UNRANKED: i64 = i64::MIN;

#[inline(always)]
fn share_among_best<I>(sides: &mut [Side<I>], rank: impl Fn(Mark) -> i64) {
    let rank = |side: &Side<I>| side.here.map_or(UNRANKED, &rank);
    let best = sides.iter().map(rank).fold(UNRANKED, i64::max);
    let share = match sides.iter().filter(|side| rank(side) == best).count() {
        1 => 1.0,
        level => 1.0 / level as f64,
    };
    for side in sides {
        side.weight += f64::from(rank(side) == best) * share;
    }
}

fn score_after_each<I>(sides: &mut [Side<I>]) {
    let mut latest = 0;
    for next in 0..sides.len() {
        let Some(mark) = sides[next].here else { break };
        if sides[latest].here.is_some_and(|best| mark.timestamp > best.timestamp) {
            latest = next;
        }
        sides[latest].weight += 1.0;
    }
}
