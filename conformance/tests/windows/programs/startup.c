/* Stands in for the start-up code of Microsoft's static C runtime, which only Visual Studio has, so that the MSVC build
 * can be linked and tested on Linux. The rest of the runtime comes from ucrtbase.dll. */
#pragma comment(lib, "ucrtbase")
#pragma comment(lib, "probe")
#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
#pragma section(".CRT$XLA", read)
#pragma section(".CRT$XLZ", read)

/* The linker puts thread-local variables, and their callbacks, between these. */
__declspec(allocate(".tls")) char _tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char _tls_end = 0;
__declspec(allocate(".CRT$XLA")) void *const callbacks_start = 0;
__declspec(allocate(".CRT$XLZ")) void *const callbacks_end = 0;
unsigned _tls_index;
const struct {
    const void *start, *end, *index, *callbacks;
    unsigned zero_fill, flags;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index, &callbacks_start + 1, 0, 0};

int _fltused;
void *const type_info_table __asm__("??_7type_info@@6B@") = 0;

int _crt_atexit(void (*handler)(void));
int atexit(void (*handler)(void)) { return _crt_atexit(handler); }

/* A library has only the first, and a program only the second. */
#pragma comment(linker, "/alternatename:DllMain=absent /alternatename:main=absent")
int absent(void) { return 1; }
int DllMain(void *module, unsigned reason, void *reserved);
int main(int count, char **arguments);
_Noreturn void exit(int status);

int _DllMainCRTStartup(void *module, unsigned reason, void *reserved) { return DllMain(module, reason, reserved); }
void mainCRTStartup(void) { exit(main(0, 0)); }
