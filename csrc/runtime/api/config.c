#include "runtime/api/config.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/require.h"

enum { MAX_FILE_BYTES = 10 << 20, MAX_DEPTH = 64 };

/* The text ends in a NUL. A parser that fails leaves `at` on the fault. */
typedef struct {
    const char *at, *default_device;
} Parser;

static void skip_space(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool take(Parser *parser, const char *token) {
    skip_space(parser);
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0) return false;
    parser->at += length;
    return true;
}

static bool parse_string(Parser *parser) {
    if (!take(parser, "\"")) return false;
    for (; *parser->at != '"'; parser->at++) {
        if (*parser->at == '\\') parser->at++;
        if ((unsigned char)*parser->at < ' ') return false;
    }
    parser->at++;
    return true;
}

static bool parse_number(Parser *parser) {
    take(parser, "-");
    if (*parser->at < '0' || *parser->at > '9') return false;
    parser->at += strspn(parser->at, "0123456789.eE+-");
    return true;
}

static bool parse_key(Parser *parser) {
    bool names_device = take(parser, "\"default_device\"");
    if (!(names_device || parse_string(parser)) || !take(parser, ":")) return false;
    skip_space(parser);
    if (names_device) parser->default_device = parser->at;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static bool parse_value(Parser *parser, int depth) {
    bool object = take(parser, "{");
    if (!object && !take(parser, "["))
        return *parser->at == '"'
                   ? parse_string(parser)
                   : take(parser, "true") || take(parser, "false") || take(parser, "null") || parse_number(parser);
    const char *closer = object ? "}" : "]";
    if (take(parser, closer)) return true;
    do {
        if (depth == MAX_DEPTH || (object && !parse_key(parser)) || !parse_value(parser, depth + 1)) return false;
    } while (take(parser, ","));
    return take(parser, closer);
}

static int line_of(const char *text, const char *place) {
    int line = 1;
    for (; text < place; text++) line += *text == '\n';
    return line;
}

static aclError parse(const char *path, const char *text, size_t size, Config *config) {
    for (size_t i = 0; i < size; i++)
        config->fingerprint = (config->fingerprint ^ (unsigned char)text[i]) * UINT64_C(0x100000001B3) + 1;
    Parser parser = {.at = text};
    take(&parser, "\xEF\xBB\xBF"); /* the byte order mark of Windows editors */
    skip_space(&parser);
    bool valid = parser.at == text + size || parse_value(&parser, 0);
    if (valid) skip_space(&parser);
    FAIL_UNLESS(valid && parser.at == text + size, ACL_ERROR_PARSE_FILE, "aclInit", "%s is not valid JSON at line %d",
                path, line_of(text, parser.at));
    if (!parser.default_device) return ACL_SUCCESS;
    const char *digits = parser.default_device + (*parser.default_device == '"');
    char *end;
    long device = strtol(digits, &end, 10);
    FAIL_UNLESS(end > digits && strchr("\",} \t\r\n", *end) && device >= 0 && device <= INT32_MAX,
                ACL_ERROR_INVALID_PARAM, "aclInit", "default_device at line %d of %s is not a device id",
                line_of(text, digits), path);
    config->default_device = (int32_t)device;
    return ACL_SUCCESS;
}

static aclError read_open_file(const char *path, int file, Config *config) {
    struct stat info;
    FAIL_UNLESS(fstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_size <= MAX_FILE_BYTES,
                ACL_ERROR_INVALID_FILE, "aclInit", "%s is not a regular file of at most 10 MiB", path);
    size_t size = (size_t)info.st_size;
    char *text = malloc(size + 1);
    FAIL_UNLESS(text, ACL_ERROR_BAD_ALLOC, "aclInit", "out of host memory for %s", path);
    text[size] = '\0';
    aclError status = read(file, text, size) == info.st_size
                          ? parse(path, text, size, config)
                          : fail(ACL_ERROR_INVALID_FILE, "aclInit", "%s cannot be read", path);
    free(text);
    return status;
}

aclError config_read(const char *path, Config *config) {
    *config = (Config){.default_device = -1};
    if (!path || !path[0]) return ACL_SUCCESS;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* a pipe must not hang the call */
    FAIL_UNLESS(file >= 0, ACL_ERROR_INVALID_FILE, "aclInit", "configPath %s cannot be opened: %s", path,
                strerror(errno));
    aclError status = read_open_file(path, file, config);
    close(file);
    return status;
}
