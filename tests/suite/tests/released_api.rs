//! A program that names all of the API that has been released, with its types. Each release adds
//! to it, and nothing in it is ever changed or removed. Most of the check is that it compiles.
#![allow(dead_code, deprecated, clippy::type_complexity)]
// Clippy does not see the lifetimes that only a macro's types use.
#![allow(clippy::extra_unused_lifetimes)]

use clops_core::{Error, *};
use clops_driver::{Error as DeviceError, *};
use std::ffi::c_void;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::DerefMut;
use std::os::fd::BorrowedFd;

type Core<T = ()> = Result<T, Error>;
type Driver<T = ()> = Result<T, DeviceError>;
type Info = TensorInfo;

/// Each function has the type that follows it.
macro_rules! signatures {
    ($($($function:expr),+ => $type:ty;)*) => {$($(let _: $type = $function;)+)*};
}

/// Each type has the traits that follow it.
macro_rules! implement {
    ($($($type:ty),+ => [$($traits:tt)*];)*) => {$({
        fn implements<T: $($traits)*>() {}
        $(implements::<$type>();)+
    })*};
}

/// Each variant has exactly these fields, since programs may match it without `..`.
macro_rules! variants {
    ($enum:ident: $($variant:ident { $($field:ident: $type:ty),* })*) => {
        $(let _ = |$($field: $type),*| $enum::$variant { $($field),* };)*
    };
}

/// Each field can be read as that type.
macro_rules! fields {
    ($struct:ty: $($field:ident: $type:ty),*) => {
        $(let _ = |value: $struct| -> $type { value.$field };)*
    };
}

#[test]
fn constants_keep_their_values() {
    use {DType::*, Reduction::*};
    const NAME: (&str, usize, [bool; 3]) =
        (F32.name(), F32.size(), [F32.is_float(), F32.is_signed(), F32.is_quantized()]);
    const RANGE: AxisRange = AxisRange::new(0i32, 0i64, 1i64).step_by(1i64);
    const ADD: &str = Add.name();
    assert_eq!(
        (NAME, RANGE, ADD),
        (("f32", 4, [true, true, false]), AxisRange::new(0, 0, 1), "add")
    );
    assert!(
        DType::ALL.starts_with(&[
            Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, QU8, QI8
        ])
    );
    assert!(Reduction::ALL.starts_with(&[Update, Add, Sub, Mul, Min, Max]));
    assert_eq!(
        <(Reduction, AxisOrder, PadMode, DepthOrder)>::default(),
        (Update, AxisOrder::OutermostFirst, PadMode::Zero, DepthOrder::Dcr)
    );
    assert_eq!((<f16 as Element>::DTYPE, Outcome::default().skipped), (F16, 0usize));
    assert!(DeviceKind::Gpu < DeviceKind::Accelerator && DeviceKind::Accelerator < DeviceKind::Cpu);
    let _: u32 = bundle::VERSION;
    let _ = (
        AxisOrder::InnermostFirst,
        DepthOrder::Crd,
        [PadMode::Edge, PadMode::Reflect, PadMode::Wrap],
    );
    let _ = [IfMissing::Fail, IfMissing::Build];
}

#[rustfmt::skip]
fn _descriptors<'a>() {
    signatures! {
        Info::new => fn(DType, &[usize]) -> Core<Info>;
        Info::with_layout => fn(&Info, &[isize], usize) -> Core<Info>;
        Info::with_offset => fn(&Info, usize) -> Core<Info>;
        Info::with_quant => fn(&Info, Quant) -> Core<Info>;
        Info::narrow => fn(&Info, usize, usize, usize) -> Core<Info>;
        Info::dtype => fn(&Info) -> DType;
        Info::quant => fn(&Info) -> Option<Quant>;
        Info::shape => fn(&Info) -> &[usize];
        Info::strides => fn(&Info) -> &[isize];
        Info::offset, Info::rank, Info::len, Info::buffer_len, Info::buffer_bytes => fn(&Info) -> usize;
        Info::is_empty => fn(&Info) -> bool;
        Quant::new => fn(f32, i32) -> Core<Quant>;
        Quant::scale => fn(Quant) -> f32;
        Quant::zero_point => fn(Quant) -> i32;
        View::new::<f32> => fn(&'a Info, &'a [f32]) -> View<'a>;
        View::from_bytes => fn(&'a Info, &'a [u8]) -> View<'a>;
        View::info => fn(&View<'a>) -> &'a Info;
        ViewMut::new => fn(&'a Info, &'a mut [f32]) -> ViewMut<'a, f32>;
        ViewMut::from_bytes => fn(&'a Info, &'a mut [u8]) -> ViewMut<'a>;
        ViewMut::info => fn(&ViewMut<'a, Untyped>) -> &'a Info;
        Error::operand => fn(&Error) -> Option<Operand>;
    }
    implement! {
        u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 => [Element + Storage];
        Untyped => [Storage + Copy + Debug];
        Info => [Clone + Debug + Display + Eq + AsRef<Info> + Send + Sync];
        DType, Reduction => [Copy + Debug + Display + Eq + Hash];
        Quant, Operand => [Copy + Debug + Display + Eq];
        AxisOrder, AxisRange, DepthOrder, PadMode, Outcome => [Copy + Debug + Eq];
        View => [Copy + Debug + AsRef<Info> + Send + Sync];
        ViewMut, Part<Floor>, Part<Floor, f32> => [Debug + Send + Sync];
        Error => [Copy + PartialEq + std::error::Error + Send + Sync];
    }
    let _ = [Operand::Input(0usize), Operand::Data, Operand::Indices, Operand::Updates, Operand::Axes, Operand::Output, Operand::Value];
    variants! { Error:
        RankLimit { rank: usize, limit: usize } SizeOverflow {} StrideCount { rank: usize, found: usize }
        BeforeStart { by: usize } Range { axis: usize, start: usize, len: usize, extent: usize }
        Scale { scale: f32 } ZeroPoint { zero_point: i32, dtype: DType } NotQuantizable { dtype: DType }
        Axis { axis: i64, rank: usize } TooManyAxes { len: usize, limit: usize } NoInputs {}
        InputCount { expected: usize, found: usize }
        Unsupported { operand: Operand, found: DType, expected: &'static str }
        Reduction { reduction: Reduction, dtype: DType } Type { operand: Operand, expected: DType, found: DType }
        Quantization { operand: Operand, expected: Quant, found: Quant }
        Rank { operand: Operand, expected: usize, found: usize }
        Extent { operand: Operand, axis: usize, expected: usize, found: usize }
        Longer { operand: Operand, configured: usize, found: usize } ScalarIndices {}
        TupleLength { len: usize, rank: usize } Overlap { axis: usize }
        BufferTooSmall { operand: Operand, needed: usize, found: usize } AxisCount { rank: usize, found: usize }
        RepeatedAxis { axis: usize } ZeroStep { axis: usize } Broadcast { axis: usize, extent: usize, to: usize }
        Indivisible { axis: usize, extent: usize, by: usize } SplitSizes { axis: usize, extent: usize, sum: usize }
        NothingToRepeat { axis: usize } BatchAxes { found: usize, limit: usize }
    }
    let _ = [Operand::Boxes, Operand::Count, Operand::Mask, Operand::Scores, Operand::Head, Operand::NthOutput(0usize)];
    variants! { Error:
        ElementCount { expected: usize, found: usize } NotContiguous { axis: usize } Side { side: usize, limit: usize }
        Resized { side: usize, limit: usize } Plane { plane: usize, planes: usize } SeveralPlanes { planes: usize }
        FixedLayout {} Pitch { plane: usize, pitch: usize, row: usize } FixedCrop {} CropWithBoxes {}
        Crop { axis: char, start: usize, len: usize, side: usize } Normalization { mean: f32, std: f32 }
        Scratch { needed: usize, found: usize } OutputCount { expected: usize, found: usize }
        Positions { len: usize, limit: usize } NarrowIndices { index_type: DType, len: usize }
        TooFew { wanted: usize, len: usize } LongerThanData { axis: usize, found: usize, limit: usize }
        ScoreThreshold {} IouThreshold { iou: f32 } Classes { rows: usize, classes: usize }
    }
}

#[rustfmt::skip]
fn _operators<'a>() {
    macro_rules! unary {
        ($($op:ident),*) => {$(signatures! { $op::run::<u8> => fn(&$op, &[u8], &mut [u8]) -> Core; })*};
    }
    macro_rules! in_place {
        ($($op:ident),*) => {$(signatures! {
            $op::run_in_place::<u8> => fn(&$op, &mut [u8]) -> Core;
            $op::run_view_in_place::<u8> => fn(&$op, ViewMut<u8>) -> Core;
        })*};
    }
    macro_rules! conversions {
        ($($op:ident),*) => {$(signatures! { $op::run::<u8, i8> => fn(&$op, &[u8], &mut [i8]) -> Core; })*};
    }
    unary!(Floor, Ceil, Round, Trunc, Reverse, Slice, Transpose, Tile, Broadcast, Pad, DepthToSpace, SpaceToDepth);
    in_place!(Floor, Ceil, Round, Trunc, Reverse);
    conversions!(Cast, Quantize, Dequantize);
    signatures! {
        Floor::new => fn(&Info) -> Core<Floor>;
        Ceil::new => fn(&Info) -> Core<Ceil>;
        Round::new => fn(&Info) -> Core<Round>;
        Trunc::new => fn(&Info) -> Core<Trunc>;
        Cast::new => fn(&Info, DType) -> Core<Cast>;
        Quantize::new => fn(&Info, DType, Quant) -> Core<Quantize>;
        Dequantize::new => fn(&Info, DType) -> Core<Dequantize>;
        Reverse::new => fn(&Info, &[i32]) -> Core<Reverse>;
        Reverse::with_axis_order => fn(&Info, &[i32], AxisOrder) -> Core<Reverse>;
        ReverseBy::new => fn(&Info, &Info) -> Core<ReverseBy>;
        ReverseBy::with_axis_order => fn(&Info, &Info, AxisOrder) -> Core<ReverseBy>;
        ReverseBy::run::<u8, i32> => fn(&ReverseBy, &[u8], &[i32], &mut [u8]) -> Core;
        Concat::new => fn(&'a [Info], i32) -> Core<Concat<&'a [Info]>>;
        Concat::with_axis_order => fn([Info; 2], i32, AxisOrder) -> Core<Concat<[Info; 2]>>;
        Concat::run::<u8> => fn(&Concat<Vec<Info>>, &[&[u8]], &mut [u8]) -> Core;
        Stack::new => fn(&'a [Info], i32) -> Core<Stack<&'a [Info]>>;
        Stack::run::<u8> => fn(&Stack<Vec<Info>>, &[&[u8]], &mut [u8]) -> Core;
        Slice::new => fn(&Info, &[AxisRange]) -> Core<Slice>;
        Split::new => fn(&'a Info, i32, &'a [usize]) -> Core<Split<'a>>;
        Split::even => fn(&'a Info, i32, usize) -> Core<Split<'a>>;
        Transpose::new => fn(&Info, &[i32]) -> Core<Transpose>;
        Tile::new => fn(&Info, &[usize]) -> Core<Tile>;
        Broadcast::new => fn(&Info, &[usize]) -> Core<Broadcast>;
        Pad::new => fn(&Info, &[[isize; 2]], PadMode) -> Core<Pad>;
        Pad::constant::<u8> => fn(&Info, &[[isize; 2]], u8) -> Core<Pad>;
        DepthToSpace::new => fn(&Info, usize, DepthOrder) -> Core<DepthToSpace>;
        SpaceToDepth::new => fn(&Info, usize, DepthOrder) -> Core<SpaceToDepth>;
        Fill::new::<u8> => fn(&Info, u8) -> Core<Fill>;
        Fill::run::<u8> => fn(&Fill, &mut [u8]) -> Core;
        Gather::new => fn(&Info, &Info, i32) -> Core<Gather>;
        Gather::run::<u8, i32> => fn(&Gather, &[u8], &[i32], &mut [u8]) -> Core<Outcome>;
        GatherNd::new => fn(&Info, &Info, usize) -> Core<GatherNd>;
        GatherNd::run::<u8, i32> => fn(&GatherNd, &[u8], &[i32], &mut [u8]) -> Core<Outcome>;
        Scatter::new, Scatter::into_zeros, Scatter::in_place => fn(&Info, &Info, &Info, Reduction) -> Core<Scatter>;
        Scatter::wrap_negative => fn(Scatter, bool) -> Scatter;
        Scatter::run::<u8, i32> => fn(&Scatter, Option<&[u8]>, &[i32], &[u8], &mut [u8]) -> Core<Outcome>;
        ScatterMean::new, ScatterMean::into_zeros, ScatterMean::in_place => fn(&Info, &Info, &Info) -> Core<ScatterMean>;
        ScatterMean::wrap_negative => fn(ScatterMean, bool) -> ScatterMean;
        ScatterMean::run::<u8, i32> => fn(&ScatterMean, Option<&[u8]>, &[i32], &[u8], &mut [u8]) -> Core<Outcome>;
    }
    implement! {
        Floor, Ceil, Round, Trunc, Cast, Quantize, Dequantize, Reverse, ReverseBy, Concat<Vec<Info>>, Stack<[Info; 2]>,
        Slice, Transpose, Tile, Broadcast, Pad, DepthToSpace, SpaceToDepth, Fill, Gather, GatherNd, Scatter, ScatterMean
            => [Operator + Clone + Debug + Send + Sync + Unpin + std::panic::UnwindSafe];
        Floor, Ceil, Round, Trunc => [InPlace];
        Split => [ExactSizeIterator<Item = Slice> + Clone + Debug];
    }
}

/// Programs are generic over operators too.
#[rustfmt::skip]
fn _any_operator<'a, Op: Operator + Clone, Rounding: InPlace, T: Storage>(op: &'a Op, inputs: &'a [View<'a>], output: ViewMut<'a, T>) {
    signatures! {
        Op::inputs => fn(&Op) -> &[Info];
        Op::output => fn(&Op) -> &Info;
        Op::with_output => fn(Op, &Info) -> Core<Op>;
        Op::scratch_len => fn(&Op) -> usize;
        Op::run_views::<T>, Op::run_reference::<T> => fn(&Op, &[View], ViewMut<T>) -> Core<Outcome>;
        Op::run_with_scratch::<T> => fn(&Op, &[View], ViewMut<T>, &mut [usize]) -> Core<Outcome>;
        Part::run => fn(Part<'a, Op, T>) -> Core<Outcome>;
        Device::configure::<Op> => fn(&Device, &Op) -> Driver<Configured<Op>>;
        Configured::operator => fn(&Configured<Op>) -> &Op;
        Configured::skipped => fn(&Configured<Op>) -> Driver<usize>;
        Configured::run => fn(&mut Configured<Op>, &'a Tensor, &'a mut Tensor) -> Driver;
        Configured::run => fn(&mut Configured<Op>, TensorView<'a>, TensorViewMut<'a>) -> Driver;
        Configured::run_in_place => fn(&mut Configured<Rounding>, &'a mut Tensor) -> Driver;
    }
    let _: Core<Vec<Part<'a, Op, T>>> = op.parts::<T>(inputs, output, 1usize).map(Iterator::collect);
}

#[rustfmt::skip]
fn _devices<'a>() {
    signatures! {
        Device::open => fn() -> Driver<Device>;
        Device::new_queue => fn(&Device) -> Driver<Device>;
        Device::info => fn(&Device) -> &DeviceInfo;
        Device::flush, Device::finish, Device::build_all => fn(&Device) -> Driver;
        Device::event => fn(&Device) -> Driver<Event>;
        Device::wait_for => fn(&Device, &Event) -> Driver;
        Device::tensor, Device::host_visible_tensor => fn(&Device, &Info) -> Driver<Tensor>;
        Device::upload::<f32> => fn(&Device, &Info, &[f32]) -> Driver<Tensor>;
        Device::write::<f32> => fn(&Device, &mut Tensor, &[f32]) -> Driver;
        Device::read::<f32> => fn(&Device, &Tensor, &mut [f32]) -> Driver;
        Device::download::<f32> => fn(&Device, &Tensor) -> Driver<Vec<f32>>;
        Device::map::<f32> => fn(&'a Device, &'a mut Tensor) -> Driver<Mapped<'a, f32>>;
        Device::import_host => fn(&Device, &Info, Vec<u8>) -> Driver<Tensor>;
        Device::import_dma_buf => unsafe fn(&Device, &Info, BorrowedFd, usize) -> Driver<Tensor>;
        Device::adopt => unsafe fn(&Library, *mut c_void) -> Driver<Device>;
        Device::adopt_buffer => unsafe fn(&Device, &Info, *mut c_void) -> Driver<Tensor>;
        Device::raw_context, Device::raw_queue => fn(&Device) -> *mut c_void;
        Device::load_bundle => unsafe fn(&Device, &[u8], IfMissing) -> Driver;
        Device::export_bundle => fn(&Device) -> Driver<Vec<u8>>;
        Device::source_builds => fn(&Device) -> usize;
        Event::wait => fn(&Event) -> Driver;
        Event::is_done => fn(&Event) -> Driver<bool>;
        Event::raw_event => fn(&Event) -> *mut c_void;
        Mapped::unmap => fn(Mapped<'a, f32>) -> Driver;
        Tensor::info => fn(&Tensor) -> &Info;
        Tensor::view => fn(&'a Tensor, &'a Info) -> TensorView<'a>;
        Tensor::view_mut => fn(&'a mut Tensor, &'a Info) -> TensorViewMut<'a>;
        Tensor::as_view => fn(&'a Tensor) -> TensorView<'a>;
        Tensor::disjoint_views => fn(&'a mut Tensor, [&'a Info; 1], &'a Info) -> Driver<([TensorView<'a>; 1], TensorViewMut<'a>)>;
        Tensor::raw_buffer => fn(&Tensor) -> *mut c_void;
        Library::load => unsafe fn(&'a std::path::Path) -> Driver<Library>;
        Library::from_resolver => unsafe fn(&str, fn(&str) -> *mut c_void) -> Driver<Library>;
        Library::name => fn(&Library) -> &str;
        Survey::take, Survey::default => fn() -> Survey;
        Survey::of => fn(&Library) -> Survey;
        Survey::best => fn(&Survey) -> Driver<&DeviceInfo>;
        DeviceInfo::open => fn(&DeviceInfo) -> Driver<Device>;
        DeviceInfo::has_extension => fn(&DeviceInfo, &str) -> bool;
        DeviceInfo::identity => fn(&DeviceInfo) -> bundle::Identity;
    }
    implement! {
        Device, DeviceInfo, Library, Survey, TensorView => [Clone + Debug + Send + Sync];
        Event, Tensor, TensorViewMut, Configured<Floor> => [Debug + Send + Sync];
        Mapped<f32> => [DerefMut<Target = [f32]> + Debug + Send + Sync];
        DeviceKind => [Copy + Debug + Display + Ord];
        IfMissing => [Copy + Debug + Eq];
        Tensor, &Tensor, TensorView => [AsTensorView];
        (), &Tensor, TensorView, [Tensor; 2], &[&Tensor; 2], &[TensorView], &Vec<Tensor> => [Inputs];
        TensorView => [Copy];
        DeviceError => [Clone + PartialEq + std::error::Error + From<Error> + Send + Sync];
    }
    let _ = |tensor: &'a Tensor| TensorView::from(tensor);
    fields!(Survey: devices: Vec<DeviceInfo>, passed_over: Vec<String>);
    fields!(DeviceInfo: name: String, kind: DeviceKind, platform: String, device_version: String, driver_version: String,
        platform_version: String, compute_units: usize, max_work_group: usize, max_tensor_bytes: u64, memory_bytes: u64,
        has_subnormals: bool, library: Library);
    signatures! {
        DeviceError::Invalid => fn(Error) -> DeviceError;
        DeviceError::DamagedBundle => fn(bundle::Error) -> DeviceError;
    }
    variants! { DeviceError:
        Call { call: &'static str, status: i32 } Build { program: &'static str, status: i32, log: String }
        Library { library: String, reason: String } NoDevice { passed_over: Vec<String> }
        TooLarge { bytes: u64, limit: u64 } NoKernel { operation: &'static str, dtype: DType }
        NotInBundle { program: &'static str } StaleBundle { what: String, bundled: String, current: String }
        ForeignTensor { operand: Operand } ForeignEvent {} Length { expected: usize, found: usize } OutOfOrderQueue {}
        Unusable { reason: &'static str } Misaligned { alignment: usize } ImportUnsupported { needed: &'static str }
        Descriptor { kind: std::io::ErrorKind } DmaBuf { call: &'static str, kind: std::io::ErrorKind }
        Fault { message: String } Aliased { input: usize }
    }
}

#[rustfmt::skip]
fn _bundles<'a>(bundle: clops_kernels::bundle::Bundle<'a>) {
    use bundle::{Bundle, Entry, Error, Identity};
    signatures! {
        Bundle::parse => fn(&'a [u8]) -> Result<Bundle<'a>, Error>;
        Bundle::identity => fn(&Bundle<'a>) -> Identity<'a>;
    }
    let _: Vec<Entry<'a>> = bundle.entries().collect();
    implement! {
        Bundle => [Copy + Debug];
        Entry, Identity => [Copy + Debug + Eq];
        Error => [Copy + Eq + std::error::Error];
    }
    fields!(Entry<'a>: name: &'a str, fingerprint: u64, binary: &'a [u8]);
    fields!(Identity<'a>: device_name: &'a str, device_version: &'a str, driver_version: &'a str, platform_version: &'a str);
    variants! { Error: NotABundle {} Length { expected: u64, found: u64 } Checksum {} Malformed {} Version { found: u32 } }
}

#[rustfmt::skip]
fn _views_and_arithmetic<'a>() {
    signatures! {
        Info::reshape, Info::broadcast_to => fn(&Info, &[usize]) -> Core<Info>;
        Info::permute => fn(&Info, &[i32]) -> Core<Info>;
        Info::flip => fn(&Info, i32) -> Core<Info>;
        Info::slice => fn(&Info, &[AxisRange]) -> Core<Info>;
        ViewMut::reborrow => fn(&'a mut ViewMut<'a, f32>) -> ViewMut<'a>;
        ViewMut::as_view => fn(&'a ViewMut<'a, f32>) -> View<'a>;
        Function::name => fn(Function) -> &'static str;
        Function::input_count => fn(Function) -> usize;
        Elementwise::new => fn(Function, &[Info]) -> Core<Elementwise>;
        Elementwise::function => fn(&Elementwise) -> Function;
        Elementwise::run => fn(&Elementwise, &[&[f32]], &mut [u8]) -> Core;
        TableLookup::new => fn(&Info, &Info) -> Core<TableLookup>;
        TableLookup::run => fn(&TableLookup, &[u8], &[f32], &mut [f32]) -> Core;
        Requantize::new => fn(&Info, DType, Quant) -> Core<Requantize>;
        Requantize::run => fn(&Requantize, &[u8], &mut [i8]) -> Core;
        QuantizeAxis::new => fn(&Info, &Info, &Info, i32) -> Core<QuantizeAxis>;
        DequantizeAxis::new => fn(&Info, &Info, &Info, i32, DType) -> Core<DequantizeAxis>;
        QuantizeAxis::run => fn(&QuantizeAxis, &[f16], &[f32], &[u8], &mut [u8]) -> Core;
        DequantizeAxis::run => fn(&DequantizeAxis, &[u8], &[f32], &[u8], &mut [f16]) -> Core;
    }
    use Function::*;
    let _: [&[Function]; 3] = [
        Function::ALL,
        &[Add, Sub, Mul, Div, Mod, Rem, Min, Max, Neg, Abs, Sqrt, Exp, Sigmoid, Clip],
        &[Equal, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or, Xor, Not, Where],
    ];
}

#[rustfmt::skip]
fn _pictures() {
    signatures! {
        Frame::new => fn(PixelFormat, usize, usize) -> Core<Frame>;
        Frame::from_tensor => fn(PixelFormat, &Info) -> Core<Frame>;
        Frame::with_pitch, Frame::with_batch => fn(Frame, usize) -> Core<Frame>;
        Frame::with_plane => fn(Frame, usize, usize, usize) -> Core<Frame>;
        Frame::with_matrix => fn(Frame, ColorMatrix) -> Frame;
        Frame::with_rotation => fn(Frame, Rotation) -> Frame;
        Frame::with_full_range, Frame::with_mirror => fn(Frame, bool) -> Frame;
        Frame::planes => fn(&Frame) -> &[Info];
        Frame::buffer_bytes => fn(&Frame) -> usize;
        ModelInput::new => fn(usize, usize) -> ModelInput;
        ModelInput::fit => fn(ModelInput, Fit) -> ModelInput;
        ModelInput::fill => fn(ModelInput, u8) -> ModelInput;
        ModelInput::filter => fn(ModelInput, Filter) -> ModelInput;
        ModelInput::channels => fn(ModelInput, Channels) -> ModelInput;
        ModelInput::normalize => fn(ModelInput, [f32; 3], [f32; 3]) -> ModelInput;
        ModelInput::cast => fn(ModelInput, DType) -> ModelInput;
        ModelInput::quantize => fn(ModelInput, DType, Quant) -> ModelInput;
        ModelInput::layout => fn(ModelInput, PictureLayout) -> ModelInput;
        Prepare::new => fn(&Frame, &ModelInput) -> Core<Prepare>;
        Prepare::boxes => fn(&Frame, &Info, Option<&Info>, &ModelInput) -> Core<Prepare>;
        Prepare::resize => fn(&Info, usize, usize, Filter) -> Core<Prepare>;
        Prepare::convert => fn(&Frame, Channels) -> Core<Prepare>;
        Prepare::with_crop => fn(Prepare, Rect) -> Core<Prepare>;
        Prepare::set_crop => fn(&mut Prepare, Rect) -> Core;
        Prepare::mapping => fn(&Prepare) -> Mapping;
        Prepare::mapping_of_box => fn(&Prepare, [f32; 4]) -> Option<Mapping>;
        Prepare::run => fn(&Prepare, &[u8], &mut [f32]) -> Core;
        Prepare::run_using => fn(&Prepare, &[u8], &mut [f32], &mut [usize]) -> Core;
        Configured::set_crop => fn(&mut Configured<Prepare>, Rect) -> Driver;
        Mapping::shown => fn(&Mapping) -> Rect;
        Mapping::to_frame, Mapping::to_output => fn(&Mapping, [f32; 2]) -> [f32; 2];
        Mapping::box_to_frame => fn(&Mapping, [f32; 4]) -> [f32; 4];
        Filter::is_antialiased => fn(Filter) -> bool;
        Rect::new => fn(usize, usize, usize, usize) -> Rect;
    }
    use PixelFormat::*;
    let _ = ([Nv12, Nv21, I420, Yuyv, Uyvy, Grey, Rgb, Bgr, Rgba, Bgra, Rgb565].map(PixelFormat::name), PixelFormat::ALL);
    let _ = ([Filter::Bilinear, Filter::Nearest, Filter::BilinearAa, Filter::BicubicAa].map(Filter::name), Filter::ALL);
    let _ = ([Fit::Letterbox, Fit::Stretch, Fit::Cover, Fit::ShortSide(1usize)], [ColorMatrix::Bt601, ColorMatrix::Bt709]);
    let _ = ([Rotation::None, Rotation::By90, Rotation::By180, Rotation::By270], Rect { x: 0, y: 0, width: 1, height: 1 });
    let _ = ([Channels::Rgb, Channels::Bgr, Channels::Grey], [PictureLayout::Hwc, PictureLayout::Chw]);
}

#[rustfmt::skip]
fn _selecting<'a>() {
    signatures! {
        Reduce::new => fn(&Info, Aggregate, &[i32]) -> Core<Reduce>;
        Reduce::keep_axes => fn(Reduce) -> Core<Reduce>;
        Reduce::first => fn(Reduce, usize) -> Core<Reduce>;
        Reduce::run => fn(&Reduce, &[f32], &mut [f32]) -> Core;
        ArgReduce::max, ArgReduce::min => fn(&Info, &[i32], DType) -> Core<ArgReduce>;
        ArgReduce::last_of_ties => fn(ArgReduce) -> ArgReduce;
        ArgReduce::keep_axes => fn(ArgReduce) -> Core<ArgReduce>;
        ArgReduce::first => fn(ArgReduce, usize) -> Core<ArgReduce>;
        ArgReduce::run => fn(&ArgReduce, &[f32], &mut [u8]) -> Core;
        Softmax::new => fn(&Info, i32) -> Core<Softmax>;
        Softmax::run => fn(&Softmax, &[f32], &mut [f32]) -> Core;
        GatherElements::new => fn(&Info, &Info, i32) -> Core<GatherElements>;
        GatherElements::run => fn(&GatherElements, &[f32], &[i32], &mut [f32]) -> Core<Outcome>;
        ScatterElements::new, ScatterElements::into_zeros, ScatterElements::in_place =>
            fn(&Info, &Info, &Info, i32, Reduction) -> Core<ScatterElements>;
        ScatterElements::wrap_negative => fn(ScatterElements, bool) -> ScatterElements;
        ScatterElements::run => fn(&ScatterElements, Option<&[f32]>, &[i32], &[f32], &mut [f32]) -> Core<Outcome>;
        TopK::largest, TopK::smallest => fn(&Info, i32, usize, DType) -> Core<TopK>;
        TopK::run => fn(&TopK, &[f32], &mut [f32], &mut [i32], &mut [usize]) -> Core;
        Compress::new => fn(&Info, &Info, i32, usize) -> Core<Compress>;
        Compress::run => fn(&Compress, &[f32], &[u8], &mut [f32]) -> Core<Counts>;
        NonZero::new => fn(&Info, usize, DType) -> Core<NonZero>;
        NonZero::run => fn(&NonZero, &[f32], &mut [i32]) -> Core<Counts>;
        SuppressionOptions::new => fn(usize, f32) -> SuppressionOptions;
        SuppressionOptions::score => fn(SuppressionOptions, f32) -> SuppressionOptions;
        SuppressionOptions::centred => fn(SuppressionOptions) -> SuppressionOptions;
        SuppressionOptions::index_type => fn(SuppressionOptions, DType) -> SuppressionOptions;
        NonMaxSuppression::new => fn(&Info, &Info, &SuppressionOptions) -> Core<NonMaxSuppression>;
        NonMaxSuppression::run => fn(&NonMaxSuppression, &[f32], &[f32], &mut [i64], &mut [usize]) -> Core<usize>;
        DetectOptions::new, DetectOptions::default => fn() -> DetectOptions;
        DetectOptions::score, DetectOptions::iou => fn(DetectOptions, f32) -> DetectOptions;
        DetectOptions::most, DetectOptions::candidates, DetectOptions::classes => fn(DetectOptions, usize) -> DetectOptions;
        Detect::new, Detect::blocked => fn(&Info, &DetectOptions) -> Core<Detect>;
        Detect::run => fn(&Detect, &[i8], &mut [f32], &mut [i32], &mut [usize]) -> Core<Counts>;
        Selector::inputs, Selector::outputs => fn(&Detect) -> &[Info];
        Selector::scratch_len => fn(&Detect) -> usize;
        Selector::run_views => fn(&Detect, &[View], &mut [ViewMut], &mut [usize]) -> Core;
        Selector::run_reference => fn(&Detect, &[View], &mut [ViewMut]) -> Core;
        Device::configure_selector => fn(&Device, &Detect) -> Driver<Configured<Detect>>;
        Configured::select => fn(&mut Configured<Detect>, &'a Tensor, &mut [Tensor]) -> Driver;
    }
    fields!(Counts: kept: usize, left_out: usize);
    let _ = ([Aggregate::Max, Aggregate::Min, Aggregate::Sum, Aggregate::Mean].map(Aggregate::name), Aggregate::ALL);
}

#[rustfmt::skip]
fn _pipelines<'a>(steps: &mut clops_pipeline::Builder) -> Result<(), clops_pipeline::Error> {
    use clops_pipeline::{Builder as B, Error, Job, OnCpu, OnDevice, OneThread, Pass, Pipeline, Pool, Threads, Value as V};
    type Built<T = V> = Result<T, Error>;
    signatures! {
        Pipeline::builder => fn() -> B;
        B::info => fn(&B, V) -> Built<&Info>;
        B::input => fn(&mut B, &Info) -> Built;
        B::frame => fn(&mut B, &Frame) -> Built<Vec<V>>;
        B::constant => fn(&mut B, &[usize], &[f32]) -> Built;
        B::constant_from => fn(&mut B, View) -> Built;
        B::floor, B::ceil, B::round, B::trunc, B::exp, B::sigmoid => fn(&mut B, V) -> Built;
        B::add, B::sub, B::mul, B::div, B::min, B::max, B::look_up => fn(&mut B, V, V) -> Built;
        B::clip => fn(&mut B, V, V, V) -> Built;
        B::call => fn(&mut B, Function, &[V]) -> Built;
        B::cast, B::dequantize => fn(&mut B, V, DType) -> Built;
        B::quantize, B::requantize => fn(&mut B, V, DType, Quant) -> Built;
        B::reshape, B::broadcast => fn(&mut B, V, &[usize]) -> Built;
        B::reverse, B::transpose => fn(&mut B, V, &[i32]) -> Built;
        B::slice => fn(&mut B, V, &[AxisRange]) -> Built;
        B::concat, B::stack => fn(&mut B, &[V], i32) -> Built;
        B::pad => fn(&mut B, V, &[[isize; 2]], f32) -> Built;
        B::prepare => fn(&mut B, &[V], &Prepare) -> Built;
        B::gather => fn(&mut B, V, V, i32) -> Built;
        B::scatter => fn(&mut B, V, V, V, Reduction) -> Built;
        B::reduce => fn(&mut B, V, Aggregate, &[i32]) -> Built;
        B::argmax => fn(&mut B, V, i32, DType) -> Built;
        B::softmax => fn(&mut B, V, i32) -> Built;
        B::top_k => fn(&mut B, V, i32, usize) -> Built<[V; 2]>;
        B::compress => fn(&mut B, V, V, i32, usize) -> Built<[V; 3]>;
        B::detect => fn(&mut B, V, &DetectOptions) -> Built<[V; 4]>;
        B::finish => fn(B, &[V]) -> Built<Pipeline>;
        Pipeline::inputs, Pipeline::outputs => fn(&Pipeline) -> &[Info];
        Pipeline::outputs_for => fn(&Pipeline, &[Info]) -> Built<Vec<Info>>;
        Pipeline::passes => fn(&Pipeline) -> &[Pass];
        Pipeline::temporary_bytes => fn(&Pipeline) -> usize;
        Pipeline::run_reference => fn(&Pipeline, &[View], &mut [ViewMut<f32>]) -> Built<Outcome>;
        Pipeline::on_cpu => fn(&Pipeline) -> Built<OnCpu<OneThread>>;
        Pipeline::on_threads => fn(&Pipeline, Pool) -> Built<OnCpu<Pool>>;
        Pipeline::on => fn(&Pipeline, &Device) -> Built<OnDevice>;
        OnCpu::run => fn(&mut OnCpu, &[View], &mut [ViewMut<f32>]) -> Built<Outcome>;
        OnCpu::set_crop => fn(&mut OnCpu, V, Rect) -> Built<Mapping>;
        OnCpu::pipeline => fn(&OnCpu) -> &Pipeline;
        OnDevice::run => fn(&mut OnDevice, &'a Tensor, &mut [Tensor]) -> Built<()>;
        OnDevice::set_crop => fn(&mut OnDevice, V, Rect) -> Built<Mapping>;
        OnDevice::pipeline => fn(&OnDevice) -> &Pipeline;
        OnDevice::skipped => fn(&OnDevice) -> Built<usize>;
        OnDevice::export_bundle => fn(&OnDevice) -> Built<Vec<u8>>;
        Error::Invalid => fn(clops_core::Error) -> Error;
        Error::Device => fn(DeviceError) -> Error;
        Pool::new => fn(usize) -> Pool;
        Threads::count => fn(&Pool) -> usize;
        Threads::run => fn(&mut Pool, &mut [Job]);
    }
    implement! {
        Pipeline => [Clone + Debug + Display + Send + Sync];
        B, OnCpu, OnCpu<Pool>, OnDevice => [Debug + Send];
        V => [Copy + Debug + Eq + Hash];
    }
    variants! { Error:
        Step { step: usize, name: &'static str, cause: clops_core::Error } InPlace { step: usize, name: &'static str }
        ForeignValue {} NotPrepared {} TooManySteps { limit: usize } OutOfMemory { bytes: usize }
        Output { output: usize, cause: clops_core::Error }
        FixedLength { input: usize, configured: usize, found: usize, step: usize }
    }
    let value: V = steps.apply("floor", &[], |infos: &[Info]| Floor::new(&infos[0]))?;
    let _: [V; 3] = steps.select("non_zero", &[value], |infos: &[Info]| NonZero::new(&infos[0], 1, DType::I32))?;
    Ok(())
}

#[rustfmt::skip]
fn _onnx<'a>() {
    use clops_pipeline::onnx::{Cut, Error, Input, Length, Model, Refusal, Section, Suggestion, Wait};
    use clops_pipeline::{Error as RunError, Pipeline};
    signatures! {
        Model::open => fn(&'a str) -> Result<Model, Error>;
        Model::from_bytes => fn(&'a [u8]) -> Result<Model, Error>;
        Model::inputs, Model::outputs => fn(&Model) -> Vec<String>;
        Model::contains => fn(&Model, &str) -> bool;
        Model::cut => fn(&Model, &[&str], &[&str]) -> Result<Cut, Error>;
        Cut::inputs, Cut::outputs => fn(&Cut) -> &[String];
        Cut::decides_shape => fn(&Cut, usize) -> bool;
        Cut::pipeline => fn(&Cut, &[Input]) -> Result<Pipeline, Error>;
        Cut::build => fn(&Cut, &[Input]) -> Result<Section, Error>;
        Input::tensor => fn(&'a Info) -> Input<'a>;
        Input::blocked => fn(&'a Info, usize) -> Input<'a>;
        Input::constant => fn(View<'a>) -> Input<'a>;
        Section::pipeline => fn(&Section) -> &Pipeline;
        Section::length => fn(&Section, usize) -> Option<Length>;
        Section::trimmed => fn(&Section, usize, &[View]) -> Result<Info, RunError>;
        Section::wait => fn(&Section) -> Option<&Wait>;
        Wait::awaited => fn(&Wait) -> &[usize];
        Wait::resume => fn(&Wait, &[View]) -> Result<Section, Error>;
        Refusal::before, Refusal::after => fn(&Refusal) -> Option<&Suggestion>;
        Error::Refused => fn(Refusal) -> Error;
        Error::Io => fn(std::io::Error) -> Error;
        Error::Pipeline => fn(RunError) -> Error;
    }
    variants! { Error:
        Invalid { reason: String } UnknownName { name: String } InputCount { expected: usize, found: usize }
        Input { name: String, reason: String } DependsOnData { name: String }
    }
    fields!(Length: axis: usize, count: usize);
    fields!(Suggestion: from: Vec<String>, until: Vec<String>);
}
