/* Stands in for the start-up code of Microsoft's static C runtime, which only Visual Studio has, so that the MSVC build
 * can be linked and tested on Linux. The rest of the runtime comes from ucrtbase.dll. */
#pragma comment(lib, "ucrtbase")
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

/* Touches each page of a new frame of rax bytes, so that the stack grows. Wine's own does nothing. */
__attribute__((naked)) void __chkstk(void) {
    __asm__("mov %rsp, %r10\n mov %rsp, %r11\n sub %rax, %r11\n"
            "1: sub $4096, %r10\n testb $0, (%r10)\n cmp %r11, %r10\n ja 1b\n ret");
}

static void (*handlers[32])(void);
static int handler_count;

int atexit(void (*handler)(void)) {
    if (handler_count == 32) return -1;
    handlers[handler_count++] = handler;
    return 0;
}

static int finish(int status) {
    while (handler_count) handlers[--handler_count]();
    return status;
}

/* A library has only the first, and a program only the second. */
#pragma comment(linker, "/alternatename:DllMain=absent /alternatename:main=absent")
int absent(void) { return 1; }
int DllMain(void *module, unsigned reason, void *reserved);
int main(int count, char **arguments);
_Noreturn void exit(int status);

int _DllMainCRTStartup(void *module, unsigned reason, void *reserved) {
    enum { PROCESS_DETACH };
    int result = DllMain(module, reason, reserved);
    return reason == PROCESS_DETACH ? finish(result) : result;
}

void mainCRTStartup(void) { exit(finish(main(0, 0))); }
