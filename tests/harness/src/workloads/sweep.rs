//! The neighbours of the standard workloads, to find cliffs.

use super::maker::{Slots, Workload, workload};
use clops_core::DType::{self, *};
use clops_core::Reduction::*;
use clops_core::*;

/// The size of each movement: well past any cache.
const BYTES: usize = 192 << 20;

fn list(widths: &[usize]) -> String {
    widths.iter().map(usize::to_string).collect::<Vec<_>>().join("+")
}

fn pixels(all: &mut Vec<Workload>) {
    let kinds = [
        (U8, 1),
        (U8, 2),
        (U8, 3),
        (U8, 4),
        (U8, 5),
        (U16, 3),
        (U8, 7),
        (F16, 4),
        (F32, 3),
        (F32, 5),
        (U8, 33),
    ];
    for (dtype, channels) in kinds {
        for (verb, axis, width) in [("mirror", 1, 1920), ("mirror", 1, 1279), ("swap", 2, 1279)] {
            let shape = [BYTES / (width * channels * dtype.size()), width, channels];
            if axis == 1 || channels > 1 {
                all.push(workload(
                    format!("sweep-move-{verb}-{dtype}x{channels}-w{width}"),
                    move |make| make.reverse(dtype, &shape, axis),
                ));
            }
        }
    }
}

fn rows(all: &mut Vec<Workload>) {
    for (dtype, width) in
        [(U8, 17), (U8, 45), (U8, 100), (U8, 1001), (F16, 77), (F32, 9), (F32, 33)]
    {
        let shape = [BYTES / (width * dtype.size()), width];
        all.push(workload(format!("sweep-move-rows-{dtype}-w{width}"), move |make| {
            make.reverse(dtype, &shape, 0)
        }));
    }
}

fn padded(all: &mut Vec<Workload>) {
    let view = |info: TensorInfo, pitch: isize| info.with_layout(&[pitch, 3, 1], 3);
    for (verb, axis) in [("mirror", 1), ("swap", 2)] {
        all.push(workload(format!("sweep-move-padded-{verb}"), move |make| {
            make.work(Reverse::new(
                &view(make.large(U8, &[BYTES / 4098, 1366, 3])?, 4160)?,
                &[axis],
            )?)
        }));
    }
    for dtype in [F16, BF16, F32, F64] {
        all.push(workload(format!("sweep-move-padded-floor-{dtype}"), move |make| {
            make.work(Floor::new(&view(
                make.large(dtype, &[BYTES / 999 / dtype.size(), 333, 3])?,
                1024,
            )?)?)
        }));
    }
}

fn joins(all: &mut Vec<Workload>) {
    let narrow = [U8, F16, F32].into_iter().flat_map(|dtype| {
        [&[1; 2][..], &[1; 3], &[1; 4], &[3, 1], &[3, 3]].map(|widths| (dtype, widths))
    });
    let wide: [(DType, &[usize]); 4] = [
        (U8, &[61, 64, 67, 33]),
        (F16, &[61, 64, 67, 33]),
        (U8, &[4, 1, 80]),
        (F32, &[7, 9, 5, 11]),
    ];
    for (dtype, widths) in narrow.chain(wide) {
        let outer = [BYTES / (widths.iter().sum::<usize>() * dtype.size()) + 1];
        all.push(workload(format!("sweep-move-concat-{dtype}-{}", list(widths)), move |make| {
            make.concat(dtype, &outer, widths)
        }));
    }
}

fn transposes(all: &mut Vec<Workload>) {
    let shapes = [
        (4096, 4096),
        (4095, 4097),
        (64, 3136),
        (3136, 64),
        (255, 169),
        (3, 409_600),
        (409_600, 3),
        (89_401, 3),
        (16_384, 6),
    ];
    for dtype in [U8, F16, F32] {
        for (rows, columns) in shapes {
            let shape = [BYTES / (rows * columns * dtype.size()), rows, columns];
            all.push(workload(
                format!("sweep-move-transpose-{dtype}-{rows}x{columns}"),
                move |make| make.transpose(dtype, &shape, &[0, 2, 1]),
            ));
        }
    }
}

fn scatters(all: &mut Vec<Workload>) {
    let mut add = |name: String, dtype, shape: [usize; 2], count: usize, slots, reduction| {
        all.push(workload(name.to_lowercase(), move |make| {
            make.scatter(
                make.large(dtype, &shape)?,
                (make.shrunk(count), 1, slots),
                reduction,
                false,
            )
        }));
    };
    for slots in [Slots::Uniform, Slots::Skewed, Slots::One] {
        for (dtype, reduction) in
            [(F32, Update), (F32, Add), (F32, Max), (F16, Add), (I32, Add), (U8, Max)]
        {
            add(
                format!("sweep-scatter-{dtype}-{reduction}-{slots:?}"),
                dtype,
                [1 << 22, 1],
                1 << 20,
                slots,
                reduction,
            );
        }
        for dtype in [F32, F16] {
            add(
                format!("sweep-scatter-rows-{dtype}-{slots:?}"),
                dtype,
                [50_000, 256],
                1 << 18,
                slots,
                Add,
            );
        }
    }
    for count in [100_000, 1_000_000, 10_000_000] {
        for reduction in [Update, Add] {
            add(
                format!("sweep-scale-{reduction}-{count}"),
                F32,
                [1 << 24, 1],
                count,
                Slots::Uniform,
                reduction,
            );
        }
    }
}

/// The neighbours of the standard workloads.
pub fn all() -> Vec<Workload> {
    let mut all = Vec::new();
    [pixels, rows, padded, joins, transposes, scatters].iter().for_each(|add| add(&mut all));
    for rows in [800, 8000, 80_000] {
        all.push(workload(format!("sweep-scale-mirror-{rows}"), move |make| {
            make.reverse(U8, &[rows, 3840, 3], 1)
        }));
    }
    all
}
