// Runs every kernel of a file as 64 work-items in groups of 16, choosing each argument by its name.
// With a second argument it then makes the host's mistakes as well.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) ((call) == CL_SUCCESS ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(9)))

enum { ITEMS = 64, GROUP = 16, BYTES = ITEMS * sizeof(int), MOST = 64 };

static cl_context context;
static cl_command_queue queue;
static int numbers[ITEMS];
static size_t items = ITEMS, group = GROUP;

static cl_mem filled(cl_mem_flags flags) {
    return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, BYTES, numbers, NULL);
}

static cl_mem memory_called(const char *name, cl_mem previous) {
    if (!strcmp(name, "null")) return NULL;
    if (!strcmp(name, "readable")) return filled(CL_MEM_READ_ONLY);
    if (!strcmp(name, "writable")) return filled(CL_MEM_WRITE_ONLY);
    if (!strcmp(name, "borrowed")) return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, numbers, NULL);
    if (!strcmp(name, "alias")) return OK(clRetainMemObject(previous)), previous;
    if (!strcmp(name, "image")) {
        cl_image_format format = {CL_R, CL_SIGNED_INT32};
        cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 4};
        return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, numbers, NULL);
    }
    int is_fresh = !strcmp(name, "fresh"), is_partial = !strcmp(name, "partial");
    if (!is_fresh && !is_partial) return filled(0);
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    if (is_partial) {
        // Elements 0 to 31, in each way that the host can write them.
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 32, numbers, 0, NULL, NULL));
        OK(clEnqueueFillBuffer(queue, buffer, numbers, 4, 32, 32, 0, NULL, NULL));
        void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 64, 32, 0, NULL, NULL, NULL);
        OK(clEnqueueUnmapMemObject(queue, buffer, memset(mapped, 0, 32), 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 96, 32, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, buffer, buffer, 224, 128, 32, 0, NULL, NULL));
    }
    return buffer;
}

static void run(cl_kernel kernel, int is_careless) {
    cl_uint count;
    cl_mem held[MOST] = {0};
    int *shared = clSVMAlloc(context, 0, BYTES, 0);
    memcpy(shared, numbers, BYTES);
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    for (cl_uint at = 0; at < count; at++) {
        char name[MOST];
        OK(clGetKernelArgInfo(kernel, at, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
        if (!strcmp(name, "zero")) OK(clSetKernelArg(kernel, at, sizeof(int), &(int){0}));
        else if (!strcmp(name, "scratch")) OK(clSetKernelArg(kernel, at, GROUP * sizeof(int), NULL));
        else if (!strcmp(name, "svm")) OK(clSetKernelArgSVMPointer(kernel, at, shared + 8));
        else {
            held[at] = memory_called(name, at ? held[at - 1] : NULL);
            OK(clSetKernelArg(kernel, at, sizeof(cl_mem), &held[at]));
        }
    }
    if (is_careless) {
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){7}, 0, NULL, NULL);
        for (cl_uint at = 0; at < count; at++)
            clEnqueueMapBuffer(queue, held[at], CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, NULL);
    }
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    OK(clFinish(queue));
    for (cl_uint at = is_careless; at < count; at++)
        if (held[at]) OK(clReleaseMemObject(held[at]));
    clSVMFree(context, shared);
    OK(clReleaseKernel(kernel));
}

int main(int argc, char **argv) {
    static char text[1 << 18], options[4096];
    FILE *file = fopen(argv[1], "rb");
    size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    if (!size) return 9;
    for (int at = 0; at < ITEMS; at++) numbers[at] = at;
    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = strstr(argv[1], ".spv") ? clCreateProgramWithIL(context, text, size, NULL)
                                                 : clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    snprintf(options, sizeof options, "-cl-kernel-arg-info -cl-uniform-work-group-size -cl-std=CL3.0 -s %s", argv[1]);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernels[MOST];
    cl_uint count;
    OK(clCreateKernelsInProgram(program, MOST, kernels, &count));
    for (cl_uint at = 0; at < count; at++) run(kernels[at], argc > 2);
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return 0;
}
