// Arm Compute Library's CLFloor, CLReverse, CLConcatenateLayer and CLScatter, as docs/from-acl.md maps them.
#include <clops.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

static void check(clops_status status) {
    if (status != CLOPS_OK) throw std::runtime_error(clops_last_error());
}

template <typename Handle> using Owned = std::unique_ptr<Handle, clops_status (*)(Handle *)>;

// In place of CLTensor. Its shape is outermost first: TensorShape(w, h) is {h, w}.
struct Tensor {
    clops_tensor info;
    Owned<clops_buffer> buffer{nullptr, clops_buffer_free};

    Tensor(clops_device *device, const clops_tensor &described) : info(described) {
        check(clops_buffer_new(device, info.bytes, false, &info.buffer)); // allocator()->allocate()
        buffer.reset(info.buffer);
    }
};

template <typename T>
static Tensor upload(clops_device *device, clops_dtype dtype, std::vector<int64_t> shape, std::vector<T> elements) {
    clops_tensor info;
    check(clops_tensor_init(&info, dtype, shape.data(), shape.size(), nullptr, 0));
    Tensor tensor(device, info);
    check(clops_buffer_write(tensor.info.buffer, elements.data(), elements.size() * sizeof(T)));
    return tensor;
}

static void show(const char *name, clops_device *device, const clops_op &op, std::vector<clops_tensor> inputs) {
    clops_tensor described;
    check(clops_op_infer(&op, inputs.data(), inputs.size(), &described, 1, nullptr)); // validate()
    Tensor output(device, described);

    clops_runner *configured;
    check(clops_op_configure(&op, device, inputs.data(), inputs.size(), nullptr, 0, &configured)); // configure()
    Owned<clops_runner> runner(configured, clops_runner_free);
    check(clops_runner_run(runner.get(), inputs.data(), inputs.size(), &output.info, 1)); // run()

    std::vector<float> elements(described.bytes / sizeof(float));
    check(clops_buffer_read(output.info.buffer, elements.data(), described.bytes));
    std::cout << name << ':';
    for (float element : elements) std::cout << ' ' << element;
    std::cout << '\n';
}

int main() try {
    clops_device *gpu;
    check(clops_device_open(0, &gpu)); // CLScheduler::get().default_init()
    Owned<clops_device> owner(gpu, clops_device_free);
    Tensor src = upload<float>(gpu, CLOPS_DTYPE_F32, {2, 2}, {0.5f, -1.5f, 2.5f, 3});
    clops_op op;

    check(clops_floor(&op));
    show("floor", gpu, op, {src.info});

    Tensor axes = upload<uint32_t>(gpu, CLOPS_DTYPE_U32, {1}, {0});
    check(clops_reverse_by(&op, CLOPS_AXIS_ORDER_INNERMOST_FIRST));
    show("reverse", gpu, op, {src.info, axes.info});

    Tensor column = upload<float>(gpu, CLOPS_DTYPE_F32, {2, 1}, {7, 8});
    check(clops_concat(&op, -1)); // the width
    show("concatenate", gpu, op, {column.info, src.info, column.info, column.info});

    Tensor indices = upload<int32_t>(gpu, CLOPS_DTYPE_I32, {2, 1}, {1, 1});
    check(clops_scatter(&op, CLOPS_REDUCTION_ADD, CLOPS_START_ZEROS, &src.info, false)); // zero_initialization
    show("scatter", gpu, op, {indices.info, src.info});
} catch (const std::runtime_error &error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
