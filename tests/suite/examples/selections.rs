//! Runs the reducing and selecting operators for `tests/test_selecting.py`.
//!
//! Each line of the input is a case in JSON. The answer is a line with the bytes of each output, which
//! the CPU and the device must agree on.

use anyhow::{Context, Result, bail};
use clops_core::*;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::{AnyOp, Pipeline};
use serde_json::{Value, from_value, json};
use std::sync::Arc;

fn tensor(value: &Value) -> Result<HostTensor> {
    let dtype = DType::ALL.iter().find(|dtype| value["type"] == dtype.name()).context("type")?;
    let info = TensorInfo::new(*dtype, &from_value::<Vec<_>>(value["shape"].clone())?)?;
    Ok(HostTensor { info, bytes: from_value(value["bytes"].clone())? })
}

fn operator(case: &Value, inputs: &[HostTensor]) -> Result<AnyOp> {
    let (info, name) =
        (|input: usize| &inputs[input].info, case["operator"].as_str().context("operator")?);
    let axes: Vec<i32> = from_value(case["axes"].clone())?;
    let (count, real) = (case["count"].as_u64().unwrap_or(0) as usize, |key: &str| {
        case[key].as_f64().unwrap_or(0.0) as f32
    });
    if let Some(&aggregate) = Aggregate::ALL.iter().find(|it| it.name() == name) {
        return Ok(Arc::new(Reduce::new(info(0), aggregate, &axes)?.keep_type()?));
    }
    if let Some(&how) = Reduction::ALL.iter().find(|it| name == format!("scatter-{it}")) {
        return Ok(Arc::new(
            ScatterElements::new(info(0), info(1), info(2), axes[0], how)?.wrap_negative(true),
        ));
    }
    Ok(match name {
        "argmax" => Arc::new(ArgReduce::max(info(0), &axes, DType::I64)?),
        "argmin" => Arc::new(ArgReduce::min(info(0), &axes, DType::I64)?),
        "last-argmax" => Arc::new(ArgReduce::max(info(0), &axes, DType::I64)?.last_of_ties()),
        "softmax" => Arc::new(Softmax::new(info(0), axes[0])?),
        "gather" => Arc::new(GatherElements::new(info(0), info(1), axes[0])?),
        "largest" => Arc::new(TopK::largest(info(0), axes[0], count, DType::I64)?),
        "smallest" => Arc::new(TopK::smallest(info(0), axes[0], count, DType::I64)?),
        "compress" => Arc::new(Compress::new(info(0), info(1), axes[0], count)?),
        "non-zero" => Arc::new(NonZero::new(info(0), count, DType::I64)?),
        "suppress" | "suppress-centred" => {
            let options = SuppressionOptions::new(count, real("iou")).score(real("score"));
            let options = if name == "suppress" { options } else { options.centred() };
            Arc::new(NonMaxSuppression::new(info(0), info(1), &options)?)
        }
        _ => bail!("there is no operator {name}"),
    })
}

fn main() -> Result<()> {
    let device = Backend::OpenCl(clops_tests::device());
    for line in std::io::stdin().lines() {
        let given: Value = serde_json::from_str(&line?)?;
        let inputs = given["inputs"]
            .as_array()
            .context("inputs")?
            .iter()
            .map(tensor)
            .collect::<Result<Vec<_>>>()?;
        let pipeline = Pipeline::of(operator(&given, &inputs)?);
        let case = Case { computes: true, ..Case::of_pipeline(pipeline, inputs) };
        let (found, skipped) = case.result(&device)?;
        case.compare_with(&Backend::Cpu(1), &found, skipped)?;
        let outputs = found.iter().map(|it| json!({ "type": it.info.dtype().name(), "shape": it.info.shape(), "bytes": it.bytes }));
        println!("{}", Value::from_iter(outputs));
    }
    Ok(())
}
