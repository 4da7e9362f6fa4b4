//! Draws on a frame. It touches only the pixels that change.

mod blend;
mod brush;

use super::Inputs;
use super::common::crops::in_use;
use super::common::number::load;
use crate::overlay::scene::Object;
use crate::overlay::shape::{Form, Shape};
use crate::plan::drawing::{Blended, Drawing};
use brush::Brush;

/// One object of a run.
#[derive(Clone, Copy)]
struct Stored<'a> {
    plan: &'a Drawing<'a>,
    /// Those of the plan's numbers, and of its names.
    buffers: [&'a [u8]; 4],
    number: usize,
}

impl Stored<'_> {
    #[inline(always)]
    fn read(&self, tensor: usize, point: usize, number: usize) -> f32 {
        self.plan.numbers[tensor]
            .map_or(0.0, |it| load(&self.buffers[tensor][it.at([self.number, point, number])..]))
    }
}

impl Object for Stored<'_> {
    fn in_row(&self, column: usize) -> f32 {
        self.read(0, 0, column)
    }

    fn angle(&self) -> f32 {
        self.read(1, 0, 0)
    }

    fn in_point(&self, point: usize, number: usize) -> f32 {
        self.read(2, point, number)
    }

    fn names(&self) -> impl Iterator<Item = u8> {
        let (place, len) = self
            .plan
            .names
            .unwrap_or((crate::plan::Strided { input: 0, offset: 0, strides: [0] }, 0));
        (0..len).map(move |it| self.buffers[3][place.at([it])])
    }
}

/// `dst` is the whole output.
pub(super) fn draw(plan: &Drawing, inputs: &dyn Inputs, dst: &mut [u8]) {
    let ([rows, angles, points], used) = (
        plan.numbers.map(|it| it.map(|it| it.input)),
        in_use(plan.count, inputs).min(plan.objects),
    );
    let buffers = [rows, angles, points, plan.names.map(|it| it.0.input)]
        .map(|it| it.map_or(&[][..], |it| inputs.view(it).bytes));
    let object = |number| Stored { plan, buffers, number };
    for Blended { place, size, is_of_objects } in plan.maps.into_iter().flatten() {
        let used = if is_of_objects { used } else { 0 };
        let colour = |number| {
            plan.colours[plan.scene.colour(number, (number < used).then_some(&object(number)))]
        };
        let blend = if size == 1 { blend::blend::<u8> } else { blend::blend::<u16> };
        blend(plan, (&place, inputs.view(place.input).bytes), &colour, dst);
    }
    for number in 0..used {
        plan.scene.shapes(number, &object(number), &mut |shape| paint(plan, &shape, dst));
    }
}

fn paint(plan: &Drawing, shape: &Shape, dst: &mut [u8]) {
    let ([columns, rows], colour) = (shape.clipped(plan.scene.size), plan.colours[shape.colour]);
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    if let Form::Text(letters, scale) = shape.form {
        return Brush::new(&plan.luma_or_rgb, colour).write(
            shape,
            letters,
            scale as usize,
            plan.scene.size,
            dst,
        );
    }
    for plane in [Some(&plan.luma_or_rgb), plan.chroma.as_ref()].into_iter().flatten() {
        let brush = Brush::new(plane, colour);
        match shape.form {
            Form::Stroke(stroke) => {
                let (along, across) =
                    if stroke.along == 0 { (&columns, &rows) } else { (&rows, &columns) };
                for position in along.clone() {
                    let run = stroke.run_at(position);
                    let (own, run) = (
                        position..position + 1,
                        run.start.max(across.start)..run.end.min(across.end),
                    );
                    brush.fill(if stroke.along == 0 { [own, run] } else { [run, own] }, dst);
                }
            }
            Form::Dot => {
                for y in rows.clone() {
                    let [[left, _], [right, _]] = shape.bounds;
                    let inset = (0..).take_while(|it| !shape.covers([left + it, y])).count() as i32;
                    brush.fill(
                        [columns.start.max(left + inset)..columns.end.min(right - inset), y..y + 1],
                        dst,
                    );
                }
            }
            _ => brush.fill([columns.clone(), rows.clone()], dst),
        }
    }
}
