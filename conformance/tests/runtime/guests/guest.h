/* What the guest programs share. Each is a host that treats OpenCL in some awkward way, and exits with 0 if all is well. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition)                                                       \
    do {                                                                         \
        if (!(condition)) {                                                      \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);      \
            _exit(1);                                                            \
        }                                                                        \
    } while (0)
#define OK(call) REQUIRE((call) == CL_SUCCESS)
#define MADE(call) ({ __auto_type made = (call); REQUIRE(made); made; })

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void start(void) {
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    queue = MADE(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
}

/* The kernel named `k`. */
static inline cl_kernel build(const char *source, const char *options) {
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, NULL));
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", NULL));
    OK(clReleaseProgram(program));
    return kernel;
}

/* Enqueues a kernel whose only argument is a pointer into the host's memory. */
static inline void launch(cl_kernel kernel, void *pointer, size_t items, cl_event *event) {
    OK(clSetKernelArgSVMPointer(kernel, 0, pointer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event));
}

/* Builds and runs a kernel that is large enough to use every thread, and checks its result. */
static inline void compute(const char *options) {
    enum { ITEMS = 1 << 16 };
    cl_kernel kernel = build("kernel void k(global uint *p) {"
                             "  uint i = get_global_id(0), sum = 0;"
                             "  for (uint n = 0; n < i % 64; n++) sum += n;"
                             "  p[i] = sum; }", options);
    unsigned *sums = MADE(calloc(ITEMS, sizeof *sums));
    launch(kernel, sums, ITEMS, NULL);
    OK(clFinish(queue));
    for (unsigned i = 0; i < ITEMS; i++) REQUIRE(sums[i] == i % 64 * (i % 64 - 1) / 2);
    free(sums);
    OK(clReleaseKernel(kernel));
}

/* Starts a kernel that sets flags[0], and then runs until the host sets flags[1]. */
static inline cl_event start_spinning(atomic_int flags[2]) {
    cl_kernel kernel = build("kernel void k(volatile global int *p) { atomic_xchg(p, 1); while (!atomic_or(p + 1, 0)); }", "");
    cl_event event;
    launch(kernel, flags, 1, &event);
    OK(clReleaseKernel(kernel));
    while (!flags[0]) usleep(100);
    return event;
}

static inline cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static inline long entries(const char *path) {
    DIR *folder = MADE(opendir(path));
    long count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count - 2;
}

/* The number after `name` in a file such as /proc/self/status. */
static inline long field(const char *path, const char *name) {
    FILE *file = MADE(fopen(path, "r"));
    char line[512];
    long value = -1;
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, name, strlen(name))) value = strtol(line + strlen(name), NULL, 0);
    fclose(file);
    REQUIRE(value >= 0);
    return value;
}
