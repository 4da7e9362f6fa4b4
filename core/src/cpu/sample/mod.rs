//! Carries out a `Sample`. A filter makes rows of levels, a **strip** of columns at a time, and `writer`
//! stores them.

mod antialias;
mod bilinear;
mod elements;
mod writer;

pub(crate) use antialias::scratch_len as antialias_scratch_len;
pub(crate) use writer::MOST_PLANES;

use super::Inputs;
use super::common::picture::{Rows, Source};
use crate::cpu::window::Window;
use crate::error::Result;
use crate::picture::placement::{Placement, Span};
use crate::plan::advance;
use crate::plan::sample::{Boxes, Crops, Sample};
use crate::{DType, Rect, Storage, ViewMut};
use bytemuck::pod_read_unaligned as read;
use writer::PictureWriter;

/// Writes what lies in `windows` of the output.
pub(super) fn sample<T: Storage>(
    plan: &Sample,
    inputs: &dyn Inputs,
    windows: &mut [Window],
    scratch: &mut [usize],
) -> Result {
    if let Some(spans) = plan.antialiased() {
        let mut work = antialias::Work::new(plan, spans, scratch)?;
        for_each_picture::<T>(plan, inputs, windows, &mut |source, _, rows| {
            work.resize(source, rows)
        });
    } else {
        interpolate_windows::<T>(plan, inputs, windows);
    }
    Ok(())
}

/// Writes all of the output, by a filter that is not antialiased.
pub(crate) fn interpolate<T: Storage>(plan: &Sample, inputs: &dyn Inputs, output: ViewMut) {
    interpolate_windows::<T>(plan, inputs, &mut [Window::whole(output)]);
}

fn interpolate_windows<T: Storage>(plan: &Sample, inputs: &dyn Inputs, windows: &mut [Window]) {
    for_each_picture::<T>(plan, inputs, windows, &mut bilinear::resize);
}

type Resize<'a> = dyn FnMut(&Source, [Span; 2], &mut dyn Rows) + 'a;

/// Writes each picture's margins, and has `resize` write the rest.
fn for_each_picture<T: Storage>(
    plan: &Sample,
    inputs: &dyn Inputs,
    windows: &mut [Window],
    resize: &mut Resize,
) {
    match plan.levels.dtype {
        DType::F32 if T::holds(DType::F32) => in_elements_of::<T, 4>(plan, inputs, windows, resize),
        DType::F16 if T::holds(DType::F16) => in_elements_of::<T, 2>(plan, inputs, windows, resize),
        _ if T::holds(DType::U8) || T::holds(DType::I8) => {
            in_elements_of::<T, 1>(plan, inputs, windows, resize)
        }
        // The run checked that `T` holds the output.
        _ => {}
    }
}

#[inline(never)]
fn in_elements_of<T: Storage, const SIZE: usize>(
    plan: &Sample,
    inputs: &dyn Inputs,
    windows: &mut [Window],
    resize: &mut Resize,
) {
    let mut elements = elements::Elements::<SIZE>::EMPTY;
    elements.tabulate::<T>(&plan.levels, plan.canvas.channels);
    let mut writer = PictureWriter::new(plan, &elements, windows);
    for picture in 0..plan.canvas.pictures {
        if !writer.start(picture) {
            continue;
        }
        let spans = spans_of(&plan.crops, plan.placement, inputs, picture);
        writer.fill_around(spans.map_or([0..0, 0..0], |spans| spans.map(|span| span.shown())));
        if let Some(spans) = spans {
            resize(&Source::new(plan, inputs, picture), spans, &mut writer);
        }
    }
}

/// Where a picture lies in its output, unless it is a box that gives only the fill.
pub(super) fn spans_of(
    crops: &Crops,
    placement: Placement,
    inputs: &dyn Inputs,
    picture: usize,
) -> Option<[Span; 2]> {
    match crops {
        Crops::Alike(spans) => Some(*spans),
        Crops::Boxes(boxes) => box_at(boxes, inputs, picture).map(|it| placement.of_box(it)),
    }
}

fn box_at(boxes: &Boxes, inputs: &dyn Inputs, number: usize) -> Option<Rect> {
    let word = |input, at: usize| read::<u32>(&inputs.view(input).bytes[at..at + 4]);
    if let Some(count) = boxes.count {
        let used = word(count.input, count.offset);
        if number >= used as usize || (count.is_signed && (used as i32) < 0) {
            return None;
        }
    }
    let start = advance(boxes.offset, number, boxes.strides[0]);
    let corners = [0, 1, 2, 3].map(|corner| {
        let bits = word(boxes.input, advance(start, corner, boxes.strides[1]));
        if boxes.is_float { f32::from_bits(bits) } else { bits as i32 as f32 }
    });
    Rect::around(corners, boxes.frame)
}
