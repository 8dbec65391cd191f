/* A fork-join pool. The caller waits only for threads that have joined the job, so a thread that is
 * asleep, descheduled or lost to fork() costs its help and nothing more. */
#include "runtime/workers.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CACHE_LINE = 64, SPIN_MICROSECONDS = 1000, SPINS_PER_YIELD = 256 };

/* The gate is one word: a job number, whether the job is open, and how many threads are in it. */
enum { GATE_INSIDE = 0xFFFF, GATE_OPEN = 1 << 16, GATE_JOB = 1 << 17 };

typedef struct Worker {
  alignas(CACHE_LINE) _Atomic int64_t next;
  int64_t end;
  GeWorkers *pool;
  pthread_t thread;
} Worker;

struct GeWorkers {
  alignas(CACHE_LINE) _Atomic uint64_t gate;
  GeWorkFunc work;
  const void *data;
  atomic_bool quitting;
  alignas(CACHE_LINE) atomic_flag busy;
  atomic_int sleepers;
  sem_t alarm;
  int started;
  pid_t process; /* the one that started the threads */
  alignas(CACHE_LINE) int count;
  Worker workers[];
};

static int usable_processors(void) {
  cpu_set_t mask;
  int count = sched_getaffinity(0, sizeof mask, &mask) ? 1 : CPU_COUNT(&mask);
  g_autofree char *limit = NULL; /* "quota period", or "max period" */
  if (g_file_get_contents("/sys/fs/cgroup/cpu.max", &limit, NULL, NULL)) {
    char *rest;
    int64_t quota = g_ascii_strtoll(limit, &rest, 10), period = g_ascii_strtoll(rest, NULL, 10);
    if (quota > 0 && period > 0) count = (int)MIN(count, MAX(quota / period, 1));
  }
  return count;
}

/* True now and then, after giving way to any thread that waits for this core. */
static bool spin(int *spins) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
  if (++*spins % SPINS_PER_YIELD) return false;
  sched_yield();
  return true;
}

static void take_items(GeWorkers *pool, int self) {
  for (int i = 0; i < pool->count; i++) {
    Worker *owner = &pool->workers[(self + i) % pool->count];
    while (atomic_load_explicit(&owner->next, memory_order_relaxed) < owner->end) {
      int64_t item = atomic_fetch_add_explicit(&owner->next, 1, memory_order_relaxed);
      if (item < owner->end) pool->work(pool->data, item, self);
    }
  }
}

static bool is_new_job(uint64_t gate, uint64_t last_job) {
  return (gate & GATE_OPEN) && gate / GATE_JOB != last_job;
}

static void *serve(void *argument) {
  Worker *worker = argument;
  GeWorkers *pool = worker->pool;
  uint64_t last_job = 0;
  int64_t idle_since = 0;
  for (int spins = 0; !pool->quitting;) {
    uint64_t gate = pool->gate;
    if (is_new_job(gate, last_job)) {
      if (!atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1)) continue;
      take_items(pool, (int)(worker - pool->workers));
      pool->gate--;
      last_job = gate / GATE_JOB;
      idle_since = spins = 0;
    } else if (spin(&spins)) {
      int64_t now = g_get_monotonic_time();
      if (!idle_since) idle_since = now;
      if (now - idle_since < SPIN_MICROSECONDS) continue;
      pool->sleepers++;
      if (!is_new_job(pool->gate, last_job)) sem_wait(&pool->alarm);
      idle_since = spins = 0;
    }
  }
  return NULL;
}

GeWorkers *workers_new(int count) {
  if (!count) count = MIN(usable_processors(), MAX_WORKERS);
  GeWorkers *pool = g_aligned_alloc0(1, sizeof *pool + sizeof(Worker) * (size_t)count, CACHE_LINE);
  pool->count = count;
  sem_init(&pool->alarm, 0, 0);
  return pool;
}

static void start_threads(GeWorkers *pool) {
  pool->process = getpid();
  for (; pool->started + 1 < pool->count; pool->started++) {
    Worker *worker = &pool->workers[pool->started + 1];
    worker->pool = pool;
    if (pthread_create(&worker->thread, NULL, serve, worker)) break;
  }
}

void workers_free(GeWorkers *pool) {
  if (!pool) return;
  pool->quitting = true;
  int threads = pool->process == getpid() ? pool->started : 0;
  for (int i = 1; i <= threads; i++) sem_post(&pool->alarm);
  for (int i = 1; i <= threads; i++) pthread_join(pool->workers[i].thread, NULL);
  sem_destroy(&pool->alarm);
  g_aligned_free(pool);
}

int ge_workers_count(const GeWorkers *workers) {
  return workers->count;
}

void ge_workers_run(GeWorkers *pool, int64_t count, GeWorkFunc work, const void *data) {
  if (count <= 1 || pool->count == 1 || atomic_flag_test_and_set(&pool->busy)) {
    for (int64_t item = 0; item < count; item++) work(data, item, 0);
    return;
  }
  if (!pool->process) start_threads(pool);
  for (int i = 0; i < pool->count; i++) {
    int64_t first = (count * i + pool->count - 1) / pool->count;
    atomic_store_explicit(&pool->workers[i].next, first, memory_order_relaxed);
    pool->workers[i].end = (count * (i + 1) + pool->count - 1) / pool->count;
  }
  pool->work = work;
  pool->data = data;
  pool->gate += GATE_JOB + GATE_OPEN;
  for (int asleep = pool->sleepers ? atomic_exchange(&pool->sleepers, 0) : 0; asleep; asleep--) {
    sem_post(&pool->alarm);
  }
  take_items(pool, 0);
  pool->gate -= GATE_OPEN;
  for (int spins = 0; pool->gate & GATE_INSIDE;) spin(&spins);
  atomic_flag_clear(&pool->busy);
}
