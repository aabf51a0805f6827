/* The `studio` command on Linux and macOS. It becomes the app's own Python, which the build names in
 * PYTHON, relative to this file. It changes no environment variable, so children inherit nothing of the app. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

static char *find_self(const char *called) {
#ifdef __APPLE__
    char path[PATH_MAX];
    uint32_t size = sizeof path;
    char *self = _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
#else
    char *self = realpath("/proc/self/exe", NULL);
#endif
    return self ? self : realpath(called, NULL);
}

int main(int count, char **given) {
    char *self = count > 0 ? find_self(given[0]) : NULL;
    char *python = self ? malloc(strlen(self) + sizeof PYTHON) : NULL;
    char **words = calloc((size_t)count + 4, sizeof *words);
    if (!python || !words) {
        fputs("error: Supervisor Studio cannot tell where it is installed.\n", stderr);
        return 2;
    }
    strcpy(strrchr(strcpy(python, self), '/') + 1, PYTHON);
    words[0] = python;
    words[1] = "-I"; /* Settings and packages that are meant for another Python stay out. */
    words[2] = "-m";
    words[3] = "studio";
    memcpy(words + 4, given + 1, (size_t)(count - 1) * sizeof *words);
    execv(python, words);
    perror(python);
    fputs("error: A part of Supervisor Studio cannot start. Install the app again.\n", stderr);
    return 2;
}
