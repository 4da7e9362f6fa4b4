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
        Device::load_bundle => fn(&Device, &[u8], IfMissing) -> Driver;
        Device::export_bundle => fn(&Device) -> Driver<Vec<u8>>;
        Device::source_builds => fn(&Device) -> usize;
        Event::wait => fn(&Event) -> Driver;
        Event::is_done => fn(&Event) -> Driver<bool>;
        Event::raw_event => fn(&Event) -> *mut c_void;
        Mapped::unmap => fn(Mapped<'a, f32>) -> Driver;
        Tensor::info => fn(&Tensor) -> &Info;
        Tensor::view => fn(&'a Tensor, &'a Info) -> TensorView<'a>;
        Tensor::view_mut => fn(&'a mut Tensor, &'a Info) -> TensorViewMut<'a>;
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
        Descriptor { kind: std::io::ErrorKind }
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
