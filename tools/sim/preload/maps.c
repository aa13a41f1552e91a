/*
 * The process's list of mappings. A real buffer is mapped through its GPU's render node, and UCX
 * knows the buffers that are older than itself by that name.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/sim/model/backing.h"
#include "tools/sim/model/hardware.h"
#include "tools/sim/preload/preload.h"

#define OWN_MAPS "/proc/self/maps"

bool is_own_maps(const char *path)
{
    return path && !strcmp(path, OWN_MAPS);
}

/* The new name is the shorter, so it is written over the old. */
static void rename_buffer(char *line)
{
    char *name = strstr(line, BACKING_PATH), *end;
    unsigned long gpu = name ? strtoul(name + strlen(BACKING_PATH), &end, 16) : 0;
    if (name && *end == ':')
        snprintf(name, strlen(name) + 1, "/dev/dri/renderD%lu\n", FIRST_RENDER_MINOR + gpu);
}

int open_maps(bool close_on_exec)
{
    FILE *real = REAL(fopen)(OWN_MAPS, "re");
    if (!real)
        return -1;
    int fd = memfd_create("maps", close_on_exec ? MFD_CLOEXEC : 0);
    char *line = NULL, *text = NULL;
    size_t room = 0, size = 0;
    FILE *copy = fd < 0 ? NULL : open_memstream(&text, &size);
    while (copy && getline(&line, &room, real) > 0) {
        rename_buffer(line);
        fputs(line, copy);
    }
    bool made = copy && !fclose(copy) && pwrite(fd, text, size, 0) == (ssize_t)size;
    if (!made && fd >= 0)
        close(fd);
    free(text);
    free(line);
    fclose(real);
    return made ? fd : fail_with(ENOMEM);
}
