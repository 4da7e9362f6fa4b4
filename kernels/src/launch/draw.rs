//! Draws in a launch for each map, one for the making of the shapes, and one for their painting.

use super::picture::count;
use super::warp::places;
use super::{Buffer, Launcher, Provider, Result};
use crate::params::{Divisor, Names, Painting, Plane, Points, Scene};
use crate::program::DRAW;
use clops_core::plan::Drawing;
use clops_core::plan::drawing::{self, Blended, GLYPHS, MOST_LETTERS};

/// `LIMBS` and `GLYPHS` in cl/scene.cl, and `TILE` in cl/paint.cl.
const FIRST_LIMB: usize = 32;
const FIRST_GLYPH: usize = 96;
const TILE: usize = 64;

fn parts(plan: &Drawing) -> usize {
    6 + plan.scene.skeleton.len() + plan.scene.points
}

/// The word of the scratch buffer where the letters start.
fn letters(plan: &Drawing) -> u64 {
    4 + 8 * plan.objects as u64 * parts(plan) as u64
}

pub(super) fn provide(plan: &Drawing, provider: &mut dyn Provider) -> Result {
    provider.table(0, plan.colours.as_flattened());
    provider.table(4 * FIRST_LIMB, bytemuck::cast_slice(plan.scene.skeleton));
    for (number, glyph) in GLYPHS.iter().enumerate().filter(|_| plan.scene.has_labels) {
        provider.table(4 * (FIRST_GLYPH + 5 * number), &u32::from(glyph.code).to_le_bytes());
        provider.table(4 * (FIRST_GLYPH + 5 * number + 1), &glyph.rows);
    }
    provider.scratch(4 * (letters(plan) + (plan.objects * MOST_LETTERS) as u64));
    provider.program(&DRAW)
}

fn plane(it: drawing::Plane) -> Plane {
    Plane {
        offset: it.place.offset as u32,
        strides: it.place.strides.map(|it| it as u32),
        size: it.size as u32,
    }
}

impl Launcher<'_> {
    pub(super) fn draw_on_frame(&mut self, plan: &Drawing) -> Result {
        let (it, spare) = (&plan.scene, Buffer::Tables);
        let scene = Scene {
            sides: it.size.map(|it| it as u32),
            scale: it.scale as u32,
            columns: it.columns as u32,
            is_turned: it.is_turned.into(),
            has_labels: it.has_labels.into(),
            points: it.points as u32,
            has_visibility: it.visibility.is_some().into(),
            limbs: it.skeleton.len() as u32,
            glyphs: GLYPHS.len() as u32,
            objects: plan.objects as u32,
            letters: letters(plan) as u32,
            visibility: it.visibility.unwrap_or_default(),
            parts: Divisor::new(parts(plan)),
        };
        let [(in_rows, rows), (in_angles, angles), (in_points, points)] = plan.numbers.map(|it| {
            it.map_or((Points::default(), spare), |it| (places(it), Buffer::Input(it.input)))
        });
        let (counting, counter) = count(plan.count, spare);
        let by_squares = |side: usize| {
            let [width, height] = it.size.map(|it| (it as usize).div_ceil(side));
            let (first, chroma) =
                (plane(plan.luma_or_rgb), plan.chroma.map(plane).unwrap_or_default());
            Painting {
                items: (width * height) as u32,
                width: Divisor::new(width),
                first,
                chroma,
                ..Painting::default()
            }
        };
        for Blended { place: mask, size, is_of_objects } in plan.maps.into_iter().flatten() {
            // Without rows, a value has its own colour.
            let scene = Scene { columns: if is_of_objects { scene.columns } else { 0 }, ..scene };
            let (mask_offset, mask_strides) =
                (mask.offset as u32, mask.strides.map(|it| it as u32));
            let painting =
                Painting { mask_offset, mask_strides, mask_size: size as u32, ..by_squares(2) };
            let buffers =
                [Buffer::Output(0), Buffer::Input(mask.input), rows, counter, Buffer::Tables];
            self.launch(
                &DRAW.call("blend", &buffers, &[&scene, &painting, &in_rows, &counting]),
                painting.items as usize,
                2,
            )?;
        }
        if plan.objects == 0 {
            return Ok(());
        }
        let (in_names, names) = plan.names.map_or((Names::default(), spare), |(it, len)| {
            (
                Names { offset: it.offset as u32, stride: it.strides[0] as u32, len: len as u32 },
                Buffer::Input(it.input),
            )
        });
        let (shapes, buffers) = (
            plan.objects * parts(plan),
            [Buffer::Scratch, rows, angles, points, names, counter, Buffer::Tables],
        );
        let call = DRAW.call(
            "make_shapes",
            &buffers,
            &[&scene, &in_rows, &in_angles, &in_points, &in_names, &counting],
        );
        self.launch(&call, shapes, 8 + in_names.len as usize / 64)?;
        let (painting, group) = (by_squares(TILE), self.limits.group);
        let call = DRAW.call(
            "paint",
            &[Buffer::Output(0), Buffer::Scratch, Buffer::Tables],
            &[&scene, &painting],
        );
        // An object's shapes are thin, so a tile has few of them.
        self.launch(&call, painting.items as usize * group, 1 + shapes / group + plan.objects / 16)
    }
}
