//! Colors that people with any common color blindness can tell apart.

use plotters::style::RGBColor;
use plotters::style::colors::colormaps::ViridisRGB;

/// Red, green and blue, and the opacity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Color(pub(crate) [u8; 3], pub(crate) f64);

/// Okabe and Ito's palette, with its pale yellow last.
const SERIES: [u32; 8] =
    [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00, 0x56b4e9, 0x555555, 0xf0e442];

impl Color {
    pub const BLACK: Self = Self::of(0x111111);
    pub const GRAY: Self = Self::of(0x777777);
    pub const PALE: Self = Self::of(0xeeeeee);
    pub const WHITE: Self = Self::of(0xffffff);

    const fn of(code: u32) -> Self {
        let [_, red, green, blue] = code.to_be_bytes();
        Self([red, green, blue], 1.0)
    }

    /// For the series of this number. They repeat after eight.
    pub fn series(number: usize) -> Self {
        Self::of(SERIES[number % SERIES.len()])
    }

    /// Viridis, from dark at 0 to light at 1.
    pub fn ramp(share: f64) -> Self {
        let RGBColor(red, green, blue) = ViridisRGB::get_color(share.clamp(0.0, 1.0));
        Self([red, green, blue], 1.0)
    }

    pub fn toward(self, other: Self, share: f64) -> Self {
        let mix = |j: usize| {
            (f64::from(self.0[j]) * (1.0 - share) + f64::from(other.0[j]) * share).round() as u8
        };
        Self([0, 1, 2].map(mix), self.1)
    }

    pub const fn opacity(self, opacity: f64) -> Self {
        Self(self.0, opacity)
    }
}
