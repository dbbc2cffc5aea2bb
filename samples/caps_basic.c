/* CapsBasic: lists the OpenCL platforms, and the devices of one of them with their properties.
 *
 *     cc samples/caps_basic.c -lOpenCL -o caps_basic
 *     ./caps_basic [part of a platform's name]
 */
#include "common.h"

enum form { TEXT, YES_NO, UINT, ULONG, SIZE, SIZES };

#define PROPERTY(name, form) {#name, name, form}

static const struct property {
    const char *label;
    cl_device_info name;
    enum form form;
} properties[] = {
    PROPERTY(CL_DEVICE_NAME, TEXT),
    PROPERTY(CL_DEVICE_AVAILABLE, YES_NO),
    PROPERTY(CL_DEVICE_VENDOR, TEXT),
    PROPERTY(CL_DEVICE_PROFILE, TEXT),
    PROPERTY(CL_DEVICE_VERSION, TEXT),
    PROPERTY(CL_DRIVER_VERSION, TEXT),
    PROPERTY(CL_DEVICE_OPENCL_C_VERSION, TEXT),
    PROPERTY(CL_DEVICE_MAX_COMPUTE_UNITS, UINT),
    PROPERTY(CL_DEVICE_MAX_CLOCK_FREQUENCY, UINT),
    PROPERTY(CL_DEVICE_MAX_WORK_GROUP_SIZE, SIZE),
    PROPERTY(CL_DEVICE_MAX_WORK_ITEM_SIZES, SIZES),
    PROPERTY(CL_DEVICE_ADDRESS_BITS, UINT),
    PROPERTY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, UINT),
    PROPERTY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, ULONG),
    PROPERTY(CL_DEVICE_GLOBAL_MEM_SIZE, ULONG),
    PROPERTY(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, ULONG),
    PROPERTY(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, ULONG),
    PROPERTY(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, UINT),
    PROPERTY(CL_DEVICE_LOCAL_MEM_SIZE, ULONG),
    PROPERTY(CL_DEVICE_PROFILING_TIMER_RESOLUTION, SIZE),
    PROPERTY(CL_DEVICE_IMAGE_SUPPORT, YES_NO),
    PROPERTY(CL_DEVICE_ERROR_CORRECTION_SUPPORT, YES_NO),
    PROPERTY(CL_DEVICE_HOST_UNIFIED_MEMORY, YES_NO),
    PROPERTY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, UINT),
    PROPERTY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, UINT),
    PROPERTY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, UINT),
    PROPERTY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, UINT),
    PROPERTY(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, UINT),
    PROPERTY(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, UINT),
    PROPERTY(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, UINT),
    PROPERTY(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, UINT),
    PROPERTY(CL_DEVICE_EXTENSIONS, TEXT),
};

static void print_property(cl_device_id device, const struct property *property) {
    size_t size;
    check(clGetDeviceInfo(device, property->name, 0, NULL, &size), property->label);
    void *value = allocate(size, 1);
    check(clGetDeviceInfo(device, property->name, size, value, NULL), property->label);

    printf("    %s:", property->label);
    switch (property->form) {
    case TEXT: printf(" %s", (char *)value); break;
    case YES_NO: printf(" %s", *(cl_bool *)value ? "yes" : "no"); break;
    case UINT: printf(" %u", *(cl_uint *)value); break;
    case ULONG: printf(" %llu", (unsigned long long)*(cl_ulong *)value); break;
    case SIZE:
    case SIZES:
        for (size_t i = 0; i < size / sizeof(size_t); i++) printf(" %zu", ((size_t *)value)[i]);
        break;
    }
    putchar('\n');
    free(value);
}

static void print_devices(cl_platform_id platform, cl_device_type type, const char *label) {
    cl_uint count = 0;
    cl_int code = clGetDeviceIDs(platform, type, 0, NULL, &count);
    if (code == CL_DEVICE_NOT_FOUND) count = 0;
    else check(code, "clGetDeviceIDs");
    printf("%s devices: %u\n", label, count);
    if (count == 0) return;

    cl_device_id *devices = allocate(count, sizeof *devices);
    CHECK(clGetDeviceIDs(platform, type, count, devices, NULL));
    for (cl_uint i = 0; i < count; i++) {
        char *name = device_text(devices[i], CL_DEVICE_NAME);
        printf("  [%u] %s\n", i, name);
        free(name);
        for (size_t p = 0; p < sizeof properties / sizeof *properties; p++) print_property(devices[i], &properties[p]);
    }
    free(devices);
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) fail("usage: %s [part of a platform's name]", argv[0]);
    cl_platform_id chosen = find_platform(argc == 2 ? argv[1] : "");

    cl_uint count;
    cl_platform_id *platforms = list_platforms(&count);
    printf("Platforms: %u\n", count);
    for (cl_uint i = 0; i < count; i++) {
        char *name = platform_text(platforms[i], CL_PLATFORM_NAME);
        char *version = platform_text(platforms[i], CL_PLATFORM_VERSION);
        printf("  [%u] %s, %s%s\n", i, name, version, platforms[i] == chosen ? " (chosen)" : "");
        free(name);
        free(version);
    }
    free(platforms);

    print_devices(chosen, CL_DEVICE_TYPE_CPU, "CPU");
    print_devices(chosen, CL_DEVICE_TYPE_GPU, "GPU");
    print_devices(chosen, CL_DEVICE_TYPE_ACCELERATOR, "Accelerator");
    return EXIT_SUCCESS;
}
