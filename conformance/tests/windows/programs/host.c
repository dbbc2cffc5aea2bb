/* Runs a kernel of a file in one group of four, and prints the build log and the sum of the results.
 *
 *     host FILE KERNEL [-g | -keep]
 *
 * -keep is -g with an abrupt end, which leaves the program's DLL and PDB behind, under `temporary`. */
#include "../../../../samples/common.h"

#include <windows.h>

static char *utf8(const wchar_t *text) {
    char *bytes = allocate(4096, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, 4096, NULL, NULL);
    return bytes;
}

/* Takes one step of a backtrace, as a crash reporter would. */
static LONG WINAPI report_crash(EXCEPTION_POINTERS *crash) {
    CONTEXT at = *crash->ContextRecord;
    DWORD64 base, frame;
    void *data;
    HMODULE module = NULL;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(at.Rip, &base, NULL);
    if (!function) fail("the kernel has no unwind data");
    RtlVirtualUnwind(0, base, at.Rip, function, &at, &data, &frame, NULL);
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (void *)at.Rip, &module);
    printf("the kernel's caller is %s OpenCL.dll\n", module == GetModuleHandleW(L"OpenCL.dll") ? "in" : "outside");
    fflush(stdout);
    ExitProcess(0);
}

int wmain(int count, wchar_t **arguments) {
    static char text[1 << 16], options[8192], log[4096];
    FILE *file = count >= 3 ? _wfopen(arguments[1], L"rb") : NULL;
    if (!file) fail("usage: host FILE KERNEL [-g | -keep]");
    fread(text, 1, sizeof text - 1, file);
    if (count > 3) sprintf(options, "-g -s \"%s\"", utf8(arguments[1]));
    SetEnvironmentVariableW(L"TMP", L"temporary");
    if (!wcscmp(arguments[2], L"wild")) AddVectoredExceptionHandler(1, report_crash);

    cl_device_id device;
    CHECK(clGetDeviceIDs(find_platform("Clift"), CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    cl_int built = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    printf("log: [%s]\n", log);
    check(built, "clBuildProgram");

    int results[4], n = 7;
    size_t size = 4;
    cl_kernel kernel = clCreateKernel(program, utf8(arguments[2]), NULL);
    cl_mem out = clCreateBuffer(context, 0, sizeof results, NULL, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof out, &out));
    CHECK(clSetKernelArg(kernel, 1, sizeof n, &n));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    printf("sum is %d.\n", results[0] + results[1] + results[2] + results[3]);
    fflush(stdout);
    if (count > 3 && !wcscmp(arguments[3], L"-keep")) TerminateProcess(GetCurrentProcess(), 0);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    return 0;
}
