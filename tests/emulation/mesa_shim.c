/* Preloaded into Mesa's Mali driver, on its no-op kernel interface. */
#include <stdio.h>
#include <sys/eventfd.h>

/* That interface gives no descriptor for a fence, and Mesa then crashes on its first launch. So these
 * stand in for two functions of libdrm. An eventfd that can be read at once will do. */
int drmSyncobjExportSyncFile(int device, unsigned syncobj, int *sync_file) {
    return (*sync_file = eventfd(1, EFD_CLOEXEC)) < 0 ? -1 : 0;
}

int drmSyncobjImportSyncFile(int device, unsigned syncobj, int sync_file) { return 0; }

/* Mesa prints its shaders a word at a time, and each would be an emulated system call. */
__attribute__((constructor)) static void buffer_lines(void) { setvbuf(stderr, NULL, _IOLBF, 0); }
