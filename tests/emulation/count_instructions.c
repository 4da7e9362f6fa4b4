// A plugin for qemu-user. Before each line that the program prints, it prints how many instructions
// have run since the program's previous system call. It assumes one thread.
//
// Debian does not ship qemu-plugin.h, so this declares what it needs of version 1 of the interface.

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

typedef uint64_t Plugin;
typedef struct Block Block;
typedef void OnSyscall(Plugin, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                       uint64_t, uint64_t);

size_t qemu_plugin_tb_n_insns(const Block *);
void qemu_plugin_register_vcpu_tb_trans_cb(Plugin, void (*)(Plugin, Block *));
void qemu_plugin_register_vcpu_tb_exec_cb(Block *, void (*)(unsigned, void *), int flags, void *);
void qemu_plugin_register_vcpu_syscall_cb(Plugin, OnSyscall *);

int qemu_plugin_version = 1;

static uint64_t count;

static void on_run(unsigned cpu, void *instructions) {
    count += (uintptr_t)instructions;
}

static void on_translation(Plugin plugin, Block *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_run, 0, (void *)qemu_plugin_tb_n_insns(block));
}

// WRITE is the number of that system call on the emulated architecture.
static void on_syscall(Plugin plugin, unsigned cpu, int64_t number, uint64_t file, uint64_t a2, uint64_t a3,
                       uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8) {
    if (number == WRITE && file == 1) dprintf(1, "%" PRIu64 " ", count);
    count = 0;
}

int qemu_plugin_install(Plugin plugin, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_syscall);
    return 0;
}
