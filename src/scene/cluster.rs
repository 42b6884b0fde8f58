//! Algorithm 1 of the rally paper: the players are the clusters of appearance that gather the most score.

use super::{Appearance, MAX_PLAYERS};

/// The weakest player's cluster must gather this share of the strongest's score, or the clustering is redone.
/// After the second pass less will do, since the cluster dropped then could be a player who was often hidden.
const LEAST_FITNESS: [f32; 2] = [0.7, 0.25];
/// The paper's M.
pub const FRAMES_SAMPLED: usize = 100;
pub const MAX_SAMPLES: usize = FRAMES_SAMPLED * MAX_PLAYERS;
const MAX_CLUSTERS: usize = MAX_PLAYERS + 1;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub appearance: Appearance,
    pub score: f32,
}

pub type Centres = heapless::Vec<Appearance, MAX_CLUSTERS>;

/// The centres of the `players` best clusters, best first.
pub fn player_centres(samples: &[Sample], players: usize) -> Centres {
    let mut kept: heapless::Vec<Sample, MAX_SAMPLES> = samples.iter().copied().collect();
    let (mut ranked, mut fitness) = rank(&kept, &k_means(&kept, players + 1), players);
    for least_fitness in LEAST_FITNESS {
        if fitness >= least_fitness || ranked.len() < players {
            break;
        }
        // Two players share a cluster, or one is split in two: drop the weakest cluster's samples and go again.
        kept.retain(|sample| nearest(&ranked, &sample.appearance).0 + 1 < ranked.len());
        (ranked, fitness) = rank(&kept, &k_means(&kept, players), players);
    }
    ranked.truncate(players);
    ranked
}

/// The index of the nearest centre, and the distance to it.
pub fn nearest(centres: &[Appearance], appearance: &Appearance) -> (usize, f32) {
    let distances = centres.iter().map(|centre| (centre - appearance).norm()).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, f32::MAX))
}

/// The centres by falling total score, and the fitness of the first `players`.
fn rank(samples: &[Sample], centres: &Centres, players: usize) -> (Centres, f32) {
    let mut totals: heapless::Vec<(f32, Appearance), MAX_CLUSTERS> =
        centres.iter().map(|centre| (0.0, *centre)).collect();
    for sample in samples {
        totals[nearest(centres, &sample.appearance).0].0 += sample.score;
    }
    totals.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let fitness = totals.get(players - 1).map_or(0.0, |weakest| weakest.0 / totals[0].0);
    (totals.iter().map(|(_, centre)| *centre).collect(), fitness)
}

/// The paper finds k-means as good as expectation maximisation. This keeps the tightest of a few fixed starts.
fn k_means(samples: &[Sample], clusters: usize) -> Centres {
    const STARTS: usize = 5;
    let points = samples.iter().map(|sample| &sample.appearance);
    let count = samples.len();
    let spread = |centres: &Centres| points.clone().map(|point| nearest(centres, point).1.powi(2)).sum::<f32>();
    let tried = (0..STARTS).map(|start| {
        let mut centres: Centres = points.clone().skip(start * count / STARTS).take(1).copied().collect();
        while centres.len() < clusters.min(count) {
            // Each further seed splits the distances so far at a fixed share, which is k-means++ without the dice.
            let mut left = spread(&centres) * (start as f32 + 0.5) / STARTS as f32;
            let seed = points.clone().find(|point| {
                left -= nearest(&centres, point).1.powi(2);
                left <= 0.0
            });
            centres.extend([*seed.unwrap_or(&centres[0])]);
        }
        for _ in 0..8 {
            let mut sums = [(Appearance::zeros(), 0.0); MAX_CLUSTERS];
            for point in points.clone() {
                let (sum, members) = &mut sums[nearest(&centres, point).0];
                (*sum, *members) = (*sum + point, *members + 1.0);
            }
            for (centre, (sum, members)) in centres.iter_mut().zip(sums).filter(|(_, (_, members))| *members > 0.0) {
                *centre = sum / members;
            }
        }
        (spread(&centres), centres)
    });
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, centres)| centres).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::Dice;

    fn look(axis: usize) -> Appearance {
        Appearance::ith(axis, 1.0)
    }

    fn assert_finds(groups: &[(Appearance, usize, f32)], players: usize) {
        let mut dice = Dice::new(3);
        let each = groups.iter().flat_map(|&(look, count, score)| std::iter::repeat_n((look, score), count));
        let samples: Vec<_> = each
            .map(|(look, score)| Sample { appearance: look.map(|value| value + dice.spread(0.03)), score })
            .collect();
        let centres = player_centres(&samples, players);
        assert_eq!(centres.len(), players);
        for (player, ..) in &groups[..players] {
            assert!(nearest(&centres, player).1 < 0.1, "{player:?} is not among {centres:?}");
        }
    }

    #[test]
    fn an_umpire_is_left_out_of_singles_and_doubles() {
        assert_finds(&[(look(0), 90, 0.9), (look(1), 80, 0.9), (look(2), 30, 0.6)], 2);
        assert_finds(
            &[(look(0), 90, 0.9), (look(1), 85, 0.9), (look(2), 95, 0.8), (look(3), 80, 0.9), (look(4), 50, 0.6)],
            4,
        );
    }

    #[test]
    fn the_second_pass_joins_a_player_who_was_split_in_two() {
        assert_finds(&[(look(0), 100, 0.9), (look(1), 100, 0.9)], 2);
    }

    #[test]
    fn a_further_pass_parts_players_in_like_shirts() {
        // The two outliers differ more than the players do, so the first pass spends its clusters on them.
        let twin = (look(0) + look(1) * 0.35).normalize();
        assert_finds(&[(look(0), 88, 0.9), (twin, 88, 0.9), (look(2), 20, 0.5), (look(3), 4, 0.5)], 2);
    }
}
