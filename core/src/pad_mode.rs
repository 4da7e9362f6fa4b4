/// What [`Pad`](crate::Pad) puts around a tensor. The examples pad `1 2 3` by two on each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PadMode {
    /// `0 0 1 2 3 0 0`, or the zero point of a quantised type. [`Pad::constant`](crate::Pad::constant)
    /// takes any value.
    #[default]
    Zero,
    /// `1 1 1 2 3 3 3`
    Edge,
    /// `3 2 1 2 3 2 1`
    Reflect,
    /// `2 3 1 2 3 1 2`
    Wrap,
}
