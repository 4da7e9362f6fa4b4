//! Drawings of everything, on every kind of frame.

use super::filled::filled;
use super::prepare::{any_count, set_count};
use super::products::rows;
use super::warps::{HOSTILE, set};
use crate::random::Random;
use crate::{Case, HostTensor};
use clops_core::PixelFormat::*;
use clops_core::*;

const NAMES: &[u8] =
    b"\xef\xbb\xbfp\r\n\xd0\x96\xe2\x82\xac\xe7\x8c\xab\n\n\xe9g\xb0\xf0\x9f\x90\x88\xff\x80\0\n\
    a name that has more letters than any label has room for, by far\nlast";

/// With its size.
fn blank(random: &mut Random) -> Result<(Draw, [usize; 2]), Error> {
    let (format, side) = (
        random.pick(&[Nv12, Nv12, Nv21, Rgb, Bgr, Rgba, Bgra]),
        (4 * random.size).isqrt().min(400),
    );
    let [width, height] = [2 * side, side / 2].map(|it| random.extent(it));
    let (frame, [_, _, bytes]) = (
        Frame::new(format, width, height)?.with_full_range(random.rng.bool()),
        format.plane_shape(0, [1; 2]),
    );
    let draw = match random.below(3) {
        0 if bytes > 1 => Draw::new(&frame)?.shaped(&[height, width, bytes]),
        0 if width % 2 == 0 => Draw::new(&frame)?.shaped(&[height + height.div_ceil(2), width]),
        1 => Draw::new(&frame.with_pitch(bytes * width + 7)?.with_rows(height + 3)?),
        _ => Draw::new(&frame),
    };
    Ok((draw?.scale(random.pick(&[1, 1, 1, 2, 2, 3, 8]))?, [width, height]))
}

pub fn draw(random: &mut Random) -> Result<Case, Error> {
    let ((mut op, sides), len) =
        (blank(random)?, if random.one_in(12) { 50 } else { random.below(5) });
    let (columns, points, numbers) =
        (random.pick(&[0, 4, 6, 6, 6]), random.pick(&[0, 0, 3, 17]), 2 + random.below(2));
    let (reals, bytes) = (
        |shape: &[usize]| TensorInfo::new(DType::F32, shape).ok(),
        |shape: &[usize]| TensorInfo::new(DType::U8, shape).ok(),
    );
    let map =
        TensorInfo::new(random.pick(&[DType::U8, DType::U16, DType::Bool]), &[sides[1], sides[0]])
            .ok();
    let all = [
        (Overlay::Rows, reals(&[len, columns]).filter(|_| columns > 0)),
        (Overlay::Angles, reals(&[len]).filter(|_| columns > 0 && random.one_in(3))),
        (Overlay::Names, bytes(&[NAMES.len()]).filter(|_| columns > 0 && !random.one_in(4))),
        (Overlay::Keypoints, reals(&[len, points, numbers]).filter(|_| points > 0)),
        (Overlay::Count, any_count(random)?),
        (Overlay::Mask, map.clone().filter(|_| random.one_in(3))),
        (Overlay::Classes, map.filter(|_| random.one_in(5))),
        (Overlay::Frame, bytes(op.output().shape()).filter(|_| random.one_in(5))),
    ];
    let given: Vec<_> =
        all.into_iter().filter_map(|(overlay, info)| Some((overlay, info?))).collect();
    op = given.iter().try_fold(op, |op, (overlay, info)| op.with(*overlay, info))?;
    let mut case = filled(
        random,
        if points == 3 { op.skeleton(&[[0, 1], [2, 1], [2, 2]])?.visibility(0.25) } else { op },
    )?;
    for ((overlay, info), input) in given.iter().zip(&mut case.inputs) {
        let number = |at: usize| match at % numbers {
            _ if random.one_in(30) => random.pick(&[&HOSTILE[..], &[32767.0, -30000.0]].concat()),
            _ if *overlay == Overlay::Angles => 7.0 * random.rng.f32() - 3.5,
            2 => random.rng.f32() + 0.2,
            axis => (1.4 * random.rng.f32() - 0.2) * sides[axis] as f32,
        };
        match overlay {
            Overlay::Angles | Overlay::Keypoints => {
                set(input, &(0..info.len()).map(number).collect::<Vec<_>>())?
            }
            Overlay::Rows => set(input, &rows(random, len, columns, sides))?,
            Overlay::Count => set_count(random, input, len),
            Overlay::Names if !random.one_in(4) => *input = HostTensor::of(&[NAMES.len()], NAMES)?,
            Overlay::Mask | Overlay::Classes => {
                let (run, size) = (random.pick(&[1, 5, 150]), info.dtype().size());
                for elements in input.bytes.chunks_mut(run * size) {
                    let value = random.pick(&[0u16, 0, 1, 2, 300]).to_le_bytes();
                    elements.chunks_mut(size).for_each(|it| it.copy_from_slice(&value[..size]));
                }
            }
            _ => {}
        }
    }
    Ok(case)
}
