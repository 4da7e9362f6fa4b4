use super::prelude::*;
use crate::picture::placement::check_side;
use crate::plan::sample::Outline;
use crate::plan::{Fitting, Strided};

/// A face's mesh has under half as many.
const MOST_LANDMARKS: usize = 1024;

operator! {
    /// Makes the matrices of [`Prepare::transforms`](crate::Prepare::transforms) from what a model found.
    ///
    /// Its inputs are f32, in the frame's pixels. Where they describe no crop, as three corners in a line may not, a matrix
    /// has NaNs or infinities, and so gives the fill. [`ToFrame`](crate::ToFrame) takes points back through them.
    ///
    /// ```
    /// # use clops_core::{DType, TensorInfo, Transforms};
    /// let (eyes, template) = (TensorInfo::new(DType::F32, &[1, 2, 2])?, TensorInfo::new(DType::F32, &[2, 2])?);
    /// let mut matrix = [0f32; 6];
    /// Transforms::from_landmarks(&eyes, &template)?.run(&[&[50.0, 20.0, 50.0, 36.0], &[4.0, 0.0, 12.0, 0.0]], &mut matrix)?;
    /// assert_eq!(matrix, [0.0, -2.0, 50.0, 2.0, 0.0, 12.0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Transforms(heapless::Vec<TensorInfo, 2> => 1) { outline: Outline }
}

impl Transforms {
    /// For each set of `landmarks` `[n, points, 2 or 3]`, the turn, scale and shift that bring it nearest to the
    /// `template` `[points, 2]` in the output, by least squares. There are 2 to 1,024 points. It gives `[n, 2, 3]`.
    pub fn from_landmarks(landmarks: &TensorInfo, template: &TensorInfo) -> Result<Self> {
        match *template.shape() {
            [points @ 2..=MOST_LANDMARKS, 2] => {
                Self::of([landmarks, template], Outline::Landmarks(points))
            }
            _ => Err(Error::Form {
                operand: Operand::Input(1),
                expected: "[points, 2], with 2 to 1,024 points",
            }),
        }
    }

    /// An output of this size shows each of `boxes` `[n, 4 or 6]`, of x1, y1, x2 and y2, once that is turned clockwise about
    /// its centre by one of `angles` `[n]`, in radians. Those are a decoder's rows and angles. It gives `[n, 2, 3]`.
    pub fn from_boxes(
        boxes: &TensorInfo,
        angles: &TensorInfo,
        width: usize,
        height: usize,
    ) -> Result<Self> {
        Self::of([boxes, angles], Outline::TurnedBox(sides(width, height)?))
    }

    /// The points `(0, 0)`, `(width, 0)`, `(width, height)` and `(0, height)` of an output go to each four `corners`
    /// `[n, 4, 2 or 3]`. It gives `[n, 3, 3]`.
    pub fn from_corners(corners: &TensorInfo, width: usize, height: usize) -> Result<Self> {
        Self::of([corners], Outline::Corners(sides(width, height)?))
    }

    fn of<const N: usize>(inputs: [&TensorInfo; N], outline: Outline) -> Result<Self> {
        (0..N)
            .try_for_each(|it| check::dtype(Operand::Input(it), inputs[it].dtype(), DType::F32))?;
        Self {
            inputs: inputs.into_iter().cloned().collect(),
            outputs: [inputs[0].clone()],
            outline,
        }
        .inferred()
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run(&self, inputs: &[&[f32]], matrices: &mut [f32]) -> Result {
        check::input_count(inputs.len(), self.inputs.len())?;
        run::slices(self, inputs, matrices)
    }
}

fn sides(width: usize, height: usize) -> Result<[f32; 2]> {
    check_side(width).and(check_side(height)).map(|()| [width as f32, height as f32])
}

impl Rule for Transforms {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let (first, last) = (inputs.info(0).shape(), inputs.info(inputs.count() - 1).shape());
        let misfit = |expected| Err(Error::Form { operand: Operand::Input(0), expected });
        match (self.outline, first) {
            (Outline::Landmarks(points), &[_, found, 2 | 3]) if found == points => {
                check::shape(Operand::Input(1), last, &[points, 2])
            }
            (Outline::Landmarks(_), _) => misfit("[n, points, 2 or 3], with the template's points"),
            (Outline::TurnedBox(_), &[count, 4 | 6]) => {
                check::shape(Operand::Input(1), last, &[count])
            }
            (Outline::TurnedBox(_), _) => misfit("[n, 4 or 6]"),
            (Outline::Corners(_), [_, 4, 2 | 3]) => Ok(()),
            (Outline::Corners(_), _) => misfit("[n, 4, 2 or 3]"),
        }?;
        per_axis(&[first[0], self.outline.rows(), 3])
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let last = run.inputs.count() - 1;
        let mut places = [(0, run.input(0)), (last, run.input(last)), (0, run.output())]
            .map(|(input, info)| Strided::last(input, info, &[]));
        if let Outline::TurnedBox(_) = self.outline {
            places[0] = Strided::of(0, run.input(0), [Some(0), None, Some(1)]);
            places[1] = Strided::of(1, run.input(1), [Some(0), None, None]);
        }
        executor.fit(&Fitting { outline: self.outline, count: run.output().shape()[0], places })
    }

    fn element(&self, inputs: &[View], [number, row, column, ..]: Position, bytes: &mut [u8]) {
        let matrix = self.outline.matrix(|input, point, axis| match (self.outline, input) {
            (Outline::TurnedBox(_), _) => inputs[input].real_at(&[number, axis][..2 - input]),
            (_, 0) => inputs[0].real_at(&[number, point, axis]),
            _ => inputs[1].real_at(&[point, axis]),
        });
        bytes.copy_from_slice(&matrix[row][column].to_ne_bytes());
    }
}
