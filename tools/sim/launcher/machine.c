#include "tools/sim/launcher/machine.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/sim/channel.h"
#include "tools/sim/command.h"
#include "tools/sim/launcher/console.h"
#include "tools/sim/launcher/network.h"
#include "tools/sim/launcher/rocm.h"

/*
 * In QEMU 7.2 cmpxchg16b can leave garbage in the flags, and the kernel's allocator, which uses it,
 * then panics now and then. Programs still see the instruction, as x86-64-v2 requires.
 */
#define KERNEL_ARGUMENTS                                                                           \
    "console=ttyS0 loglevel=5 panic=-1 reboot=t mitigations=off no_timer_check "                   \
    "cryptomgr.notests udmabuf.size_limit_mb=-1 clearcpuid=cx16"

enum { DEFAULT_RAM_GIB = 4 };

/* One old CPU boots fastest under emulation. */
static const char *const fixed_arguments[][2] = {
    {"-machine", "q35,sata=off,smbus=off"},
    {"-accel", "tcg"},
    {"-cpu", "Nehalem"},
    {"-display", "none"},
    {"-nic", "none"},
    {"-serial", "chardev:console"},
    {"-device", "virtio-serial-pci"},
    {"-device", "virtserialport,chardev=agent,name=agent"},
    {"-nodefaults"},
    {"-no-user-config"},
    {"-no-reboot"},
};

/* The child leads a process group, out of the terminal's reach, and is signalled when we end. */
static pid_t spawn(char **command, int output, int errors, int last_signal)
{
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        die_unable_to("start a process");
    if (child)
        return child;
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (prctl(PR_SET_PDEATHSIG, last_signal) || getppid() != parent || setsid() < 0 ||
        dup2(nothing, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(errors, STDERR_FILENO) < 0)
        _exit(STATUS_SIMULATOR_FAILED);
    _exit(become_command(command));
}

/* Gives the path of the initramfs. The kernel lies beside it. */
static char *prepare_kernel(const char *series)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        die_unable_to("make a pipe");
    char *script = support_path("guest/prepare");
    pid_t child = spawn((char *[]){script, (char *)series, NULL}, ends[1], STDERR_FILENO, SIGTERM);
    free(script);
    close(ends[1]);

    char path[PATH_MAX + 1];
    FILE *output = fdopen(ends[0], "r");
    if (!output)
        die_unable_to("read from a pipe");
    size_t length = fread(path, 1, sizeof path, output);
    fclose(output);
    int status;
    if (waitpid(child, &status, 0) != child || status || !length)
        die(STATUS_SIMULATOR_FAILED, "cannot prepare the %s guest", series);
    return text_of("%.*s", (int)length - 1, path);
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

/* The guest's root, /proc, /sys and /dev must stay its own. */
static bool can_share(const char *path)
{
    return strcmp(path, "/") != 0 && !is_within(path, "/proc") && !is_within(path, "/sys") &&
           (!is_within(path, "/dev") || is_within(path, "/dev/shm"));
}

static void choose_shares(struct words *shares)
{
    const char *wanted[] = {"/tmp", variable("TMPDIR"), ".", variable(COMPILER_CACHE)};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        char path[PATH_MAX];
        /* QEMU refuses to start with a folder that it cannot open. */
        if (!wanted[i] || !realpath(wanted[i], path) || !can_share(path) ||
            access(path, R_OK | X_OK))
            continue;
        bool covered = false;
        for (size_t earlier = 0; earlier < shares->count; earlier++)
            covered |= is_within(path, shares->items[earlier]);
        if (!covered)
            words_add(shares, "%s", path);
    }
}

static void add_folder(struct words *qemu, const char *tag, const char *path, bool writable)
{
    char escaped[2 * PATH_MAX], *end = escaped;
    for (; *path; path++) {
        *end++ = *path;
        if (*path == ',')
            *end++ = ',';
    }
    *end = '\0';
    words_add(qemu, "-fsdev");
    words_add(qemu, "local,id=%s,path=%s,security_model=none,multidevs=remap%s", tag, escaped,
              writable ? "" : ",readonly=on");
    words_add(qemu, "-device");
    words_add(qemu, "virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag);
}

static void add_folders(struct words *qemu, const struct words *shares)
{
    add_folder(qemu, "root", "/", false);
    char *agent = support_path("guest/agent");
    add_folder(qemu, "agent", dirname(agent), false);
    free(agent);
    for (size_t i = 0; i < shares->count; i++) {
        char *tag = text_of(SHARE_TAG_FORMAT, i);
        add_folder(qemu, tag, shares->items[i], true);
        free(tag);
    }
}

/* Gives the end for QEMU to inherit. */
static int connect_qemu(int type, int *our_end)
{
    int ends[2];
    if (socketpair(AF_UNIX, type, 0, ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC))
        die_unable_to("connect to QEMU");
    *our_end = ends[0];
    return ends[1];
}

/* Gives QEMU's end of the cable. A datagram is an Ethernet frame. */
static int add_rail(struct words *qemu, struct machine *machine, int rail)
{
    int far_end = connect_qemu(SOCK_DGRAM, &machine->cables[rail]);
    words_add(qemu, "-netdev");
    words_add(qemu, "socket,id=rail%d,fd=%d", rail, far_end);
    words_add(qemu, "-device");
    words_add(qemu, "virtio-net-pci,netdev=rail%d,mac=" MAC_FORMAT ",speed=100000,romfile=", rail,
              rail, machine->number);
    return far_end;
}

static void add_kernel(struct words *qemu, const struct settings *node, int number)
{
    char *initramfs = prepare_kernel(guest_kernels[node->guest].series);
    words_add(qemu, "-initrd");
    words_add(qemu, "%s", initramfs);
    words_add(qemu, "-kernel");
    words_add(qemu, "%s/vmlinux", dirname(initramfs));
    free(initramfs);
    /* The kernel passes a setting that it does not know to init, as a variable. */
    words_add(qemu, "-append");
    words_add(qemu, KERNEL_ARGUMENTS " NICS=%d NODE=%d", node->nics, number);
}

void machine_start(struct machine *machine, const struct settings *node, int number)
{
    fill_closed_streams();
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, waitpid() has no status to give */
    *machine = (struct machine){.number = number};
    choose_shares(&machine->shares);

    struct words qemu = {0};
    words_add(&qemu, "qemu-system-x86_64");
    for (size_t i = 0; i < COUNT_OF(fixed_arguments); i++)
        for (size_t word = 0; word < COUNT_OF(*fixed_arguments) && fixed_arguments[i][word]; word++)
            words_add(&qemu, "%s", fixed_arguments[i][word]);
    /* Memory costs the host only once it is touched. */
    words_add(&qemu, "-m");
    words_add(&qemu, "%dG", node->ram_gib ? node->ram_gib : DEFAULT_RAM_GIB);
    add_kernel(&qemu, node, number);
    add_folders(&qemu, &machine->shares);

    int far_ends[MAX_NICS], rails = number == ALONE ? 0 : node->nics;
    for (int rail = 0; rail < rails; rail++)
        far_ends[rail] = add_rail(&qemu, machine, rail);

    int agent = connect_qemu(SOCK_STREAM, &machine->channel);
    machine->console = memfd_create("console", MFD_CLOEXEC);
    if (machine->console < 0 || fcntl(machine->console, F_SETFL, O_APPEND))
        die_unable_to("connect to QEMU");
    words_add(&qemu, "-chardev");
    words_add(&qemu, "file,id=console,path=/proc/self/fd/%d,append=on", STDOUT_FILENO);
    words_add(&qemu, "-chardev");
    words_add(&qemu, "socket,id=agent,fd=%d", agent);

    machine->qemu = spawn(qemu.items, machine->console, machine->console, SIGKILL);
    close(agent);
    for (int rail = 0; rail < rails; rail++)
        close(far_ends[rail]);
    words_free(&qemu);
}

void machine_stop(struct machine *machine, const char *failure)
{
    kill(machine->qemu, SIGKILL);
    waitpid(machine->qemu, NULL, 0);
    words_free(&machine->shares);

    FILE *console = fdopen(machine->console, "r");
    if (!console)
        die_unable_to("read the guest's console");
    if (failure) {
        complain("%s; the end of its console:", failure);
        console_show_end(console, stderr);
    } else {
        console_show_bug(console, stderr);
    }
    fclose(console);
}
