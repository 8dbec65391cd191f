// The pool of threads.
#include <ge/workers.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <thread>

extern "C" {
#include "runtime/workers.h"
}

namespace {

using Pool = std::shared_ptr<GeWorkers>;

Pool new_pool(int count) {
  return {workers_new(count), workers_free};
}

template <typename Work>
void share(const Pool &pool, int64_t count, const Work &work) {
  auto call = [](const void *data, int64_t item, int worker) {
    (*static_cast<const Work *>(data))(item, worker);
  };
  ge_workers_run(pool.get(), count, call, &work);
}

// The counts are not atomic, so that ThreadSanitizer checks the pool's ordering too.
bool does_each_item_once(const Pool &pool, int count) {
  std::vector<int> by_item(count), by_worker(ge_workers_count(pool.get()));
  share(pool, count, [&](int64_t item, int worker) {
    by_item.at(item)++;
    by_worker.at(worker)++;
  });
  for (int done : by_worker) count -= done;
  return count == 0 && by_item == std::vector<int>(by_item.size(), 1);
}

// Each item waits for all the others, so this returns only if every thread takes one.
int meet(const Pool &pool) {
  int count = ge_workers_count(pool.get());
  std::atomic<int> arrived = 0, workers = 0;
  share(pool, count, [&](int64_t, int worker) {
    workers |= 1 << worker;
    for (arrived++; arrived < count;) std::this_thread::yield();
  });
  return workers;
}

TEST(Workers, DoEachItemOnce) {
  for (int threads : {1, 2, 5}) {
    Pool pool = new_pool(threads);
    for (int count = 0; count < 200; count++) ASSERT_TRUE(does_each_item_once(pool, count));
  }
}

TEST(Workers, AllWakeAfterSleeping) {
  Pool pool = new_pool(3);
  for (int round = 0; round < 5; round++) {
    EXPECT_EQ(meet(pool), 0b111);
    g_usleep(5000);
  }
}

TEST(Workers, ServeSeveralCallersAndNestedJobs) {
  Pool pool = new_pool(2);
  auto call = [&] {
    for (int round = 0; round < 100; round++) {
      share(pool, 3, [&](int64_t, int) { EXPECT_TRUE(does_each_item_once(pool, 20)); });
    }
  };
  std::thread other(call);
  call();
  other.join();
}

TEST(Workers, ObeyTheAffinityMask) {
  std::thread([] {
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(ge_workers_count(new_pool(0).get()), 1);
  }).join();
}

TEST(Workers, CarryOnWithoutTheirThreadsAfterFork) {
  Pool pool = new_pool(3);
  ASSERT_EQ(meet(pool), 0b111);
  pid_t child = fork();
  if (child == 0) {
    bool done = does_each_item_once(pool, 100);
    pool.reset();
    _exit(!done);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
