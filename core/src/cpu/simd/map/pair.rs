//! A sum and a product of f32 in one loop, in either order, as normalising and scaling need.

use super::lanes::{LANES, Lanes, packed};
use super::lines::by_lines_of;
use super::quantize::steps;
use crate::Function::{self, Add, Sub};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::powers::Reals;
use crate::cpu::simd::base::vector::{LINE, get};
use crate::{DType, Element, f16};

/// Fills `to`, which has whole chunks. The first operand may be u8, and the results f16.
pub(crate) fn pair(
    isa: Isa,
    functions: [Function; 2],
    types: [DType; 2],
    from: [&[u8]; 3],
    to: &mut [u8],
) {
    let run = match types {
        [DType::U8, DType::F16] => of_types::<u8, f16>,
        [DType::U8, _] => of_types::<u8, f32>,
        [_, DType::F16] => of_types::<f32, f16>,
        _ => of_types::<f32, f32>,
    };
    run(isa, functions, from, to);
}

fn of_types<A: Element, B: Element>(
    isa: Isa,
    functions: [Function; 2],
    from: [&[u8]; 3],
    to: &mut [u8],
) {
    match functions {
        [Add, _] => each::<A, B>(
            isa,
            from,
            to,
            #[inline(always)]
            |a, b, c| (a + b) * c,
        ),
        [Sub, _] => each::<A, B>(
            isa,
            from,
            to,
            #[inline(always)]
            |a, b, c| (a - b) * c,
        ),
        [_, Add] => each::<A, B>(
            isa,
            from,
            to,
            #[inline(always)]
            |a, b, c| a * b + c,
        ),
        _ => each::<A, B>(
            isa,
            from,
            to,
            #[inline(always)]
            |a, b, c| a * b - c,
        ),
    }
}

#[inline(always)]
fn each<A: Element, B: Element>(
    isa: Isa,
    from: [&[u8]; 3],
    to: &mut [u8],
    both: impl Fn(Reals, Reals, Reals) -> Reals,
) {
    by_lines_of::<B, 3>(
        isa,
        |operand| [size_of::<A>(), 4, 4][operand],
        from,
        to,
        #[inline(always)]
        move |[a, b, c]| {
            packed::<B>(
                #[inline(always)]
                |group| {
                    let first = match size_of::<A>() {
                        1 => steps::<A>(isa, &a[group * LANES..], 0),
                        _ => get(isa, &a[group * LINE..]),
                    };
                    Lanes::Floats(both(
                        first,
                        get(isa, &b[group * LINE..]),
                        get(isa, &c[group * LINE..]),
                    ))
                },
            )
        },
    )
}
