//! Runs the reducing and selecting operators for `tests/test_selecting.py`.
//!
//! Each line of the input is a case in JSON. The answer is a line with the bytes of each output, which
//! the CPU and the device must agree on.

use anyhow::{Context, Result};
use clops_core::*;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::catalogue::{self, Spelled};
use clops_pipeline::{AnyOp, Pipeline};
use serde_json::{Value, from_value, json};

fn tensor(value: &Value) -> Result<HostTensor> {
    let dtype = DType::ALL.iter().find(|dtype| value["type"] == dtype.name()).context("type")?;
    let info = TensorInfo::new(*dtype, &from_value::<Vec<_>>(value["shape"].clone())?)?;
    Ok(HostTensor { info, bytes: from_value(value["bytes"].clone())? })
}

fn operator(case: &Value, inputs: &[HostTensor]) -> Result<AnyOp> {
    let name = case["operator"].as_str().context("operator")?;
    let settings = case["settings"].as_array().context("settings")?;
    let infos: Vec<_> = inputs.iter().map(|it| it.info.clone()).collect();
    let mut settings = settings.iter().map(|it| Spelled(it.as_str()));
    Ok(catalogue::make(name, &mut settings, &infos)?.1.remove(0))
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
