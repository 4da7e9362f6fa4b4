//! Runs the reducing and selecting operators for `tests/test_selecting.py`.
//!
//! Each line of the input is a case in JSON. The answer is a line with the bytes of each output, which
//! the CPU and the device must agree on.

use anyhow::{Context, Result, bail};
use clops_core::*;
use clops_harness::{AnyOperator, Backend, Case, HostTensor, Selected};
use serde_json::{Value, from_value, json};
use std::fmt::Debug;

fn tensor(value: &Value) -> Result<HostTensor> {
    let dtype = DType::ALL.iter().find(|dtype| value["type"] == dtype.name()).context("type")?;
    let info = TensorInfo::new(*dtype, &from_value::<Vec<_>>(value["shape"].clone())?)?;
    Ok(HostTensor { info, bytes: from_value(value["bytes"].clone())? })
}

fn each_output<Op: Selector + Clone + Debug + Send + Sync + 'static>(
    op: Op,
) -> Vec<Box<dyn AnyOperator>> {
    (0..op.outputs().len()).map(|output| Box::new(Selected::new(op.clone(), output)) as _).collect()
}

fn operators(case: &Value, inputs: &[HostTensor]) -> Result<Vec<Box<dyn AnyOperator>>> {
    let (info, name) =
        (|input: usize| &inputs[input].info, case["operator"].as_str().context("operator")?);
    let axes: Vec<i32> = from_value(case["axes"].clone())?;
    let (count, real) = (case["count"].as_u64().unwrap_or(0) as usize, |key: &str| {
        case[key].as_f64().unwrap_or(0.0) as f32
    });
    if let Some(&aggregate) = Aggregate::ALL.iter().find(|it| it.name() == name) {
        return Ok(vec![Box::new(Reduce::new(info(0), aggregate, &axes)?.keep_type()?)]);
    }
    if let Some(&how) = Reduction::ALL.iter().find(|it| name == format!("scatter-{it}")) {
        return Ok(vec![Box::new(
            ScatterElements::new(info(0), info(1), info(2), axes[0], how)?.wrap_negative(true),
        )]);
    }
    Ok(match name {
        "argmax" => vec![Box::new(ArgReduce::max(info(0), &axes, DType::I64)?)],
        "argmin" => vec![Box::new(ArgReduce::min(info(0), &axes, DType::I64)?)],
        "last-argmax" => vec![Box::new(ArgReduce::max(info(0), &axes, DType::I64)?.last_of_ties())],
        "softmax" => vec![Box::new(Softmax::new(info(0), axes[0])?)],
        "gather" => vec![Box::new(GatherElements::new(info(0), info(1), axes[0])?)],
        "largest" => each_output(TopK::largest(info(0), axes[0], count, DType::I64)?),
        "smallest" => each_output(TopK::smallest(info(0), axes[0], count, DType::I64)?),
        "compress" => each_output(Compress::new(info(0), info(1), axes[0], count)?),
        "non-zero" => each_output(NonZero::new(info(0), count, DType::I64)?),
        "suppress" | "suppress-centred" => {
            let options = SuppressionOptions::new(count, real("iou")).score(real("score"));
            let options = if name == "suppress" { options } else { options.centred() };
            each_output(NonMaxSuppression::new(info(0), info(1), &options)?)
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
        let outputs = operators(&given, &inputs)?.into_iter().map(|op| {
            let output = HostTensor::zeroed(op.descriptors().1);
            let case = Case { op, inputs: inputs.clone(), output, computes: true };
            let (found, skipped) = case.result(&device)?;
            case.compare_with(&Backend::Cpu(1), &found, skipped)?;
            Ok(json!({ "type": found.info.dtype().name(), "shape": found.info.shape(), "bytes": found.bytes }))
        });
        println!("{}", Value::from(outputs.collect::<Result<Vec<_>>>()?));
    }
    Ok(())
}
