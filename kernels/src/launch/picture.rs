//! The arguments and tables that the kernels of pictures share.

use super::{Buffer, Provider};
use crate::params::{Canvas, Component, Count, Placing, Source};
use clops_core::Untyped;
use clops_core::plan::sample::{Coding, Span};
use clops_core::plan::{self, Sample};

/// The words of the tables that turn levels into elements, which come first.
pub(super) const LEVEL_WORDS: usize = 3 * 256;

pub(super) fn write_levels(plan: &Sample, provider: &mut dyn Provider) {
    let last = plan.canvas.channels - 1;
    let words: [u32; LEVEL_WORDS] = core::array::from_fn(|at| {
        let channel = if plan.canvas.is_reversed { 2 - at / 256 } else { last.min(at / 256) };
        plan.levels.element::<Untyped>(channel, at as u8)
    });
    provider.table(0, bytemuck::cast_slice(&words));
}

pub(super) fn planes(plan: &Sample) -> [Buffer; 3] {
    plan.pixels.components.map(|component| Buffer::Input(component.input))
}

pub(super) fn source(plan: &Sample) -> Source {
    let pixels = &plan.pixels;
    let components = core::array::from_fn(|number| {
        let it = &pixels.components[number];
        // A kernel reads three components, so one that is not in use stays on the first pixel.
        let moves = |by: isize| if number < pixels.count { by as u32 } else { 0 };
        Component {
            offset: it.offset as u32,
            picture_stride: moves(it.picture_stride),
            strides: it.strides.map(moves),
            shifts: it.shifts.map(u32::from),
            masks: it.masks.map(u32::from),
            steps: it.steps.map(moves),
            high_byte: it.high_byte as u32,
            lift: it.lift.into(),
        }
    });
    let source = Source {
        components,
        makes_grey: pixels.makes_grey.into(),
        is_deep: pixels.is_deep.into(),
        ..Source::default()
    };
    match pixels.coding {
        Coding::Plain | Coding::KeptYuv => source,
        Coding::Yuv(it) => {
            let factors = [it.y, it.red_v, it.green_u, it.green_v, it.blue_u].map(|it| it as u32);
            Source { coding: 1, black: it.black.into(), factors, ..source }
        }
        Coding::Rgb565 => Source { coding: 2, ..source },
    }
}

/// Kernels write red first, so BGR starts at its last channel and goes backwards.
pub(super) fn canvas(plan: &Sample) -> Canvas {
    let (it, stride) = (&plan.canvas, plan.canvas.channel_stride);
    Canvas {
        offset: it.offset.wrapping_add_signed(if it.is_reversed { 2 * stride } else { 0 }) as u32,
        picture_stride: it.picture_stride as u32,
        strides: it.strides.map(|stride| stride as u32),
        channel_stride: if it.is_reversed { -stride } else { stride } as u32,
        channels: it.channels as u32,
        size: plan.levels.dtype.size() as u32,
        alpha: stride.wrapping_mul(isize::from(it.has_alpha) * if it.is_reversed { 1 } else { 3 })
            as u32,
        fills: plan.fills().map(u32::from),
    }
}

/// With its buffer, for which `spare` may stand in.
pub(super) fn count(count: Option<plan::Count>, spare: Buffer) -> (Count, Buffer) {
    count.map_or((Count::default(), spare), |it| {
        (
            Count { kind: if it.is_signed { 1 } else { 2 }, offset: it.offset as u32 },
            Buffer::Input(it.input),
        )
    })
}

pub(super) fn step(is_backwards: bool) -> u32 {
    if is_backwards { u32::MAX } else { 1 }
}

pub(super) fn span(it: Span) -> Placing {
    Placing {
        first: it.first as u32,
        step: step(it.is_backwards),
        from: it.scale.from as u32,
        to: it.scale.to as u32,
        margin: it.margin as u32,
    }
}
