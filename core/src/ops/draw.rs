use super::prelude::*;
use crate::overlay::palette::{Colours, colours};
use crate::overlay::scene::{Object, Scene};
use crate::overlay::shape::{Form, Shape as Drawn};
use crate::picture::color::ToYuv;
use crate::picture::frame::Traits;
use crate::plan::drawing::{Blended, Drawing, Plane};
use crate::plan::{Copy, Count, Strided, advance, are_disjoint};
use crate::{Frame, PixelFormat};

const MOST_OBJECTS: usize = 1 << 16;
const MOST_POINTS: usize = 1024;
const MOST_NAME_BYTES: usize = 1 << 20;

/// Between COCO's 17 points: the face, the trunk, the arms and the legs.
#[rustfmt::skip]
const PERSON: &[[u16; 2]] = &[
    [0, 1], [0, 2], [1, 2], [1, 3], [2, 4], [3, 5], [4, 6],
    [5, 6], [5, 11], [6, 12], [11, 12],
    [5, 7], [7, 9], [6, 8], [8, 10],
    [11, 13], [13, 15], [12, 14], [14, 16],
];

named! {
    /// What an input of [`Draw`] holds. Positions are in the pixels of the frame as it is stored.
    pub enum Overlay {
        /// f32 `[n, 4]` of x1, y1, x2 and y2, or `[n, 6]` with a score and a class, for up to 65,536 objects.
        Rows = "rows",
        /// One i32 or u32: how many objects are in use.
        Count = "count",
        /// f32 `[n]`: how far each box is turned clockwise about its centre, in radians.
        Angles = "angles",
        /// f32 `[n, points, 2]`, or `[n, points, 3]` with a visibility, for up to 1,024 points.
        Keypoints = "keypoints",
        /// u8 `[bytes]`: up to 1 MiB of UTF-8, with a line for each class. With these, rows of 6 get labels.
        Names = "names",
        /// u8, u16 or bool `[height, width]`, as [`Masks`](crate::Masks) gives it: `i + 1` has the colour of object `i`.
        Mask = "mask",
        /// The same for a map of classes, whose colours do not depend on the objects. It lies under any mask.
        Classes = "classes",
        /// A frame like the output, which is copied there first. Without one, the output is drawn on in place.
        Frame = "frame",
    }
}

/// In the order that they are blended.
const MAPS: [Overlay; 2] = [Overlay::Classes, Overlay::Mask];

impl Overlay {
    fn operand(self) -> Operand {
        match self {
            Self::Rows => Operand::Rows,
            Self::Count => Operand::Count,
            Self::Angles => Operand::Angles,
            Self::Keypoints => Operand::Keypoints,
            Self::Names => Operand::Names,
            Self::Mask => Operand::Mask,
            Self::Classes => Operand::Classes,
            Self::Frame => Operand::Frame,
        }
    }
}

operator! {
    /// Draws boxes, labels, keypoints and a blended mask on a frame of NV12, NV21, RGB, BGR, RGBA or BGRA.
    ///
    /// The maps come first, and then each object over those before it. All is clipped to the frame, and a row that is
    /// empty or has a NaN is left out. Its inputs are those that [`with`](Self::with) adds, in that order.
    ///
    /// ```
    /// # use clops_core::*;
    /// let (frame, rows) = (Frame::new(PixelFormat::Nv12, 64, 48)?, TensorInfo::new(DType::F32, &[1, 4])?);
    /// let draw = Draw::new(&frame)?.with(Overlay::Rows, &rows)?;
    ///
    /// let mut bytes = vec![0u8; frame.buffer_bytes()];
    /// draw.run_views(&[View::new(&rows, &[1f32, 0.0, 9.0, 30.0])], ViewMut::new(draw.output(), &mut bytes))?;
    /// assert_eq!(bytes[10 * 64..][..10], [0, 166, 166, 0, 0, 0, 0, 166, 166, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Draw(heapless::Vec<TensorInfo, 8> => 1) {
        overlays: heapless::Vec<Overlay, 8>,
        frame: Traits,
        places: [(usize, usize); 3],
        colours: Colours,
        scale: usize,
        visibility: f32,
        skeleton: Option<heapless::Vec<[u16; 2], { Draw::MOST_LIMBS }>>,
    }
}

impl Draw {
    #[doc(hidden)]
    pub const MOST_LIMBS: usize = 64;

    /// The output is the frame's buffer, u8 `[buffer_bytes]`, or the tensor that the frame was made from.
    pub fn new(frame: &Frame) -> Result<Self> {
        use PixelFormat::*;
        let traits @ Traits { format, size: [width, height], .. } = frame.traits;
        if !matches!(format, Nv12 | Nv21 | Rgb | Bgr | Rgba | Bgra) || traits.batch.is_some() {
            return Err(Error::Undrawable);
        } else if let [luma, chroma] = frame.planes()
            && !are_disjoint(luma, chroma)
        {
            return Err(Error::SharedPlanes { plane: 1 });
        }
        let output = frame
            .tensor()
            .cloned()
            .map_or(TensorInfo::new(DType::U8, &[frame.buffer_bytes()]), Ok)?;
        check::no_overlap(&output)?;
        Ok(Self {
            inputs: heapless::Vec::new(),
            outputs: [output],
            overlays: heapless::Vec::new(),
            frame: traits,
            places: frame.places(),
            colours: colours(format, ToYuv::new(traits.matrix, traits.is_full_range)),
            scale: ((width + height + 750) / 1500).clamp(1, 8),
            visibility: 0.5,
            skeleton: None,
        })
    }

    /// For the bindings: the output is a longer buffer, or is shaped as in OpenCV. The caller has checked that it is this frame.
    #[doc(hidden)]
    pub fn shaped(self, shape: &[usize]) -> Result<Self> {
        let (Traits { format, size: [width, height], .. }, needed) =
            (self.frame, self.output().len());
        match *shape {
            [len] if self.output().rank() == 1 => {
                check::buffer(Operand::Output, self.output(), len).and(self.frame.check_buffer(len))
            }
            _ if format.planes() == 1 => {
                check::shape(Operand::Output, shape, &format.plane_shape(0, [width, height]))
            }
            _ => check::shape(Operand::Output, shape, &[needed / width, width.next_multiple_of(2)])
                .and(check::shape(Operand::Output, shape, &[height + height.div_ceil(2), width])),
        }?;
        Ok(Self { outputs: [TensorInfo::new(DType::U8, shape)?], ..self })
    }

    /// Adds the next input. Rows come before their angles and names.
    pub fn with(mut self, overlay: Overlay, info: &TensorInfo) -> Result<Self> {
        let (operand, dtype) = (overlay.operand(), info.dtype());
        match overlay {
            _ if self.input(overlay).is_some() => Err(Error::Overlays),
            Overlay::Angles | Overlay::Names if self.input(Overlay::Rows).is_none() => {
                Err(Error::Overlays)
            }
            Overlay::Rows | Overlay::Angles | Overlay::Keypoints => {
                check::dtype(operand, dtype, DType::F32)
            }
            Overlay::Count => check::count(info),
            Overlay::Names | Overlay::Frame => check::dtype(operand, dtype, DType::U8),
            Overlay::Mask | Overlay::Classes => check::supported(
                operand,
                dtype,
                matches!(dtype, DType::U8 | DType::U16 | DType::Bool),
                "u8, u16 or bool",
            ),
        }?;
        self.overlays.extend([overlay]);
        self.inputs.extend([info.clone()]);
        self.checked()
    }

    /// From 1 to 8. Lines are twice as thick, and letters 16 times as high. By default it is 1 up to 720p, and 2 at 1080p.
    pub fn scale(self, scale: usize) -> Result<Self> {
        if (1..=8).contains(&scale) {
            Ok(Self { scale, ..self })
        } else {
            Err(Error::DrawnScale { scale })
        }
    }

    /// The least visibility of a point that is drawn. By default it is 0.5.
    #[must_use]
    pub fn visibility(self, visibility: f32) -> Self {
        Self { visibility, ..self }
    }

    /// Up to 64 pairs of points to join. By default 17 points are COCO's person, and others are not joined.
    pub fn skeleton(self, limbs: &[[u16; 2]]) -> Result<Self> {
        check::positions(limbs.len(), Self::MOST_LIMBS)?;
        Self { skeleton: Some(limbs.iter().copied().collect()), ..self }.checked()
    }

    /// Draws `rows` on a frame's buffer at once. Unless `names` is empty, it has a line for each class's label.
    pub fn rows(frame: &Frame, bytes: &mut [u8], rows: &[[f32; 6]], names: &str) -> Result {
        frame.check_buffer(bytes.len())?;
        let infos = [
            TensorInfo::new(DType::F32, &[rows.len(), 6])?,
            TensorInfo::new(DType::U8, &[names.len()])?,
        ];
        let boxes = Self::new(frame)?.with(Overlay::Rows, &infos[0])?;
        let draw = if names.is_empty() { boxes } else { boxes.with(Overlay::Names, &infos[1])? };
        let inputs =
            [View::new(&infos[0], rows.as_flattened()), View::new(&infos[1], names.as_bytes())];
        run::views::<u8, u8>(&draw, &inputs[..draw.inputs.len()], bytes).map(drop)
    }

    fn checked(self) -> Result<Self> {
        self.shape(&self.inputs(), 0).map(|_| self)
    }

    fn input(&self, overlay: Overlay) -> Option<usize> {
        self.overlays.iter().position(|&it| it == overlay)
    }

    /// With the number of objects.
    fn scene(&self, inputs: &dyn Infos) -> (Scene<'_>, usize) {
        let shape = |overlay| self.input(overlay).map_or(&[0; 3][..], |it| inputs.info(it).shape());
        let (rows, points) = (shape(Overlay::Rows), shape(Overlay::Keypoints));
        let skeleton = match (&self.skeleton, points[1]) {
            (Some(limbs), 1..) => limbs,
            (None, 17) => PERSON,
            _ => &[],
        };
        let scene = Scene {
            size: self.frame.size.map(|it| it as i32),
            scale: self.scale as i32,
            columns: rows[1],
            is_turned: self.input(Overlay::Angles).is_some(),
            has_labels: rows[1] == 6 && self.input(Overlay::Names).is_some(),
            points: points[1],
            visibility: (points[2] == 3).then_some(self.visibility),
            skeleton,
        };
        (scene, rows[0].max(points[0]))
    }

    /// The position in the output of a byte of a plane's sample.
    fn position(&self, plane: usize, [y, x, byte]: [usize; 3]) -> [usize; 3] {
        let (size, (pitch, offset)) =
            (self.frame.format.plane_shape(plane, [1; 2])[2], self.places[plane]);
        match self.output().rank() {
            1 => [offset + y * pitch + x * size + byte, 0, 0],
            2 => [plane * self.frame.size[1] + y, x * size + byte, 0],
            _ => [y, x, byte],
        }
    }

    fn plane(&self, plane: usize, output: &TensorInfo) -> Plane {
        let at = |place| {
            let steps = self.position(plane, place).into_iter().zip(output.strides());
            steps.fold(output.offset(), |at, (count, &stride)| advance(at, count, stride))
        };
        let (offset, size) = (at([0; 3]), self.frame.format.plane_shape(plane, [1; 2])[2]);
        let strides =
            [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|it| at(it).wrapping_sub(offset) as isize);
        Plane { place: Strided { input: 0, offset, strides }, first: plane, size, shift: plane }
    }
}

/// For the reference.
struct Viewed<'a>(&'a Draw, &'a [View<'a>], usize);

impl Viewed<'_> {
    fn number(&self, overlay: Overlay, [point, number]: [usize; 2]) -> f32 {
        self.0.input(overlay).map_or(0.0, |it| self.1[it].real_at(&[self.2, point, number]))
    }
}

impl Object for Viewed<'_> {
    fn in_row(&self, column: usize) -> f32 {
        self.number(Overlay::Rows, [column, 0])
    }

    fn angle(&self) -> f32 {
        self.number(Overlay::Angles, [0; 2])
    }

    fn in_point(&self, point: usize, number: usize) -> f32 {
        self.number(Overlay::Keypoints, [point, number])
    }

    fn names(&self) -> impl Iterator<Item = u8> {
        let names = self.0.input(Overlay::Names).map(|it| self.1[it]);
        names.into_iter().flat_map(|names| (0..names.info.len()).map(move |it| names.at(&[it])[0]))
    }
}

impl Rule for Draw {
    fn operand(&self, input: usize) -> Operand {
        self.overlays.get(input).map_or(Operand::Input(input), |it| it.operand())
    }

    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let mut objects = None;
        for (input, &overlay) in self.overlays.iter().enumerate() {
            let (operand, shape) = (self.operand(input), inputs.info(input).shape());
            let misfit = |expected| Err(Error::Form { operand, expected });
            match (overlay, shape) {
                (Overlay::Rows, [len, 4 | 6])
                | (Overlay::Angles, [len])
                | (Overlay::Keypoints, [len, ..=MOST_POINTS, 2 | 3]) => {
                    check::shape(operand, &shape[..1], &[*objects.get_or_insert(*len)])
                        .and(check::positions(*len, MOST_OBJECTS))
                }
                (Overlay::Rows, _) => misfit("[n, 4 or 6]"),
                (Overlay::Angles, _) => misfit("[n]"),
                (Overlay::Keypoints, _) => misfit("[n, points, 2 or 3], with up to 1,024 points"),
                (Overlay::Names, [..=MOST_NAME_BYTES]) => Ok(()),
                (Overlay::Names, _) => misfit("[bytes], of up to 1 MiB"),
                (Overlay::Count, _) => check::count(inputs.info(input)),
                (Overlay::Mask | Overlay::Classes, &[height, width])
                    if [width, height] == self.frame.size =>
                {
                    Ok(())
                }
                (Overlay::Mask | Overlay::Classes, _) => {
                    misfit("[height, width] of the frame; masks can be made at the frame's size")
                }
                (Overlay::Frame, _) => check::shape(operand, shape, self.output().shape()),
            }?;
            check::shape_except(operand, shape, self.inputs[input].shape(), 0)?;
        }
        let (scene, _) = self.scene(inputs);
        match scene.skeleton.as_flattened().iter().find(|&&it| usize::from(it) >= scene.points) {
            Some(&point) => Err(Error::Limb { point: point.into(), points: scene.points }),
            None => per_axis(self.output().shape()),
        }
    }

    fn fusion(&self) -> Fusion {
        if self.input(Overlay::Frame).is_some() { Fusion::Alone } else { Fusion::InPlace }
    }

    /// It is too short to share.
    fn sharing(&self) -> Sharing {
        Sharing::Input
    }

    fn weight(&self, _: Run) -> usize {
        0
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (given, output) =
            (|overlay| self.input(overlay).map(|it| (it, run.input(it))), run.output());
        if let Some((input, frame)) = given(Overlay::Frame) {
            executor.copy(&Copy::new(output, input, frame))?;
        }
        let (scene, objects) = self.scene(run.inputs);
        let numbers = [
            (Overlay::Rows, [None, Some(1)]),
            (Overlay::Angles, [None; 2]),
            (Overlay::Keypoints, [Some(1), Some(2)]),
        ];
        executor.draw(&Drawing {
            scene,
            luma_or_rgb: self.plane(0, output),
            chroma: self.frame.format.is_yuv().then(|| self.plane(1, output)),
            colours: &self.colours,
            objects,
            count: given(Overlay::Count).map(|(input, info)| Count::of(input, info)),
            numbers: numbers.map(|(it, [point, number])| {
                given(it).map(|(input, info)| Strided::of(input, info, [Some(0), point, number]))
            }),
            names: given(Overlay::Names)
                .map(|(input, info)| (Strided::last(input, info, &[]), info.len())),
            maps: MAPS.map(|it| {
                given(it).map(|(input, info)| Blended {
                    place: Strided::last(input, info, &[]),
                    size: info.dtype().size(),
                    is_of_objects: it == Overlay::Mask,
                })
            }),
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let (given, output, (scene, objects)) = (
            |overlay| self.input(overlay).map(|it| inputs[it]),
            &mut outputs[0],
            self.scene(&inputs),
        );
        if let Some(frame) = given(Overlay::Frame) {
            output.set_each(|at, byte| byte.copy_from_slice(frame.at(&at)));
        }
        let used = given(Overlay::Count)
            .map_or(objects, |it| it.index_at(&[0]).clamp(0, objects as i64) as usize);
        let mut paint =
            |[x, y]: [usize; 2], colour: usize, planes: usize, mix: fn(u8, u8) -> u8| {
                for plane in 0..planes.min(self.frame.format.planes()) {
                    for byte in 0..self.frame.format.plane_shape(plane, [1; 2])[2] {
                        let level = &mut output
                            .at(&self.position(plane, [y >> plane, x >> plane, byte]))[0];
                        *level = mix(*level, self.colours[colour][plane + byte]);
                    }
                }
            };
        for (overlay, mask) in MAPS.into_iter().filter_map(|it| Some((it, given(it)?))) {
            let used = if overlay == Overlay::Mask { used } else { 0 };
            for_each_position(mask.info.shape(), |[y, x, ..]| {
                let stored = if mask.info.dtype() == DType::U16 {
                    mask.index_at(&[y, x]) as usize
                } else {
                    mask.at(&[y, x])[0].into()
                };
                if let Some(number) = stored.checked_sub(1) {
                    let colour = scene
                        .colour(number, (number < used).then_some(&Viewed(self, inputs, number)));
                    paint([x, y], colour, 2 - (x | y) % 2, |a, b| {
                        (u16::from(a) + u16::from(b)).div_ceil(2) as u8
                    });
                }
            });
        }
        for number in 0..used {
            scene.shapes(number, &Viewed(self, inputs, number), &mut |shape: Drawn| {
                let ([columns, rows], planes) = (
                    shape.clipped(scene.size),
                    if matches!(shape.form, Form::Text(..)) { 1 } else { 2 },
                );
                for pixel in rows
                    .flat_map(|y| columns.clone().map(move |x| [x, y]))
                    .filter(|&it| shape.covers(it))
                {
                    paint(pixel.map(|it| it as usize), shape.colour, planes, |_, colour| colour);
                }
            });
        }
        Ok(0)
    }
}
