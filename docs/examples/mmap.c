/* Counts the events with a muon above 25 GeV, from two mapped columns. It needs no library.
 * Usage: cc -O2 mmap.c -o mmap && ./mmap mnt/Events/Muon_pt.offsets mnt/Events/Muon_pt.f32 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const void *map(const char *path, size_t *bytes)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(1, "%s", path);
    *bytes = (size_t)status.st_size;
    const void *data = *bytes ? mmap(NULL, *bytes, PROT_READ, MAP_PRIVATE, fd, 0) : ""; /* mmap refuses 0 bytes */
    if (data == MAP_FAILED)
        err(1, "%s", path);
    close(fd);
    return data;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: mmap STEM.offsets STEM.f32");
    size_t offsets_bytes, pt_bytes;
    const int64_t *offsets = map(argv[1], &offsets_bytes);
    const float *pt = map(argv[2], &pt_bytes);
    size_t n_events = offsets_bytes / sizeof *offsets - 1, n_selected = 0;
    if (offsets_bytes < sizeof *offsets || (size_t)offsets[n_events] != pt_bytes / sizeof *pt)
        errx(1, "%s does not hold the offsets of %s", argv[1], argv[2]);

    for (size_t event = 0; event < n_events; event++) {
        int selected = 0;
        for (int64_t muon = offsets[event]; muon < offsets[event + 1]; muon++)
            selected |= pt[muon] > 25;
        n_selected += (size_t)selected;
    }
    printf("%zu of %zu events\n", n_selected, n_events);
    return 0;
}
