//! What nearly every operator's file needs.

pub(crate) use crate::axis::resolve;
pub(crate) use crate::conversion::Value;
pub(crate) use crate::error::{Error, Operand, Result};
pub(crate) use crate::info::{PerAxis, per_axis};
pub(crate) use crate::plan::{Executor, Fusion, Infos};
pub(crate) use crate::reference::{Position, for_each_position, joined, moved_to};
pub(crate) use crate::rule::{Rule, Run, Shape, Sharing, bytes_of};
pub(crate) use crate::{
    AxisOrder, DType, Element, Operator, TensorInfo, View, ViewMut, check, run,
};
