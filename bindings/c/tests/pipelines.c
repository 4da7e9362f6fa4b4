// Pipelines and ONNX cuts run on the CPU and on a device, with no allocation. It is linked so that
// the library's calls to the allocator come here.
//
// usage: pipelines MODEL DETECTOR      the models are those of model.py
#include "check.h"

static size_t allocations;

#define COUNTED(type, name, parameters, arguments) \
    type __real_##name parameters; \
    type __wrap_##name parameters { return __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED), __real_##name arguments; }
COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *old, size_t size), (old, size))
COUNTED(int, posix_memalign, (void **place, size_t alignment, size_t size), (place, alignment, size))

static size_t before;
#define WITH_NO_HEAP(call) (before = allocations, OK(call), CHECK(allocations == before))

static clops_op op;

// Runs with no allocation, even the first time, and frees the runner. The tensors are on the host.
static void run(clops_runner *runner, clops_device *device, clops_tensor *inputs, size_t count, clops_tensor *outputs, size_t output_count) {
    CHECK(allocations > 0);
    for (size_t i = 0; device && i < count; i++) inputs[i] = uploaded(device, inputs[i]);
    for (size_t i = 0; device && i < output_count; i++) outputs[i] = uploaded(device, outputs[i]);
    for (int turn = 0; turn < 2; turn++) WITH_NO_HEAP(clops_runner_run(runner, inputs, count, outputs, output_count));
    for (size_t i = 0; device && i < output_count; i++) OK(clops_buffer_read(outputs[i].buffer, outputs[i].data, outputs[i].bytes));
    for (size_t i = 0; i < count + output_count; i++) {
        clops_tensor *tensor = i < count ? &inputs[i] : &outputs[i - count];
        OK(clops_buffer_free(tensor->buffer));
        tensor->buffer = NULL;
    }
    OK(clops_runner_free(runner));
}

static void run_pipeline(clops_pipeline *pipeline, clops_device *device, clops_tensor *inputs, size_t count, clops_tensor *outputs, size_t output_count) {
    clops_runner *runner;
    OK(clops_pipeline_configure(pipeline, device, 2, &runner));
    OK(clops_pipeline_infer(pipeline, inputs, count, outputs, output_count));
    for (size_t i = 0; i < output_count; i++) outputs[i].data = calloc(outputs[i].bytes, 1);
    run(runner, device, inputs, count, outputs, output_count);
}

static void a_join_of_many(clops_device *device) {
    clops_tensor inputs[12], joined = U8(SHAPE(12), [11] = 0);
    clops_runner *runner;
    for (int i = 0; i < 12; i++) inputs[i] = tensor_of(CLOPS_DTYPE_U8, SHAPE(1), &"hello, world"[i], 1);
    OK(clops_concat(&op, 0));
    OK(clops_op_configure(&op, device, inputs, 12, &joined, 1, &runner));
    run(runner, device, inputs, 12, &joined, 1);
    CHECK(memcmp(joined.data, "hello, world", 12) == 0);
    OK(clops_tensor_narrow(&joined, 0, 0, 5));
    WITH_NO_HEAP(clops_op_run(&op, inputs + 7, 5, &joined, 1));
    CHECK(memcmp(joined.data, "world", 5) == 0);
}

static void cells_of_fewer_points(clops_device *device) {
    clops_tensor most = tensor_of(CLOPS_DTYPE_F32, SHAPE(100, 2), NULL, 0), size = F32(SHAPE(2), 0.5f, 2), cells;
    clops_builder *builder;
    clops_pipeline *pipeline;
    clops_value values[2];
    OK(clops_builder_new(&builder));
    OK(clops_builder_input(builder, &most, &values[0]));
    OK(clops_builder_constant(builder, &size, &values[1]));
    OK(clops_elementwise(&op, CLOPS_FUNCTION_DIV));
    FAILS(clops_builder_add(builder, &op, values, 2, values, 2), INVALID, "step 2 (div): expected 1 outputs, found 2");
    FAILS(clops_builder_add(builder, &op, LIST(clops_value, 0, 7), values, 1), ARGUMENT, "no value 7");
    OK(clops_builder_add(builder, &op, values, 2, values, 1));
    OK(clops_floor(&op));
    OK(clops_builder_add(builder, &op, values, 1, values, 1));
    OK(clops_builder_reshape(builder, values[0], SHAPE(100, 1, 2), values));
    OK(clops_builder_describe(builder, values[0], &cells));
    CHECK(cells.rank == 3 && cells.bytes == 800);
    OK(clops_builder_finish(builder, values, 1, &pipeline));
    FAILS(clops_builder_input(builder, &most, values), ARGUMENT, "finished");
    const char *passes;
    OK(clops_pipeline_describe(pipeline, NULL, NULL, &passes));
    CHECK(strstr(passes, "div, floor, reshape: from input 0 to output 0"));

    run_pipeline(pipeline, device, TENSORS(F32(SHAPE(2, 2), 1.2f, 5, -0.1f, 1)), &cells, 1);
    CHECK(cells.shape[0] == 2 && memcmp(cells.data, BYTES(float, 2, 2, -1, 0)) == 0);
    free(cells.data);
    OK(clops_pipeline_free(pipeline));
    OK(clops_builder_free(builder));
}

// The inner pipeline prepares a moving crop and maps a point back from it, and the outer one adds that to a tally in place.
static void steps_of_steps(clops_device *device) {
    clops_frame frame;
    clops_model_input model;
    clops_builder *builder;
    clops_pipeline *inner, *outer;
    clops_runner *runner;
    clops_value values[3];
    clops_tensor given[2] = {U8(SHAPE(2, 2, 1), 1, 2, 3, 4), F32(SHAPE(1, 2), 0.5f, 9)}, row = I32(SHAPE(1, 1), 1);
    clops_tensor tally = F32(SHAPE(2, 2), 1, 2, 3, 4);
    OK(clops_frame_init(&frame, CLOPS_FORMAT_GREY, 2, 2));
    OK(clops_model_input_init(&model, 1, 1));
    OK(clops_to_frame(&op, &frame, &model, false));
    clops_tensor moved = F32(SHAPE(1, 2), 0, 0);
    WITH_NO_HEAP(clops_op_run(&op, &given[1], 1, &moved, 1));
    CHECK(memcmp(moved.data, BYTES(float, 1, 18)) == 0);

    OK(clops_prepare(&op, &frame, &model));
    OK(clops_builder_new(&builder));
    for (int i = 0; i < 2; i++) OK(clops_builder_input(builder, &given[i], &values[i]));
    OK(clops_builder_add(builder, &op, values, 1, values, 1));
    OK(clops_builder_to_frame(builder, values[1], values[0], true, &values[1]));
    OK(clops_builder_finish(builder, values, 2, &inner));
    OK(clops_builder_free(builder));
    clops_tensor results[2] = {U8(SHAPE(1, 1, 3), 0, 0, 0), moved};
    OK(clops_pipeline_configure(inner, device, 1, &runner));
    FAILS(clops_runner_set_crop(runner, values[0], ((clops_rect){1, 1, 2, 1})), INVALID, "a crop of 2 pixels");
    WITH_NO_HEAP(clops_runner_set_crop(runner, values[0], ((clops_rect){0, 1, 1, 1})));
    run(runner, device, given, 2, results, 2);
    CHECK(memcmp(results[0].data, BYTES(uint8_t, 3, 3, 3)) == 0);

    OK(clops_builder_new(&builder));
    for (int i = 0; i < 2; i++) OK(clops_builder_input(builder, &given[i], &values[i]));
    FAILS(clops_builder_add_pipeline(builder, inner, values, 2, values, 1), INVALID, "expected 2 outputs");
    OK(clops_builder_add_pipeline(builder, inner, values, 2, values, 2));
    OK(clops_builder_constant(builder, &row, &values[2]));
    OK(clops_scatter(&op, CLOPS_REDUCTION_ADD, CLOPS_START_IN_PLACE, &tally, false));
    OK(clops_builder_add(builder, &op, LIST(clops_value, values[2], values[1]), &values[2], 1));
    OK(clops_builder_finish(builder, &values[2], 1, &outer));
    OK(clops_pipeline_configure(outer, device, 1, &runner));
    OK(clops_runner_set_crop(runner, values[0], ((clops_rect){1, 0, 1, 1})));
    run(runner, device, given, 2, &tally, 1);
    CHECK(memcmp(tally.data, BYTES(float, 1, 2, 3 + 2 * 1.5f, 4 + 2 * 2)) == 0);
    OK(clops_pipeline_free(inner));
    OK(clops_pipeline_free(outer));
    OK(clops_builder_free(builder));
}

static void a_lone_selector_on_threads(void) {
    static float scores[100000];
    for (int i = 0; i < 100000; i++) scores[i] = (float)(i * 7 % 100000);
    clops_tensor input = tensor_of(CLOPS_DTYPE_F32, SHAPE(100000), scores, sizeof scores);
    clops_tensor best[2] = {F32(SHAPE(2), 0, 0), I32(SHAPE(2), 0, 0)};
    clops_runner *runner;
    OK(clops_top_k(&op, 0, 2, true, CLOPS_DTYPE_I32));
    OK(clops_op_configure(&op, NULL, &input, 1, NULL, 0, &runner));
    OK(clops_runner_set_threads(runner, 3));
    run(runner, NULL, &input, 1, best, 2);
    CHECK(memcmp(best[1].data, BYTES(int32_t, 42857, 85714)) == 0);
}

static void cuts(clops_device *device, const char *path) {
    clops_model *model;
    clops_cut *cut;
    clops_pipeline *pipeline, *next;
    const char *name;
    size_t count, axis, counter;
    FAILS(clops_model_open("no such file", &model), MODEL, "no such file: ");
    FAILS(clops_model_from_bytes("\xff\xff", 2, &model), MODEL, "");
    OK(clops_model_open(path, &model));
    FAILS(clops_model_cut(model, NULL, 0, NULL, 0, &cut), MODEL, "--from scores");

    // An NPU's three codes, in a block of four.
    clops_cut_input scores = {.tensor = U8(SHAPE(1, 1, 4), 14, 8, 12, 99), .channels = 3};
    scores.tensor.dtype = CLOPS_DTYPE_QU8, scores.tensor.scale = 0.5f, scores.tensor.zero_point = 10;
    clops_tensor tensors[4] = {scores.tensor};
    OK(clops_model_cut(model, LIST(const char *, "scores"), LIST(const char *, "positive"), &cut));
    OK(clops_cut_describe(cut, &count, NULL));
    OK(clops_cut_input_name(cut, 0, &name, NULL));
    CHECK(count == 1 && strcmp(name, "scores") == 0);
    FAILS(clops_cut_output_name(cut, 1, &name), ARGUMENT, "no output 1");
    FAILS(clops_cut_pipeline(cut, &scores, 1, &pipeline), MODEL, "depends on the data");
    OK(clops_cut_build(cut, &scores, 1, &pipeline));
    OK(clops_pipeline_length(pipeline, 0, &axis, &counter));
    run_pipeline(pipeline, device, tensors, 1, tensors + 1, 2);
    CHECK(axis == 0 && counter == 1 && *(int32_t *)tensors[2].data == 2 && memcmp(tensors[1].data, BYTES(float, 2, 1)) == 0);
    free(tensors[1].data), free(tensors[2].data);
    OK(clops_pipeline_free(pipeline));
    OK(clops_cut_free(cut));

    const size_t *awaited;
    size_t made;
    OK(clops_model_cut(model, LIST(const char *, "scores"), NULL, 0, &cut));
    OK(clops_model_free(model));
    OK(clops_cut_build(cut, &scores, 1, &pipeline));
    OK(clops_pipeline_describe(pipeline, NULL, &made, NULL));
    OK(clops_pipeline_awaited(pipeline, &awaited, &count));
    CHECK(count == 1 && made == 2);
    run_pipeline(pipeline, device, tensors, 1, tensors + 1, made);
    OK(clops_pipeline_resume(pipeline, &tensors[awaited[0]], 1, &next));
    run_pipeline(next, device, tensors, 3, tensors + 3, 1);
    CHECK(tensors[3].bytes == 16 && memcmp(tensors[3].data, BYTES(float, 2, 1, 2, 1)) == 0);
    for (int i = 1; i < 4; i++) free(tensors[i].data);
    OK(clops_pipeline_free(next));
    OK(clops_pipeline_free(pipeline));
    OK(clops_cut_free(cut));
}

// One level of 8 x 8 cells, in RKNN's native layouts with rows of 9. Cell 5 of row 3 sees class 17, two cells far to each side.
static void decoders(clops_device *device, const char *path) {
    static int8_t bins[4][8][9][16], scores[8][9][20];
    memset(bins, -128, sizeof bins), memset(scores, -128, sizeof scores);
    for (int side = 0; side < 4; side++) bins[side][3][5][2] = 127;
    scores[3][5][17] = 64, scores[3][8][0] = 127;
    clops_tensor outputs[2], results[3];
    OK(clops_tensor_from_rknn(&outputs[0], LIST(uint32_t, 1, 4, 8, 8, 16), 2, 2, 0, 0.5f, 9, bins, sizeof bins));
    OK(clops_tensor_from_rknn(&outputs[1], LIST(uint32_t, 1, 8, 8, 20), 1, 2, -128, 1 / 256.0f, 9, scores, sizeof scores));
    FAILS(clops_tensor_from_rknn(results, LIST(uint32_t, 1), 0, 10, 0, 1, 0, NULL, 0), ARGUMENT, "rknn_tensor_type");

    clops_decoder_options options;
    clops_decoder *decoder;
    clops_found found;
    OK(clops_decoder_options_init(&options, 80, false, 64, 64));
    FAILS(clops_decoder_new("yolov8", outputs, 2, &options, &decoder), INVALID, "has 20 channels, but should have 80");
    clops_frame frame;
    clops_model_input model;
    OK(clops_frame_init(&frame, CLOPS_FORMAT_NV12, 128, 96));
    OK(clops_model_input_init(&model, 64, 64));
    options.classes = 20, options.frame = &frame, options.model = &model;
    OK(clops_decoder_new("yolov8", outputs, 2, &options, &decoder));
    WITH_NO_HEAP(clops_decoder_run(decoder, outputs, 2, &found, 1));
    CHECK(found.count == 1 && found.extra_count == 0 && memcmp(found.rows, BYTES(float, 56, 8, 120, 72, 0.75f, 17)) == 0);
    FAILS(clops_decoder_run(decoder, outputs, 2, &found, 0), ARGUMENT, "each picture");

    clops_pipeline *pipeline;
    OK(clops_decoder_pipeline(decoder, &pipeline));
    run_pipeline(pipeline, device, outputs, 2, results, 3);
    CHECK(*(int32_t *)results[1].data == 1 && memcmp(results[0].data, found.rows, sizeof *found.rows) == 0);
    for (int i = 0; i < 3; i++) free(results[i].data);
    OK(clops_pipeline_free(pipeline));
    OK(clops_decoder_free(decoder));

    clops_model *file;
    clops_cut *tail;
    clops_cut_input head = {.tensor = F32(SHAPE(1, 5, 2), 4, 9, 4, 9, 2, 1, 1, 1, 0.5f, 0.1f)};
    OK(clops_model_open(path, &file));
    OK(clops_model_tail(file, &tail));
    OK(clops_decoder_options_init(&options, 1, false, 0, 0));
    OK(clops_cut_decoder(tail, &head, 1, &options, &decoder));
    WITH_NO_HEAP(clops_decoder_run(decoder, &head.tensor, 1, &found, 1));
    CHECK(found.count == 1 && memcmp(found.rows, BYTES(float, 24, 28, 40, 36, 0.5f, 0)) == 0);
    OK(clops_decoder_free(decoder));
    OK(clops_cut_free(tail));
    OK(clops_model_free(file));
}

int main(int count, char **arguments) {
    clops_device *devices[2] = {NULL};
    CHECK(count == 3);
    OK(clops_device_open(0, &devices[1]));
    for (int i = 0; i < 2; i++) {
        a_join_of_many(devices[i]);
        cells_of_fewer_points(devices[i]);
        steps_of_steps(devices[i]);
        cuts(devices[i], arguments[1]);
        decoders(devices[i], arguments[2]);
    }
    a_lone_selector_on_threads();
    OK(clops_device_free(devices[1]));
}
