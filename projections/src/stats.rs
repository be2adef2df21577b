//! The statistics behind every paired figure.

use distrs::StudentsT;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Two or more measurements, summed up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub count: usize,
    pub mean: f64,
    /// The sample standard deviation.
    pub deviation: f64,
}

/// An estimate with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Sample {
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count >= 2).then(|| Self { count, mean, deviation: (squares / (count - 1) as f64).sqrt() })
    }

    /// Values that happen to agree must not pass for precise ones.
    pub fn with_deviation_at_least(self, floor: f64) -> Self {
        Self { deviation: self.deviation.max(floor), ..self }
    }

    pub fn standard_error(self) -> f64 {
        self.deviation / (self.count as f64).sqrt()
    }

    /// Student's t interval of the mean.
    pub fn interval(self) -> Interval {
        let half = StudentsT::ppf(0.975, (self.count - 1) as f64) * self.standard_error();
        Interval { estimate: self.mean, low: self.mean - half, high: self.mean + half }
    }
}

impl Interval {
    /// The interval in another unit, [`rounded`]. `convert` may rise or fall.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        let [estimate, one, other] =
            [self.estimate, self.low, self.high].map(|value| rounded(convert(value)));
        Self { estimate, low: one.min(other), high: one.max(other) }
    }

    pub fn rounded(self) -> Self {
        self.map(|value| value)
    }

    /// From a mean of ln(optimized ÷ baseline) to the percent saved.
    pub fn percent_saved(self) -> Self {
        self.map(|log_ratio| 100.0 * (1.0 - log_ratio.exp()))
    }

    pub fn holds_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }
}

/// The chance of at least `heads` in `tosses` of a fair coin.
pub fn chance_of_at_least(heads: u64, tosses: u64) -> f64 {
    let ways = |k: u64| (0..k).fold(1.0, |ways, i| ways * (tosses - i) as f64 / (i + 1) as f64);
    (heads..=tosses).map(ways).sum::<f64>() / (tosses as f64).exp2()
}

/// Six decimals. Platforms differ in a logarithm's last bits, and a bundle must recompute on all.
pub fn rounded(value: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    (value * 1e6).round() / 1e6 + 0.0
}
