//! A method for each common operator. [`Builder::apply`] and [`Builder::select`] take the others.

use crate::error::Result;
use crate::{Builder, Value};
use alloc::vec::Vec;
use clops_core::*;

macro_rules! shortcuts {
    ($($method:ident($($value:ident),+ $(; $($argument:ident: $type:ty),+)?) $op:ident = |$infos:ident| $make:expr;)*) => {$(
        #[doc = concat!("Adds a step of [`", stringify!($op), "`].")]
        pub fn $method(&mut self, $($value: Value),+ $(, $($argument: $type),+)?) -> Result<Value> {
            self.apply(stringify!($method), &[$($value),+], |$infos| $make)
        }
    )*};
}

macro_rules! functions {
    ($($method:ident($($value:ident),+) $function:ident;)*) => {$(
        #[doc = concat!("Adds a step of [`Function::", stringify!($function), "`].")]
        pub fn $method(&mut self, $($value: Value),+) -> Result<Value> {
            self.call(Function::$function, &[$($value),+])
        }
    )*};
}

impl Builder {
    /// Adds a step of [`Elementwise`].
    pub fn call(&mut self, function: Function, inputs: &[Value]) -> Result<Value> {
        self.apply(function.name(), inputs, |infos| Elementwise::new(function, infos))
    }

    /// Adds a step of [`Concat`].
    pub fn concat(&mut self, inputs: &[Value], axis: i32) -> Result<Value> {
        self.apply("concat", inputs, |infos| Concat::new(infos.to_vec(), axis))
    }

    /// Adds an input for each of a frame's planes.
    pub fn frame(&mut self, frame: &Frame) -> Result<Vec<Value>> {
        frame.planes().iter().map(|plane| self.input(plane)).collect()
    }

    /// Adds a step of [`Prepare`], on a frame's planes and then any boxes, matrices or map, and their count.
    pub fn prepare(&mut self, inputs: &[Value], prepare: &Prepare) -> Result<Value> {
        self.apply("prepare", inputs, |_| Ok(prepare.clone()))
    }

    /// Adds a step of [`Masks`], on the coefficients, the prototypes, the boxes and any count.
    pub fn masks(&mut self, inputs: &[Value], options: &MaskOptions) -> Result<Value> {
        self.apply("masks", inputs, |infos| Masks::of_all(infos, options))
    }

    /// Adds a step of `draw`, with each of `overlays` as a further input. Unless one is an [`Overlay::Frame`], it draws on
    /// what the caller's buffer holds, and so its value must be among the outputs.
    pub fn draw(&mut self, draw: &Draw, overlays: &[(Overlay, Value)]) -> Result<Value> {
        let inputs: Vec<_> = overlays.iter().map(|it| it.1).collect();
        self.apply("draw", &inputs, |infos| {
            overlays
                .iter()
                .zip(infos)
                .try_fold(draw.clone(), |draw, (it, info)| draw.with(it.0, info))
        })
    }

    /// Adds a step of [`Stack`].
    pub fn stack(&mut self, inputs: &[Value], axis: i32) -> Result<Value> {
        self.apply("stack", inputs, |infos| Stack::new(infos.to_vec(), axis))
    }

    /// Adds a step of [`Pad::constant`].
    pub fn pad<T: Element>(
        &mut self,
        input: Value,
        pads: &[[isize; 2]],
        value: T,
    ) -> Result<Value> {
        self.apply("pad", &[input], |infos| Pad::constant(&infos[0], pads, value))
    }

    /// Adds a step of [`Reduce`].
    pub fn reduce(&mut self, input: Value, aggregate: Aggregate, axes: &[i32]) -> Result<Value> {
        self.apply(aggregate.name(), &[input], |infos| Reduce::new(&infos[0], aggregate, axes))
    }

    /// Adds a step of [`TopK::largest`], and returns the values and their i32 positions.
    pub fn top_k(&mut self, input: Value, axis: i32, k: usize) -> Result<[Value; 2]> {
        self.select("top_k", &[input], |infos| TopK::largest(&infos[0], axis, k, DType::I32))
    }

    /// Adds a step of [`Compress`], and returns the slices, their count, and the count left out.
    pub fn compress(
        &mut self,
        data: Value,
        mask: Value,
        axis: i32,
        capacity: usize,
    ) -> Result<[Value; 3]> {
        self.select("compress", &[data, mask], |it| Compress::new(&it[0], &it[1], axis, capacity))
    }

    /// Adds a step of [`Detect`], and returns the rows, their anchors, their count, and the count left out.
    pub fn detect(&mut self, head: Value, options: &DetectOptions) -> Result<[Value; 4]> {
        self.select("detect", &[head], |infos| Detect::new(&infos[0], options))
    }

    /// Adds no step if it has this shape already.
    pub(crate) fn shaped(&mut self, value: Value, shape: &[usize]) -> Result<Value> {
        if self.info(value)?.shape() == shape { Ok(value) } else { self.reshape(value, shape) }
    }

    /// Adds no step if it has this type already.
    pub(crate) fn typed(&mut self, value: Value, dtype: DType) -> Result<Value> {
        if self.info(value)?.dtype() == dtype { Ok(value) } else { self.cast(value, dtype) }
    }

    pub(crate) fn scalar<T: Element>(&mut self, number: T, dtype: DType) -> Result<Value> {
        let value = self.constant(&[], &[number])?;
        self.typed(value, dtype)
    }

    functions! {
        add(a, b) Add;
        sub(a, b) Sub;
        mul(a, b) Mul;
        div(a, b) Div;
        min(a, b) Min;
        max(a, b) Max;
        exp(a) Exp;
        sigmoid(a) Sigmoid;
        log(a) Log;
        pow(a, b) Pow;
        tanh(a) Tanh;
        erf(a) Erf;
        sin(a) Sin;
        cos(a) Cos;
        clip(a, low, high) Clip;
    }

    shortcuts! {
        floor(input) Floor = |infos| Floor::new(&infos[0]);
        ceil(input) Ceil = |infos| Ceil::new(&infos[0]);
        round(input) Round = |infos| Round::new(&infos[0]);
        trunc(input) Trunc = |infos| Trunc::new(&infos[0]);
        cast(input; to: DType) Cast = |infos| Cast::new(&infos[0], to);
        quantize(input; to: DType, quant: Quant) Quantize = |infos| Quantize::new(&infos[0], to, quant);
        dequantize(input; to: DType) Dequantize = |infos| Dequantize::new(&infos[0], to);
        requantize(input; to: DType, quant: Quant) Requantize = |infos| Requantize::new(&infos[0], to, quant);
        look_up(input, table) TableLookup = |infos| TableLookup::new(&infos[0], &infos[1]);
        reverse(input; axes: &[i32]) Reverse = |infos| Reverse::new(&infos[0], axes);
        slice(input; ranges: &[AxisRange]) Slice = |infos| Slice::new(&infos[0], ranges);
        transpose(input; permutation: &[i32]) Transpose = |infos| Transpose::new(&infos[0], permutation);
        broadcast(input; shape: &[usize]) Broadcast = |infos| Broadcast::new(&infos[0], shape);
        argmax(input; axis: i32, index_type: DType) ArgReduce = |infos| ArgReduce::max(&infos[0], &[axis], index_type);
        softmax(input; axis: i32) Softmax = |infos| Softmax::new(&infos[0], axis);
        transforms_from_landmarks(landmarks, template) Transforms = |infos| Transforms::from_landmarks(&infos[0], &infos[1]);
        transforms_from_boxes(boxes, angles; width: usize, height: usize) Transforms =
            |infos| Transforms::from_boxes(&infos[0], &infos[1], width, height);
        transforms_from_corners(corners; width: usize, height: usize) Transforms = |infos| Transforms::from_corners(&infos[0], width, height);
        matmul(left, right) MatMul = |infos| MatMul::new(&infos[0], &infos[1]);
        resize(input; width: usize, height: usize, alignment: Alignment) Resize = |infos| Resize::new(&infos[0], width, height, alignment);
        gather(data, indices; axis: i32) Gather = |infos| Gather::new(&infos[0], &infos[1], axis);
        scatter(data, indices, updates; reduction: Reduction) Scatter =
            |infos| Scatter::new(&infos[0], &infos[1], &infos[2], reduction);
    }
}
