/* Stable Rust cannot define a variadic function, so H5Epush2 jumps here to have its text formatted. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int pentad_push_error(int64_t stack, const char *file, const char *function, unsigned line, int64_t class,
                      int64_t major, int64_t minor, const char *text);

int pentad_format_error(int64_t stack, const char *file, const char *function, unsigned line, int64_t class,
                        int64_t major, int64_t minor, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (format && vasprintf(&text, format, arguments) < 0) text = NULL;
    va_end(arguments);
    int status = pentad_push_error(stack, file, function, line, class, major, minor, text);
    free(text);
    return status;
}
