//! Draws what a model found on its frame.

use super::picture::{Stored, clops_frame};
use super::prelude::*;

/// How to draw. All zeros are the defaults.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct clops_draw_style {
    /// From 1 to 8. Lines are twice as thick, and letters 16 times as high. By default it suits the frame.
    pub scale: usize,
    /// Unless it is NULL, up to 64 pairs of points to join, which are copied. By default 17 points are COCO's person.
    pub limbs: *const [u16; 2],
    pub limb_count: usize,
    /// The least visibility of a point that is drawn, by default 0.5.
    pub visibility: f32,
    pub reserved: [u32; 7],
}

/// Draws boxes, labels, keypoints and a blended mask on a frame of NV12, NV21, RGB, BGR, RGBA or BGRA, in place. `style` may be NULL.
///
/// `overlays` says what each input holds. The output is the frame's whole buffer, as U8 of rank 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_draw(
    op: *mut clops_op,
    frame: *const clops_frame,
    overlays: *const MaybeUninit<clops_overlay>,
    overlay_count: usize,
    style: *const clops_draw_style,
) -> clops_status {
    making("op", op, || {
        let (frame, style) = (
            Stored::read(frame)?,
            raw::optional("style", style)?.copied().unwrap_or(core::mem::zeroed()),
        );
        raw::check_reserved("clops_draw_style", &style.reserved)?;
        raw::check_count("overlays", overlay_count, Overlay::ALL.len())?;
        raw::check_count("limbs", style.limb_count, Draw::MOST_LIMBS)?;
        let (mut all, mut limbs) =
            ([Overlay::Rows; Overlay::ALL.len()], [[0; 2]; Draw::MOST_LIMBS]);
        for (overlay, &given) in all.iter_mut().zip(raw::many("overlays", overlays, overlay_count)?)
        {
            *overlay = chosen(given)?;
        }
        limbs[..style.limb_count].copy_from_slice(raw::many(
            "limbs",
            style.limbs,
            style.limb_count,
        )?);
        let (clops_draw_style { scale, visibility, .. }, joined) =
            (style, (!style.limbs.is_null()).then_some(style.limb_count));
        let blank = move || {
            let draw = Draw::new(&frame.frame()?)?;
            let draw = if visibility == 0.0 { draw } else { draw.visibility(visibility) };
            let draw = if scale == 0 { draw } else { draw.scale(scale)? };
            joined.into_iter().try_fold(draw, |draw, count| draw.skeleton(&limbs[..count]))
        };
        blank()?;
        variadic("draw", move |inputs| {
            plan::input_count(inputs.len(), overlay_count)?;
            all.iter()
                .zip(inputs)
                .try_fold(blank()?, |draw, (&overlay, info)| draw.with(overlay, info))
        })
    })
}
