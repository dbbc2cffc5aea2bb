/* As much of an ICD loader as `clift doctor` calls. It finds libraries in the registry, as the real one does. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <windows.h>

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    HKEY key;
    wchar_t name[MAX_PATH];
    DWORD length = MAX_PATH, type, is_off, size = sizeof is_off;
    if (RegOpenKeyW(HKEY_LOCAL_MACHINE, L"SOFTWARE\\Khronos\\OpenCL\\Vendors", &key)) return CL_PLATFORM_NOT_FOUND_KHR;
    for (DWORD at = 0; !RegEnumValueW(key, at, name, &length, NULL, &type, (BYTE *)&is_off, &size); at++) {
        HMODULE library = type == REG_DWORD && !is_off ? LoadLibraryW(name) : NULL;
        void *(*find)(const char *) = (void *)GetProcAddress(library, "clGetExtensionFunctionAddress");
        if (find) return ((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(room, platforms, count);
        length = MAX_PATH;
    }
    return CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size) {
    return (*(cl_icd_dispatch **)platform)->clGetPlatformInfo(platform, name, room, value, size);
}
