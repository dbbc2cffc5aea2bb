/* Once the work is done, the library's threads stop waking. */
#include "guest.h"

/* How often the other threads have left a CPU, and for how long they have had one. */
static unsigned long long activity(void) {
    unsigned long long total = 0;
    DIR *tasks = MADE(opendir("/proc/self/task"));
    for (struct dirent *task; (task = readdir(tasks));) {
        int id = atoi(task->d_name);
        if (id == 0 || id == getpid()) continue;
        char path[64];
        sprintf(path, "/proc/self/task/%d/status", id);
        total += field(path, "voluntary_ctxt_switches:");
        sprintf(path, "/proc/self/task/%d/stat", id);
        FILE *stat = MADE(fopen(path, "r"));
        unsigned long long user, system;
        REQUIRE(fscanf(stat, "%*[^)]) %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu", &user, &system) == 2);
        fclose(stat);
        total += user + system;
    }
    closedir(tasks);
    return total;
}

int main(void) {
    start();
    static atomic_int flags[2];
    start_spinning(flags);
    flags[1] = 1;
    compute("");
    /* A command that waits for the host is no reason to stay awake. */
    cl_event never = MADE(clCreateUserEvent(context, NULL));
    OK(clEnqueueMarkerWithWaitList(queue, 1, &never, NULL));

    for (int tries = 0;; tries++) {
        unsigned long long before = activity();
        REQUIRE(before > 0 && tries < 20);
        usleep(300000);
        if (activity() == before) return 0;
    }
}
