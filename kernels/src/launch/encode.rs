//! Writes pictures as Y, U and V: from the frame itself, or once they have been made in the scratch buffer.

use super::antialias::scratch_bytes;
use super::picture::{planes, source};
use super::{Buffer, Launcher, Provider, Result};
use crate::params::{self, Component, Divisor, Source};
use crate::program::ENCODE;
use clops_core::plan::{Encoding, Sample};

pub(super) fn provide(Encoding { sample, .. }: &Encoding, provider: &mut dyn Provider) -> Result {
    provider.scratch(
        scratch_bytes(sample) + sample.canvas.pictures as u64 * sample.canvas.picture_stride as u64,
    );
    provider.program(&ENCODE)
}

/// What a plan wrote.
fn written(Sample { canvas, .. }: &Sample) -> Source {
    let components = [0, 1, 2].map(|channel| Component {
        offset: canvas.offset as u32 + channel,
        picture_stride: canvas.picture_stride as u32,
        strides: canvas.strides.map(|it| it as u32),
        ..Component::default()
    });
    Source { components, ..Source::default() }
}

impl Launcher<'_> {
    pub(super) fn encode_pictures(&mut self, plan: &Encoding) -> Result {
        let mut sample = plan.sample;
        let (start, source, [first, second, third]) = match sample.unresized() {
            Some(start) => (start, source(&sample), planes(&sample)),
            None => {
                sample.canvas.offset = scratch_bytes(&sample) as usize;
                self.sample_into(&sample, Buffer::Scratch)?;
                ([0; 2], written(&sample), [Buffer::Scratch; 3])
            }
        };
        let [width, height] = sample.placement.size.map(|side| side / 2);
        let (items, factors) =
            (sample.canvas.pictures * height * width, plan.factors.unwrap_or_default());
        let encoding = params::Encoding {
            items: items as u32,
            first: start.map(|it| it as u32),
            converts: plan.factors.is_some().into(),
            black: factors.black.into(),
            y: factors.y.map(u32::from),
            chroma: core::array::from_fn(|it| factors.chroma[it / 2][it % 2] as u32),
            planes: plan.planes.map(|it| it.0 as u32),
            pitches: plan.planes.map(|it| it.1 as u32),
            chroma_step: 1 + u32::from(plan.is_interleaved),
            offset: plan.offset as u32,
            strides: plan.strides.map(|it| it as u32),
            width: Divisor::new(width),
            height: Divisor::new(height),
            row: Divisor::new(plan.row),
        };
        let call = ENCODE.call(
            "encode",
            &[Buffer::Output(0), first, second, third],
            &[&source, &encoding],
        );
        self.launch(&call, items, 4)
    }
}
