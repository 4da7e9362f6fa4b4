//! Takes points and boxes from a prepared picture back to its frame.

use super::Inputs;
use super::common::crops::way_back;
use super::common::number::load;
use super::fold::put;
use super::window::Window;
use crate::plan::Coordinates;

pub(super) fn to_frame(plan: &Coordinates, inputs: &dyn Inputs, dst: &mut Window) {
    let ([pictures, items, width], src) = (plan.extents, inputs.view(0).bytes);
    for picture in (0..pictures).take_while(|_| items > 0) {
        let way_back = way_back(&plan.crops, plan.placement, inputs, picture);
        for item in 0..items {
            let at = |side: usize, column| plan.places[side].at([picture, item, column]);
            let mut numbers = [0f32; 6];
            (0..width).for_each(|column| numbers[column] = load(&src[at(1, column)..]));
            way_back.move_to_frame(&mut numbers[..width], plan.limits);
            for (column, &number) in numbers[..width].iter().enumerate() {
                put(dst.bytes, at(0, column).wrapping_sub(dst.origin), number);
            }
        }
    }
}
