//! Finds the mean position of each segment, weighted by its softmax.

use super::results::strips;
use crate::cpu::common::number::load;
use crate::cpu::window::Window;
use crate::exponential::soft_arg_max;
use crate::plan::{Segments, advance};

pub(super) fn write(plan: &Segments, src: &[u8], mut window: Window) {
    let (beside, bounds) = (plan.beside(), window.reached(0));
    strips(plan, Some(bounds), usize::MAX, |at, count| {
        if_simd!(isa => if plan.onwards().src[0] == size_of::<f32>() as isize && plan.len >= 4 {
            use crate::cpu::{common::grid::Grid, simd::fold::soft_arg_max};
            let rows = Grid::new(src, at.src[0], beside.src[0], count, plan.len * size_of::<f32>());
            return soft_arg_max(isa, rows, &mut |first, means| {
                window.write(advance(at.dst, first, beside.dst), beside.dst, means.iter(), |&it| it)
            });
        });
        window.write(at.dst, beside.dst, 0..count, |segment| {
            let start = advance(at.src[0], segment, beside.src[0]);
            soft_arg_max((0..plan.len).map(|it| load::<f32>(&src[plan.locate(start, it)..])))
        });
    });
}
