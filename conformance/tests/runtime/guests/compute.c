/* Builds with the options given, and runs a kernel. */
#include "guest.h"

int main(int argc, char **argv) {
    start();
    compute(argc > 1 ? argv[1] : "");
}
