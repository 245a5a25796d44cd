// Preloaded into the command. It logs the file calls under one folder, and can fail them.
//
// SHIM_DISK   the folder, as a canonical path
// SHIM_LOG    the file that the calls are appended to; log.rs reads it
// SHIM_FAULT  "KIND SKIPPED ERRNO LASTS IS_SHORT", to fail one call of that kind

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// The same as `Kind` in log.rs.
enum kind {
    CREATE, MKDIR, WRITE, TRUNCATE, SYNC, RENAME, LINK, REMOVE,
    OPEN, READ, STAT, LIST, MAP, PRINT, FAULT,
};

#define REAL(name) ({ \
    static __typeof__(name) *real; \
    real ? real : (real = dlsym(RTLD_NEXT, #name)); \
})
// The large-file name of a function is the same function on a 64-bit system.
#define ALSO_64(name) __asm__(".globl " #name "64\n.set " #name "64, " #name);

static const char *disk;
static int log_fd;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct { int kind, skipped, error, lasts, is_short, has_struck; } fault = { .kind = -1 };

__attribute__((constructor)) static void start(void) {
    const char *plan = getenv("SHIM_FAULT");
    if (plan) {
        sscanf(plan, "%d %d %d %d %d", &fault.kind, &fault.skipped, &fault.error, &fault.lasts,
               &fault.is_short);
    }
    log_fd = REAL(openat)(AT_FDCWD, getenv("SHIM_LOG"), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log_fd < 0) abort();
    disk = getenv("SHIM_DISK");
}

struct call {
    enum kind kind;
    // Relative to the disk's folder, or NULL for a file elsewhere.
    const char *path;
    char buffer[2 * PATH_MAX];
};

// Finds `name` as the *at functions do. An empty name means the file that `fd` has open.
static void locate(struct call *call, int fd, const char *name) {
    char *full = call->buffer, link[32];
    ssize_t length = 0;
    call->path = NULL;
    if (!disk || !name) return;
    if (*name != '/') {
        int saved = errno;
        snprintf(link, sizeof link, fd == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", fd);
        length = readlink(link, full, PATH_MAX - 1);
        errno = saved;
        if (length < 0) return;
        if (*name) full[length++] = '/';
    }
    snprintf(full + length, PATH_MAX, "%s", name);
    size_t root = strlen(disk);
    if (strncmp(full, disk, root) == 0 && (full[root] == '/' || !full[root])) {
        call->path = full + root;
    }
}

static void record(enum kind kind, const char *path, uint64_t number, const void *data, size_t size) {
    uint64_t head[] = { kind, number, strlen(path), size };
    struct iovec parts[] = { { head, sizeof head }, { (void *)path, head[2] }, { (void *)data, size } };
    if (syscall(SYS_writev, log_fd, parts, 3) != (long)(sizeof head + head[2] + size)) abort();
}

// A full disk refuses only what needs room, and a broken one everything.
static int must_fail(enum kind kind) {
    if (fault.has_struck) {
        return fault.lasts && (fault.error != ENOSPC || kind <= WRITE || (int)kind == fault.kind);
    }
    if ((int)kind != fault.kind || fault.skipped-- > 0) return 0;
    return fault.has_struck = 1;
}

// The locks are held until `end`, so that the log has the true order of all threads and processes.
static void begin(struct call *call, enum kind kind, int fd, const char *name) {
    call->kind = kind;
    locate(call, fd, name);
    if (call->path) {
        pthread_mutex_lock(&mutex);
        flock(log_fd, LOCK_EX);
    }
}

static int fails(struct call *call) {
    if (!call->path || !must_fail(call->kind)) return 0;
    record(FAULT, call->path, call->kind, NULL, 0);
    errno = fault.error;
    return 1;
}

static long end(struct call *call, long result, uint64_t number, const void *data, size_t size) {
    if (call->path) {
        int saved = errno;
        if (result != -1) record(call->kind, call->path, number, data, size);
        flock(log_fd, LOCK_UN);
        pthread_mutex_unlock(&mutex);
        errno = saved;
    }
    return result;
}

#define WATCH(kind, fd, name, number, action) ({ \
    struct call call; \
    begin(&call, kind, fd, name); \
    end(&call, fails(&call) ? -1 : (long)(action), number, NULL, 0); \
})

static int open_file(int at, const char *name, int flags, va_list rest) {
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    int is_new = flags & O_CREAT && faccessat(at, name, F_OK, 0) != 0;
    enum kind kind = is_new ? CREATE : flags & O_TRUNC ? TRUNCATE : OPEN;
    return WATCH(kind, at, name, 0, REAL(openat)(at, name, flags, mode));
}

int openat(int at, const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int fd = open_file(at, name, flags, rest);
    va_end(rest);
    return fd;
}

int open(const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int fd = open_file(AT_FDCWD, name, flags, rest);
    va_end(rest);
    return fd;
}

// An offset of -1 means the file's own position.
static ssize_t write_file(int fd, const void *data, size_t size, off_t offset) {
    struct call call;
    int had_struck = fault.has_struck;
    begin(&call, WRITE, fd, "");
    if (fails(&call)) {
        if (had_struck || !fault.is_short || size < 2) return end(&call, -1, 0, NULL, 0);
        size /= 2;
    }
    ssize_t count = offset < 0 ? REAL(write)(fd, data, size) : REAL(pwrite)(fd, data, size, offset);
    if (call.path && count >= 0 && offset < 0) offset = lseek(fd, 0, SEEK_CUR) - count;
    return end(&call, count, offset, data, count);
}

ssize_t write(int fd, const void *data, size_t size) {
    if (disk && fd == STDOUT_FILENO) record(PRINT, "", 0, NULL, 0);
    return write_file(fd, data, size, -1);
}

// Writing only the first part is a short write, which every caller must expect.
ssize_t writev(int fd, const struct iovec *parts, int count) {
    while (count > 1 && parts->iov_len == 0) parts++, count--;
    return count > 0 ? write(fd, parts->iov_base, parts->iov_len) : 0;
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset) {
    return write_file(fd, data, size, offset);
}

int ftruncate(int fd, off_t size) { return WATCH(TRUNCATE, fd, "", size, REAL(ftruncate)(fd, size)); }

// Only the simulated disk loses power, so the real one is spared the sync.
int fsync(int fd) { return WATCH(SYNC, fd, "", 0, 0); }
int fdatasync(int fd) { return fsync(fd); }

int mkdirat(int at, const char *name, mode_t mode) {
    return WATCH(MKDIR, at, name, 0, REAL(mkdirat)(at, name, mode));
}
int mkdir(const char *name, mode_t mode) { return mkdirat(AT_FDCWD, name, mode); }

int unlinkat(int at, const char *name, int flags) {
    return WATCH(REMOVE, at, name, 0, REAL(unlinkat)(at, name, flags));
}
int unlink(const char *name) { return unlinkat(AT_FDCWD, name, 0); }
int rmdir(const char *name) { return unlinkat(AT_FDCWD, name, AT_REMOVEDIR); }

#define WATCH_NAMING(kind, at, name, new_at, new_name, action) ({ \
    struct call call, target; \
    locate(&target, new_at, new_name); \
    begin(&call, kind, at, name); \
    end(&call, fails(&call) ? -1 : (action), 0, target.path, target.path ? strlen(target.path) : 0); \
})

int renameat(int at, const char *name, int new_at, const char *new_name) {
    return WATCH_NAMING(RENAME, at, name, new_at, new_name, REAL(renameat)(at, name, new_at, new_name));
}
int rename(const char *name, const char *new_name) { return renameat(AT_FDCWD, name, AT_FDCWD, new_name); }

int linkat(int at, const char *name, int new_at, const char *new_name, int flags) {
    return WATCH_NAMING(LINK, at, name, new_at, new_name, REAL(linkat)(at, name, new_at, new_name, flags));
}

ssize_t read(int fd, void *data, size_t size) { return WATCH(READ, fd, "", 0, REAL(read)(fd, data, size)); }

ssize_t pread(int fd, void *data, size_t size, off_t offset) {
    return WATCH(READ, fd, "", 0, REAL(pread)(fd, data, size, offset));
}

int stat(const char *name, struct stat *facts) { return WATCH(STAT, AT_FDCWD, name, 0, REAL(stat)(name, facts)); }
int fstat(int fd, struct stat *facts) { return WATCH(STAT, fd, "", 0, REAL(fstat)(fd, facts)); }

int statx(int at, const char *name, int flags, unsigned mask, struct statx *facts) {
    return WATCH(STAT, at, name, 0, REAL(statx)(at, name, flags, mask, facts));
}

DIR *opendir(const char *name) {
    long folder = WATCH(LIST, AT_FDCWD, name, 0, (long)REAL(opendir)(name) ?: -1);
    return folder == -1 ? NULL : (DIR *)folder;
}

struct dirent *readdir(DIR *folder) {
    long entry = WATCH(LIST, dirfd(folder), "", 0, REAL(readdir)(folder));
    return entry == -1 ? NULL : (struct dirent *)entry;
}

void *mmap(void *at, size_t size, int access, int flags, int fd, off_t offset) {
    int changes_file = access & PROT_WRITE && flags & MAP_SHARED;
    return (void *)WATCH(MAP, fd, fd < 0 ? NULL : "", changes_file, REAL(mmap)(at, size, access, flags, fd, offset));
}

ALSO_64(open) ALSO_64(openat) ALSO_64(pwrite) ALSO_64(ftruncate) ALSO_64(pread)
ALSO_64(stat) ALSO_64(fstat) ALSO_64(readdir) ALSO_64(mmap)
