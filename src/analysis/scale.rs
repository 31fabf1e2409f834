//! Round numbers, for thresholds and for the edges of a histogram's bars.

use super::float;

/// Multiples of a round step, from `low` or below to `high` or above, about `steps` apart at most.
/// Scores between 0 and 1 get that whole range, so that runs look alike.
pub(super) fn round_steps(low: f64, high: f64, steps: usize) -> Vec<f64> {
    let (low, high) = if low >= 0.0 && high <= 1.0 { (0.0, 1.0) } else { (low, high) };
    let least = high / float(steps) - low / float(steps);
    if least < low.abs().max(high.abs()) * 1e-12 || !least.is_normal() {
        return vec![low, high];
    }
    let exponent = least.log10().floor();
    let unit = 10_f64.powf(exponent);
    let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= least * (1.0 - 1e-9)).unwrap_or(10.0);
    // Through text, three tenths is 0.3 and not 0.30000000000000004.
    let at = |multiple: f64| format!("{}e{exponent}", multiple * factor).parse().unwrap_or(high);
    let first = (low / (factor * unit)).floor() - 1.0;
    let mut edges: Vec<f64> = (0..steps + 4).map(|step| at(first + float(step)).clamp(f64::MIN, f64::MAX)).collect();
    edges.truncate(edges.partition_point(|&edge| edge < high) + 1);
    edges.drain(..edges.partition_point(|&edge| edge <= low).saturating_sub(1));
    edges
}

/// A number with few digits that is above `low`, at most `high`, and where possible clear of both.
pub(super) fn round_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let mut rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    rounded.find(|&number| low < number && number < high).unwrap_or(high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_round() {
        assert_eq!(round_steps(0.2, 0.7, 5), [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]);
        assert_eq!(round_steps(1.0, 5.0, 4), [1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(round_steps(-0.25, 0.3, 4), [-0.4, -0.2, 0.0, 0.2, 0.4]);
        assert_eq!(vec![round_between(0.0, 1.0), round_between(0.612, 0.659)], [0.5, 0.64]);
    }

    #[test]
    fn any_range_is_covered_and_split() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut number = || match rng.u8(..8) {
            0 => [f64::MIN, f64::MAX, 0.0, 5e-324, 7.0][rng.usize(..5)],
            _ => (rng.f64() - 0.3) * 10_f64.powi(rng.i32(-4..6)),
        };
        for _ in 0..5000 {
            let (a, b) = (number(), number());
            let (low, high) = (a.min(b), a.max(b));
            let edges = round_steps(low, high, 20);
            assert!(edges.is_sorted() && (2..=23).contains(&edges.len()), "{low} {high} {edges:?}");
            assert!(edges[0] <= low && high <= edges[edges.len() - 1], "{low} {high} {edges:?}");
            let between = round_between(low, high);
            assert!(low >= high || (low < between && between <= high), "{low} {high} {between}");
        }
    }
}
