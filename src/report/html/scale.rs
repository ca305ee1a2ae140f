//! The axis of advantage that all charts share.
//!
//! Positions are percentages, so that a chart stretches to any width and its text keeps its size.

#[derive(Clone, Copy)]
pub(super) struct Scale {
    least: f64,
}

pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

impl Scale {
    /// Up to 1, and down far enough for the threshold and every one of `values`.
    pub fn holding(threshold: f64, values: impl Iterator<Item = f64>) -> Self {
        let least = values.fold(-threshold, f64::min);
        Self { least: [-0.25, -0.5].into_iter().find(|end| *end < least).unwrap_or(-1.0) }
    }

    pub fn at(&self, value: f64) -> f64 {
        percent((value - self.least) / (1.0 - self.least))
    }

    /// From the top, for an upright axis.
    pub fn down(&self, value: f64) -> f64 {
        percent((1.0 - value) / (1.0 - self.least))
    }

    /// The length between two values.
    pub fn span(&self, from: f64, to: f64) -> f64 {
        percent((to - from) / (1.0 - self.least))
    }

    pub fn ticks(&self, place: fn(&Self, f64) -> f64) -> Vec<Tick> {
        let step = if self.least < -0.5 { 0.5 } else { 0.25 };
        let values = (0..).map(|index| self.least + f64::from(index) * step);
        let tick = |value: f64| Tick { at: place(self, value), label: value.to_string() };
        values.take_while(|value| *value <= 1.0).map(tick).collect()
    }
}

/// To two decimals, which is finer than a pixel.
pub(super) fn percent(share: f64) -> f64 {
    (share.clamp(0.0, 1.0) * 1e4).round() / 100.0
}
