/*
 * Preloaded: call number $STARVE_CALL to open a file or folder fails with errno $STARVE_WITH. With
 * $STARVE_OF set to "fork" or "pipe2", the calls of that function are counted instead.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool starves(const char *function)
{
    static long calls;
    const char *chosen = getenv("STARVE_OF");
    if (strcmp(function, chosen ? chosen : "open") != 0 || ++calls != number_in("STARVE_CALL"))
        return false;
    fputs("starved\n", stderr);
    errno = (int)number_in("STARVE_WITH");
    return true;
}

FILE *fopen(const char *filename, const char *modes)
{
    __typeof__(fopen) *real = (__typeof__(fopen) *)dlsym(RTLD_NEXT, "fopen");
    return starves("open") ? NULL : real(filename, modes);
}

DIR *opendir(const char *name)
{
    __typeof__(opendir) *real = (__typeof__(opendir) *)dlsym(RTLD_NEXT, "opendir");
    return starves("open") ? NULL : real(name);
}

pid_t fork(void)
{
    __typeof__(fork) *real = (__typeof__(fork) *)dlsym(RTLD_NEXT, "fork");
    return starves("fork") ? -1 : real();
}

int pipe2(int pipedes[2], int flags)
{
    __typeof__(pipe2) *real = (__typeof__(pipe2) *)dlsym(RTLD_NEXT, "pipe2");
    return starves("pipe2") ? -1 : real(pipedes, flags);
}
