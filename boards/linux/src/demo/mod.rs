//! A reversing camera, from its frame to what it shows: the obstacles, a close-up of each, and a
//! LiDAR's points. One pipeline comes before the model, and one after it.

pub mod scene;
mod stand_in;

use crate::files;
use crate::stopwatch::median_microseconds;
use anyhow::{Context, Result};
use clops_core::*;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Pipeline;
use scene::{CLASSES, HEIGHT, WIDTH};
use std::io::{Write, stdout};
use std::path::Path;

/// The close-ups fill a column beside the frame.
const MOST_FOUND: usize = 4;
const CLOSE_UP: usize = HEIGHT / MOST_FOUND;

fn before_the_model(frame: &Frame, prepare: &Prepare) -> Result<Pipeline> {
    let mut steps = Pipeline::builder();
    let planes = steps.frame(frame)?;
    let input = steps.prepare(&planes, prepare)?;
    Ok(steps.finish(&[input])?)
}

/// Takes the frame's planes, the head, and the scan's places and colours. Gives the picture, the
/// detections and their count.
fn after_the_model(frame: &Frame, mapping: &Mapping, others: &[HostTensor]) -> Result<Pipeline> {
    let mut steps = Pipeline::builder();
    let planes = steps.frame(frame)?;
    let others = others.iter().map(|it| steps.input(&it.info)).collect::<Result<Vec<_>, _>>()?;
    let (head, places, colours) = (others[0], others[1], others[2]);

    let [rows, _, count, _] = steps.detect(head, &DetectOptions::new().most(MOST_FOUND))?;
    // A letterbox only scales and shifts.
    let ([x, y], [right, below]) = (mapping.to_frame([0.0; 2]), mapping.to_frame([1.0; 2]));
    let scale = steps.constant(&[4], [[right - x, below - y]; 2].as_flattened())?;
    let origin = steps.constant(&[4], &[x, y, x, y])?;
    let corners = steps.slice(rows, &[AxisRange::new(1, 0, 4)])?;
    let scaled = steps.mul(corners, scale)?;
    let boxes = steps.add(scaled, origin)?;
    let close_up = ModelInput::new(CLOSE_UP, CLOSE_UP).fill(0);
    let crop = Prepare::boxes(frame, steps.info(boxes)?, Some(steps.info(count)?), &close_up)?;
    let crops = steps.prepare(&[&planes[..], &[boxes, count]].concat(), &crop)?;
    let column = steps.reshape(crops, &[HEIGHT, CLOSE_UP, 3])?;

    let rgb = steps.prepare(&planes, &Prepare::convert(frame, Channels::Rgb)?)?;
    let whole = steps.floor(places)?;
    let pixels = steps.cast(whole, DType::I32)?;
    let drawn = steps.scatter(rgb, pixels, colours, Reduction::Update)?;
    let mirrored = steps.reverse(drawn, &[1])?;
    let flipped =
        steps.constant(&[4], &[2, 1, 0, 3]).and_then(|order| steps.gather(boxes, order, 1))?;
    let (signs, edges) = (
        steps.constant(&[4], &[-1f32, 1.0, -1.0, 1.0])?,
        steps.constant(&[4], &[WIDTH as f32, 0.0, WIDTH as f32, 0.0])?,
    );
    let seen = [
        steps.mul(flipped, signs).and_then(|it| steps.add(it, edges))?,
        steps.slice(rows, &[AxisRange::new(1, 4, 6)])?,
    ];
    let (seen, names) = (steps.concat(&seen, 1)?, CLASSES.map(|it| it.0).join("\n"));
    let names = steps.constant(&[names.len()], names.as_bytes())?;
    let draw = Draw::new(&Frame::from_tensor(PixelFormat::Rgb, steps.info(mirrored)?)?)?;
    let labelled = steps.draw(
        &draw,
        &[
            (Overlay::Frame, mirrored),
            (Overlay::Rows, seen),
            (Overlay::Names, names),
            (Overlay::Count, count),
        ],
    )?;
    let picture = steps.concat(&[labelled, column], 1)?;
    Ok(steps.finish(&[picture, rows, count])?)
}

/// Prints each pass with its time, and checks a whole run against the reference. Returns the outputs
/// and that run's microseconds.
fn timed(backend: &Backend, case: Case) -> Result<(Vec<HostTensor>, f64)> {
    let mut outputs = case.outputs.clone();
    let mut staged = backend.stage(&case.pipeline, &case.inputs, &mut outputs)?;
    for (number, pass) in case.pipeline.passes().iter().enumerate() {
        let time = median_microseconds(|times| Ok(staged.run(number..number + 1, times)?))?;
        writeln!(stdout(), "{time:>9.1} µs  {pass}")?;
    }
    let time = median_microseconds(|times| Ok(staged.run(clops_pipeline::EVERY_PASS, times)?))?;
    let skipped = staged.fetch()?;
    case.compare_with(&Backend::Reference, &outputs, skipped)
        .context("the result differs from the reference")?;
    Ok((outputs, time))
}

pub fn run(backend: &Backend, path: &Path) -> Result<()> {
    let ((frame, mut inputs), mut out) = (scene::camera()?, stdout());
    let prepare = Prepare::new(&frame, &stand_in::input()?)?;
    let mapping = prepare.mapping();

    writeln!(out, "From a drawn NV12 frame to the model's input, on {backend}:")?;
    let pipeline = before_the_model(&frame, &prepare)?;
    let (input, before) = timed(backend, Case::of_pipeline(pipeline, inputs.clone()))?;
    writeln!(
        out,
        "A stand-in for the model matches colours. It is no neural network, and is not timed."
    )?;
    inputs.push(stand_in::run(&input[0])?);
    inputs.extend(scene::scan()?);
    writeln!(
        out,
        "From its head to boxes and close-ups, with a LiDAR's points over the mirrored frame:"
    )?;
    let pipeline = after_the_model(&frame, &mapping, &inputs[frame.planes().len()..])?;
    let (outputs, after) = timed(backend, Case::of_pipeline(pipeline, inputs))?;

    let (rows, count) = (outputs[1].elements::<f32>(), outputs[2].elements::<i32>()[0] as usize);
    for &[x1, y1, x2, y2, score, class] in &rows.as_chunks().0[..count] {
        let [left, top, right, bottom] = mapping.box_to_frame([x1, y1, x2, y2]);
        let name = CLASSES[class as usize].0;
        writeln!(
            out,
            "Found a {name} from {left:.0}, {top:.0} to {right:.0}, {bottom:.0}, with a score of {score:.2}."
        )?;
    }
    writeln!(out, "A frame takes {:.1} µs, and matches the reference.", before + after)?;
    files::commit([files::stage_tensor(path, &outputs[0])])?;
    Ok(writeln!(out, "Wrote {}", path.display())?)
}
