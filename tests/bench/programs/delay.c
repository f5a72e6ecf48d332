/* A TCP proxy on loopback that adds latency and leaves the bandwidth alone. Prints the port it listens on.
 * Usage: delay SERVER_PORT ROUND_TRIP_MS
 * Bytes arrive half a round trip after they were sent, and a connection's handshake takes one round trip.
 * They wait in pipes and are never copied, so that the proxy, like a wire, takes little CPU time from the reader. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

enum { CHUNK_BYTES = 1024 * 1024, MAX_CHUNKS_IN_FLIGHT = 1024, BILLION = 1000000000 };

typedef struct chunk {
    struct chunk *prev, *next;
    int64_t due;
    ssize_t bytes; /* 0 for the end of the stream */
    int pipe[2];
} chunk;

typedef struct direction {
    int from, to;
    int64_t opens; /* nothing is sent before this time */
    struct connection *connection;
} direction;

typedef struct connection {
    direction directions[2];
    atomic_int n_open;
} connection;

static int64_t round_trip;

/* `lock` guards `spares`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static chunk *spares;

static chunk *take_chunk(void)
{
    pthread_mutex_lock(&lock);
    chunk *taken = spares;
    spares = taken ? taken->next : NULL;
    pthread_mutex_unlock(&lock);
    if (taken)
        return taken;
    if (!(taken = malloc(sizeof *taken)) || pipe(taken->pipe) != 0)
        err(1, "making a pipe");
    fcntl(taken->pipe[1], F_SETPIPE_SZ, CHUNK_BYTES);
    return taken;
}

static void give_chunk(chunk *spare)
{
    pthread_mutex_lock(&lock);
    LL_PREPEND(spares, spare);
    pthread_mutex_unlock(&lock);
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * BILLION + time.tv_nsec;
}

static chunk *receive(const direction *way)
{
    chunk *piece = take_chunk();
    ssize_t bytes = splice(way->from, NULL, piece->pipe[1], NULL, CHUNK_BYTES, 0);
    int64_t sent = now();
    piece->bytes = bytes < 0 ? 0 : bytes;
    piece->due = (sent > way->opens ? sent : way->opens) + round_trip / 2;
    return piece;
}

static void deliver(const direction *way, chunk *piece)
{
    if (!piece->bytes)
        shutdown(way->to, SHUT_WR);
    for (ssize_t sent; piece->bytes; piece->bytes -= sent) {
        if ((sent = splice(piece->pipe[0], NULL, way->to, NULL, (size_t)piece->bytes, 0)) <= 0) {
            close(piece->pipe[0]); /* the other side has gone, and the pipe is not empty */
            close(piece->pipe[1]);
            free(piece);
            return;
        }
    }
    give_chunk(piece);
}

static void *forward(void *argument)
{
    direction *way = argument;
    chunk *queue = NULL;
    size_t n_queued = 0;
    for (bool ended = false; !ended || queue;) {
        int64_t wait = queue ? queue->due - now() : BILLION;
        if (queue && wait <= 0) {
            chunk *piece = queue;
            DL_DELETE(queue, piece);
            n_queued--;
            deliver(way, piece);
            continue;
        }
        struct pollfd input = {ended || n_queued == MAX_CHUNKS_IN_FLIGHT ? -1 : way->from, POLLIN, 0};
        if (ppoll(&input, 1, &(struct timespec){wait / BILLION, wait % BILLION}, NULL) > 0) {
            chunk *piece = receive(way);
            DL_APPEND(queue, piece);
            n_queued++;
            ended = !piece->bytes;
        }
    }
    if (!--way->connection->n_open) {
        close(way->from);
        close(way->to);
        free(way->connection);
    }
    return NULL;
}

static void relay(int client, const struct sockaddr_in *address)
{
    int server = socket(AF_INET, SOCK_STREAM, 0);
    connection *link = malloc(sizeof *link);
    if (client < 0 || !link || connect(server, (const struct sockaddr *)address, sizeof *address) != 0)
        err(1, "relaying a connection");
    int64_t opens = now() + round_trip;
    *link = (connection){{{client, server, opens, link}, {server, client, opens, link}}, 2};
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        setsockopt(i ? client : server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        if (pthread_create(&thread, NULL, forward, &link->directions[i]) != 0)
            errx(1, "cannot start a thread");
        pthread_detach(thread);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: delay SERVER_PORT ROUND_TRIP_MS");
    round_trip = strtoll(argv[2], NULL, 10) * (BILLION / 1000);
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t bytes = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, bytes) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &bytes) != 0)
        err(1, "listening");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    address.sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10));
    for (;;)
        relay(accept(listener, NULL, NULL), &address);
}
