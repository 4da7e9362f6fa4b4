//! Carries out a `Sample`. A filter makes rows of levels, a **strip** of columns at a time, and `writer`
//! or `yuv` stores them.

mod antialias;
mod bilinear;
mod elements;
mod painter;
mod writer;
mod yuv;

pub(crate) use antialias::scratch_len as antialias_scratch_len;
pub(crate) use writer::MOST_PLANES;
pub(crate) use yuv::band_len;
pub(super) use yuv::encode;

use super::Inputs;
use super::common::picture::{Rows, Source};
use crate::cpu::window::Window;
use crate::element::holds;
use crate::error::Result;
use crate::plan::sample::{Crops, Sample};
use crate::{DType, Storage, ViewMut};
use painter::Painter;
use writer::PictureWriter;

/// Writes what lies in `windows` of the output.
pub(super) fn sample<T: Storage>(
    plan: &Sample,
    inputs: &dyn Inputs,
    windows: &mut [Window],
    scratch: &mut [usize],
) -> Result {
    let mut painter = Painter::new(plan, inputs, scratch)?;
    for_each_picture::<T>(plan, windows, &mut |picture, rows| painter.paint(picture, rows));
    Ok(())
}

/// Writes all of the output, from one crop and by a filter that is not antialiased. Firmware then links no more.
pub(crate) fn interpolate<T: Storage>(plan: &Sample, inputs: &dyn Inputs, output: ViewMut) {
    let Crops::Alike(spans) = plan.crops else { return };
    for_each_picture::<T>(plan, &mut [Window::whole(output)], &mut |picture, rows| {
        rows.fill_around(spans.map(|span| span.shown()));
        bilinear::resize(&Source::new(plan, inputs, picture), spans, rows);
    });
}

type Paint<'a> = dyn FnMut(usize, &mut dyn Rows) + 'a;

fn for_each_picture<T: Storage>(plan: &Sample, windows: &mut [Window], paint: &mut Paint) {
    match plan.levels.dtype {
        DType::F32 if const { holds::<T>(DType::F32) } => {
            in_elements_of::<T, 4>(plan, windows, paint)
        }
        DType::F16 if const { holds::<T>(DType::F16) } => {
            in_elements_of::<T, 2>(plan, windows, paint)
        }
        _ if const { holds::<T>(DType::U8) || holds::<T>(DType::I8) } => {
            in_elements_of::<T, 1>(plan, windows, paint)
        }
        // The run checked that `T` holds the output.
        _ => {}
    }
}

#[inline(never)]
fn in_elements_of<T: Storage, const SIZE: usize>(
    plan: &Sample,
    windows: &mut [Window],
    paint: &mut Paint,
) {
    let mut elements = elements::Elements::<SIZE>::EMPTY;
    elements.tabulate::<T>(&plan.levels, plan.canvas.channels);
    let mut writer = PictureWriter::new(plan, &elements, windows);
    for picture in 0..plan.canvas.pictures {
        if writer.start(picture) {
            paint(picture, &mut writer);
        }
    }
}
