// Draws what a YOLOv8 or YOLO11 finds on a video or a camera's stream. ONNX Runtime takes the place of the NPU.
//
//   annotate MODEL.onnx SIDE NAMES.txt SOURCE SINK
//
// SIDE is that of the model's input, and NAMES has a line for each class. SOURCE and SINK are GStreamer's, such as
// "filesrc location=in.mp4 ! decodebin" or "v4l2src", and "vp8enc deadline=1 ! webmmux ! filesink location=out.webm".
#include <clops.h>
#include <gst/app/app.h>
#include <gst/video/video.h>
#include <onnxruntime_c_api.h>
#include <signal.h>
#include <stdio.h>

static const OrtApi *ort;
static volatile sig_atomic_t is_interrupted;

static void fail(const char *message) { fprintf(stderr, "error: %s\n", message), fflush(stdout), _Exit(1); }
static void check(clops_status status) { if (status != CLOPS_OK) fail(clops_last_error()); }
static void check_ort(OrtStatus *status) { if (status) fail(ort->GetErrorMessage(status)); }
static void interrupt(int signal) { is_interrupted = signal; }

// With RKNN, this is rknn_run. Its input and outputs are the memory of rknn_create_mem, and clops_tensor_from_rknn
// describes the outputs once: see docs/selecting.md. Its model's input is U8 in HWC, with no `std`.
static clops_tensor infer(OrtSession *npu, const clops_tensor *planes) {
    static OrtValue *output;
    int64_t shape[4] = {1, 3, planes->shape[1], planes->shape[2]};
    OrtMemoryInfo *memory;
    OrtValue *input;
    check_ort(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    check_ort(ort->CreateTensorWithDataAsOrtValue(memory, planes->data, planes->bytes, shape, 4,
                                                  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
    check_ort(ort->Run(npu, NULL, (const char *[]){"images"}, (const OrtValue *[]){input}, 1,
                       (const char *[]){"output0"}, 1, &output));
    OrtTensorTypeAndShapeInfo *info;
    clops_tensor head;
    void *data;
    check_ort(ort->GetTensorTypeAndShape(output, &info));
    check_ort(ort->GetDimensions(info, shape, 3));
    check_ort(ort->GetTensorMutableData(output, &data));
    check(clops_tensor_init(&head, CLOPS_DTYPE_F32, shape, 3, data, (size_t)(shape[1] * shape[2]) * sizeof(float)));
    ort->ReleaseTensorTypeAndShapeInfo(info), ort->ReleaseValue(input), ort->ReleaseMemoryInfo(memory);
    return head;
}

// A decoder or a camera may name its own layout. Otherwise it is GStreamer's, whose rows are padded too.
static clops_frame describe(GstCaps *caps, GstBuffer *buffer) {
    GstVideoInfo info;
    GstVideoMeta *own = gst_buffer_get_video_meta(buffer);
    clops_frame frame;
    if (!gst_video_info_from_caps(&info, caps)) fail("the stream is no video");
    check(clops_frame_init(&frame, CLOPS_FORMAT_NV12, (size_t)info.width, (size_t)info.height));
    for (int plane = 0; plane < 2; plane++) {
        frame.plane_pitches[plane] = (size_t)(own ? own->stride : info.stride)[plane];
        frame.plane_offsets[plane] = (own ? own->offset : info.offset)[plane];
    }
    frame.is_full_range = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
    if (info.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709) frame.matrix = CLOPS_MATRIX_BT709;
    else if (info.colorimetry.matrix != GST_VIDEO_COLOR_MATRIX_BT601) fail("the stream is neither BT.601 nor BT.709");
    return frame;
}

// Prints what the model finds, and draws it. clops allocates only for a frame of a new size.
static void annotate(OrtSession *npu, const clops_model_input *model, clops_tensor *input, char *lines, char **names,
                     clops_frame frame, GstMapInfo memory, int number) {
    static clops_decoder *decoder;
    static size_t width, height;
    clops_op op;
    clops_tensor planes[3], overlays[2], canvas;
    size_t plane_count;
    check(clops_frame_planes(&frame, memory.data, memory.size, planes, &plane_count));
    check(clops_prepare(&op, &frame, model));
    check(clops_op_run(&op, planes, plane_count, input, 1));

    clops_tensor head = infer(npu, input);
    if (frame.width != width || frame.height != height) {
        clops_decoder_options options;
        check(clops_decoder_options_init(&options, g_strv_length(names), false, model->width, model->height));
        options.frame = &frame, options.model = model, width = frame.width, height = frame.height;
        clops_decoder_free(decoder);
        check(clops_decoder_new("yolov8", &head, 1, &options, &decoder));
    }
    clops_found found;
    check(clops_decoder_run(decoder, &head, 1, &found, 1));
    for (const float(*row)[6] = found.rows; row < found.rows + found.count; row++) {
        const float *it = *row;
        printf("%d: %s %.2f at %.0f %.0f %.0f %.0f\n", number, names[(int)it[5]], it[4], it[0], it[1], it[2], it[3]);
    }

    int64_t rows[] = {(int64_t)found.count, 6}, letters = (int64_t)strlen(lines), bytes = (int64_t)memory.size;
    check(clops_tensor_init(&overlays[0], CLOPS_DTYPE_F32, rows, 2, (void *)found.rows, found.count * sizeof(float[6])));
    check(clops_tensor_init(&overlays[1], CLOPS_DTYPE_U8, &letters, 1, lines, strlen(lines)));
    check(clops_tensor_init(&canvas, CLOPS_DTYPE_U8, &bytes, 1, memory.data, memory.size));
    check(clops_draw(&op, &frame, (clops_overlay[]){CLOPS_OVERLAY_ROWS, CLOPS_OVERLAY_NAMES}, 2, NULL));
    check(clops_op_run(&op, overlays, 2, &canvas, 1));
}

static GstBusSyncReply stop_on_error(GstBus *bus G_GNUC_UNUSED, GstMessage *message, void *data G_GNUC_UNUSED) {
    GError *error;
    if (message->type == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, NULL), fail(error->message);
    return message->type == GST_MESSAGE_EOS ? GST_BUS_PASS : (gst_message_unref(message), GST_BUS_DROP);
}

static GstElement *play(const char *before, const char *after) {
    GError *error = NULL;
    GstElement *pipeline = gst_parse_launch(g_strjoin(" ! videoconvert ! ", before, after, NULL), &error);
    if (error) fail(error->message);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), stop_on_error, NULL, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    return pipeline;
}

int main(int count, char **arguments) {
    if (count != 6) fail("usage: annotate MODEL.onnx SIDE NAMES.txt SOURCE SINK");
    char *lines;
    GError *error = NULL;
    if (!g_file_get_contents(arguments[3], &lines, NULL, &error)) fail(error->message);
    char **names = g_regex_split_simple("\r?\n", g_strchomp(lines), 0, 0);

    OrtEnv *environment;
    OrtSession *npu;
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    check_ort(ort->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "annotate", &environment));
    check_ort(ort->CreateSession(environment, arguments[1], NULL, &npu));

    clops_model_input model;
    clops_tensor input;
    int64_t side = atoi(arguments[2]);
    check(clops_model_input_init(&model, (size_t)side, (size_t)side));
    model.dtype = CLOPS_DTYPE_F32, model.layout = CLOPS_LAYOUT_CHW;
    model.std[0] = model.std[1] = model.std[2] = 255;
    check(clops_tensor_init(&input, CLOPS_DTYPE_F32, (int64_t[]){3, side, side}, 3, NULL, 0));
    input.data = g_malloc(input.bytes);

    gst_init(NULL, NULL);
    GstElement *reader = play(arguments[4], "video/x-raw,format=NV12 ! appsink name=end sync=false max-buffers=2");
    GstElement *writer = play("appsrc name=end format=time block=true", arguments[5]);
    GstAppSink *frames = GST_APP_SINK(gst_bin_get_by_name(GST_BIN(reader), "end"));
    GstAppSrc *encoder = GST_APP_SRC(gst_bin_get_by_name(GST_BIN(writer), "end"));
    signal(SIGINT, interrupt);
    GstSample *sample;
    for (int number = 0; !is_interrupted && (sample = gst_app_sink_pull_sample(frames)); number++) {
        // Mapping this copies the pixels only if the video's decoder still needs them.
        GstBuffer *buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
        clops_frame frame = describe(gst_sample_get_caps(sample), buffer);
        GstMapInfo memory;
        gst_app_src_set_caps(encoder, gst_sample_get_caps(sample));
        gst_sample_unref(sample);
        if (!gst_buffer_map(buffer, &memory, GST_MAP_READWRITE)) fail("the frame cannot be mapped");
        annotate(npu, &model, &input, lines, names, frame, memory, number);
        gst_buffer_unmap(buffer, &memory);
        gst_app_src_push_buffer(encoder, buffer);
    }

    gst_element_set_state(reader, GST_STATE_NULL);
    gst_app_src_end_of_stream(encoder);
    gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(writer), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS);
    gst_element_set_state(writer, GST_STATE_NULL);
    ort->ReleaseSession(npu), ort->ReleaseEnv(environment);
}
