/// A way to round. It is a type, so that firmware links only the modes that it uses.
pub(crate) trait Mode {
    fn single(value: f32) -> f32;
    fn double(value: f64) -> f64;
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn lanes<S: fearless_simd::Simd, V: fearless_simd::SimdFloat<S>>(values: V) -> V;
}

/// Defines each mode by its functions in `libm` and its method in `fearless_simd`.
macro_rules! modes {
    ($($mode:ident: $single:ident, $double:ident, $lanes:ident;)*) => {$(
        pub(crate) enum $mode {}

        impl Mode for $mode {
            fn single(value: f32) -> f32 {
                libm::$single(value)
            }

            fn double(value: f64) -> f64 {
                libm::$double(value)
            }

            #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
            #[inline(always)]
            fn lanes<S: fearless_simd::Simd, V: fearless_simd::SimdFloat<S>>(values: V) -> V {
                values.$lanes()
            }
        }
    )*};
}

modes! {
    Down: floorf, floor, floor;
    Up: ceilf, ceil, ceil;
    Nearest: roundevenf, roundeven, round_ties_even;
    TowardsZero: truncf, trunc, trunc;
}
