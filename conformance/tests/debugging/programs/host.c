/* Builds a file in one of several ways, launches one of its kernels, and prints the build log and the sum of the results.
 *
 *     host WAY FILE OPTIONS KERNEL GLOBAL LOCAL [OFFSET]
 *
 * The sizes are of the first dimension, and the offset is of both. A kernel takes (global int *out, int n), and then
 * perhaps an image and a sampler. */
#include "../../runtime/guests/guest.h"
#include <sys/prctl.h>

static char **arguments;

static int is_way(const char *way) { return !strcmp(arguments[1], way); }

static cl_program from_file(const char *path, const char *prefix) {
    static char text[1 << 16];
    FILE *file = MADE(fopen(path, "rb"));
    size_t size = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    if (is_way("spirv")) return MADE(clCreateProgramWithIL(context, text, size, NULL));
    text[size] = 0;
    const char *parts[] = {prefix, text};
    return MADE(clCreateProgramWithSource(context, 2, parts, NULL, NULL));
}

static cl_program through_binary(cl_program program) {
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = MADE(malloc(size));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL));
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

static cl_program with_library(cl_program program) {
    cl_program parts[] = {program, from_file("library.cl", "")};
    OK(clCompileProgram(parts[0], 0, NULL, arguments[3], 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(parts[1], 0, NULL, "-g -s library.cl", 0, NULL, NULL, NULL, NULL));
    parts[1] = MADE(clLinkProgram(context, 0, NULL, "-create-library", 1, parts + 1, NULL, NULL, NULL));
    return MADE(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL));
}

static cl_program make_program(void) {
    cl_program program = from_file(arguments[2], is_way("prefix") ? "#define ONE 1\n#define TWO 2\n" : "");
    if (is_way("link")) return with_library(program);
    OK(clBuildProgram(program, 0, NULL, arguments[3], NULL, NULL));
    char log[4096];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    fputs(log, stdout);
    fflush(stdout);
    return is_way("binary") ? through_binary(program) : program;
}

static void run(cl_program program, int n) {
    size_t global[] = {atol(arguments[5]), 1}, local[] = {atol(arguments[6]), 1};
    size_t first = arguments[7] ? atol(arguments[7]) : 0, offset[] = {first, first};
    int *results = MADE(calloc(global[0], sizeof *results));
    cl_kernel kernel = MADE(clCreateKernel(program, arguments[4], NULL));
    cl_mem out = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, global[0] * sizeof *results, results, NULL));
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clSetKernelArg(kernel, 1, sizeof n, &n));
    cl_uint count;
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    if (count > 2) {
        cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
        cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 5, .image_height = 3};
        cl_mem image = MADE(clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL));
        cl_sampler sampler = MADE(clCreateSamplerWithProperties(context, NULL, NULL));
        OK(clSetKernelArg(kernel, 2, sizeof image, &image));
        OK(clSetKernelArg(kernel, 3, sizeof sampler, &sampler));
    }
    OK(clEnqueueNDRangeKernel(queue, kernel, first ? 2 : 1, offset, global, local, 0, NULL, NULL)); // <enqueue>
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, global[0] * sizeof *results, results, 0, NULL, NULL));
    long sum = 0;
    for (size_t i = 0; i < global[0]; i++) sum += results[i];
    if (!is_way("repeat")) printf("sum is %ld.\n", sum);
    fflush(stdout);
    free(results);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

static void use(cl_platform_id platform) {
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    queue = MADE(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
}

/* Starts Clift, after running a kernel on every other platform. */
static void start_clift(void) {
    cl_platform_id platforms[8], clift = NULL;
    cl_uint count;
    OK(clGetPlatformIDs(8, platforms, &count));
    REQUIRE((count > 1) == is_way("beside"));
    for (cl_uint at = 0; at < count; at++) {
        char name[256];
        OK(clGetPlatformInfo(platforms[at], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (!strcmp(name, "Clift")) {
            clift = platforms[at];
        } else {
            use(platforms[at]);
            launch(build("kernel void k(global int *p) {}", ""), NULL, 1, NULL);
            OK(clFinish(queue));
        }
    }
    use(MADE(clift));
}

int main(int count, char **given) {
    REQUIRE(count >= 7);
    arguments = given;
    start_clift();
    cl_program program = make_program();
    run(program, 7);
    if (is_way("rebuild")) {
        OK(clReleaseProgram(program));
        run(make_program(), 8);
    }
    if (is_way("repeat")) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        puts("ready");
        for (alarm(120);; usleep(10000)) run(program, 9);
    }
    return 0;
}
