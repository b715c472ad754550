#include "runtime/state/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/require.h"
#include "core/settings.h"

/* A name that does not fit is cut off here, and is still too long for `open`. */
enum { NAME_CAPACITY = PATH_MAX + 64 };

/* Returns whether the name tells the processes apart. */
static bool expand(const char *pattern, char *name) {
    bool is_own = false;
    for (const char *c = pattern; *c; c++) {
        if (c[0] == '%' && (c[1] == 'r' || c[1] == 'p')) {
            long rank = settings_rank() < 0 ? 0 : settings_rank();
            text_append(name, NAME_CAPACITY, "%ld", *++c == 'r' ? rank : (long)getpid());
            is_own = true;
        } else {
            text_append(name, NAME_CAPACITY, "%c", *c);
            c += c[0] == '%' && c[1] == '%';
        }
    }
    return is_own;
}

static void insert_before_extension(char *name, const char *label, long number) {
    char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name, *dot = strrchr(base, '.');
    char extension[NAME_CAPACITY] = "";
    if (dot && dot > base) {
        text_append(extension, sizeof extension, "%s", dot);
        *dot = '\0';
    }
    text_append(name, NAME_CAPACITY, ".%s%ld%s", label, number, extension);
}

static bool is_one_of_several_ranks(void) {
    const char *world = getenv("WORLD_SIZE");
    return settings_rank() > 0 || (settings_rank() == 0 && world && strtol(world, NULL, 10) > 1);
}

/* The lock lasts as long as the file is open. Returns -1, with EWOULDBLOCK in errno if another process has it. */
static int claim(const char *name) {
    int file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return file;
    bool is_taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && ftruncate(file, 0) == 0) return file;
    int cause = errno;
    close(file);
    errno = cause;
    return -1;
}

static int open_own_file(char *name, bool is_own) {
    struct stat found;
    /* Nobody can overwrite a pipe or a device, such as /dev/null. */
    if (stat(name, &found) == 0 && !S_ISREG(found.st_mode)) return open(name, O_WRONLY | O_CLOEXEC);
    if (!is_own && is_one_of_several_ranks()) insert_before_extension(name, "rank", settings_rank());
    int file = claim(name);
    if (file >= 0 || errno != EWOULDBLOCK) return file;
    insert_before_extension(name, "pid", getpid());
    return claim(name);
}

int output_file_open(OutputFile *file, const char *pattern, int status, const char *function) {
    char name[NAME_CAPACITY] = "";
    bool is_own = expand(pattern, name);
    int descriptor = open_own_file(name, is_own);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file->stream) return 0;
    fail(status, function, "%s names %.300s, which cannot be written: %s", file->variable, name, strerror(errno));
    if (descriptor >= 0) close(descriptor);
    return status;
}

void output_file_flush(OutputFile *file) {
    if (fflush(file->stream) == 0 && !ferror(file->stream)) return;
    fprintf(stderr, "aclnn_ref: the file of %s is incomplete: %s\n", file->variable, strerror(errno));
    output_file_close(file);
}

void output_file_close(OutputFile *file) {
    if (file->stream) fclose(file->stream);
    file->stream = NULL;
}
