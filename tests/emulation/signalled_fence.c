/* Stands in for two functions of libdrm. Mesa's no-op kernel interface gives no descriptor for a
 * fence, and Mesa then crashes on its first launch. An eventfd that can be read at once will do. */
#include <sys/eventfd.h>

int drmSyncobjExportSyncFile(int device, unsigned syncobj, int *sync_file) {
    return (*sync_file = eventfd(1, EFD_CLOEXEC)) < 0 ? -1 : 0;
}

int drmSyncobjImportSyncFile(int device, unsigned syncobj, int sync_file) { return 0; }
