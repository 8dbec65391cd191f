/* Random numbers from Philox 4x32-10, drawn as TensorFlow draws float32 ones from the same seeds.
 */
#include <math.h>
#include <stdatomic.h>

#include "kernels.h"

/* A counter gives a block of numbers. A run takes many counters for each element, so that there are
 * spare ones to replace what a truncated distribution throws away. */
enum { BLOCK = 4, COUNTERS_PER_ELEMENT = 256, ROUNDS = 10, TRUNCATION = 2 };

typedef struct Sequence {
  uint64_t key, stream;
  bool normal, truncated;
  atomic_uint_least64_t next_counter;
} Sequence;

static void scramble(const Sequence *sequence, uint64_t counter, uint32_t *bits) {
  uint32_t key[] = {(uint32_t)sequence->key, sequence->key >> 32};
  uint32_t words[] = {(uint32_t)counter, counter >> 32, (uint32_t)sequence->stream,
                      sequence->stream >> 32};
  for (int round = 0; round < ROUNDS; round++, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    uint64_t low = UINT64_C(0xD2511F53) * words[0], high = UINT64_C(0xCD9E8D57) * words[2];
    words[0] = (high >> 32) ^ words[1] ^ key[0];
    words[1] = (uint32_t)high;
    words[2] = (low >> 32) ^ words[3] ^ key[1];
    words[3] = (uint32_t)low;
  }
  memcpy(bits, words, sizeof words);
}

/* A uniform number has no more digits than its type, or it could round up to 1. */
static void draw(const Sequence *sequence, uint64_t counter, GeDtype dtype, double *numbers) {
  int digits = sequence->normal ? 23 : dtype == GE_FLOAT16 ? 10 : dtype == GE_BFLOAT16 ? 7 : 23;
  uint32_t bits[BLOCK];
  scramble(sequence, counter, bits);
  for (int i = 0; i < BLOCK; i++) numbers[i] = ldexp(bits[i] % (1U << digits), -digits);
  for (int i = 0; sequence->normal && i < BLOCK; i += 2) { /* Box and Muller's transform */
    double radius = sqrt(-2 * log(MAX(numbers[i], 1e-7))), angle = 2 * G_PI * numbers[i + 1];
    numbers[i] = radius * sin(angle);
    numbers[i + 1] = radius * cos(angle);
  }
}

static bool run_random(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Sequence *sequence = (Sequence *)task->data; /* only its atomic counter changes */
  int64_t count = ge_view_count(task->outputs[0]);
  uint64_t first =
      atomic_fetch_add(&sequence->next_counter, (uint64_t)count * COUNTERS_PER_ELEMENT);
  Cursor output = cursor_start(task->outputs[0]);
  for (int64_t block = 0; block * BLOCK < count; block++) {
    uint64_t counter = first + block * (sequence->truncated ? COUNTERS_PER_ELEMENT : 1);
    for (int64_t left = MIN(BLOCK, count - block * BLOCK); left > 0; counter++) {
      double numbers[BLOCK];
      draw(sequence, counter, output.dtype, numbers);
      for (int i = 0; i < BLOCK && left > 0; i++) {
        if (sequence->truncated && fabs(numbers[i]) >= TRUNCATION) continue;
        cursor_write(&output, DOMAIN_REAL, (Number){.real = numbers[i]});
        left--;
      }
    }
  }
  return true;
}

const GeKernel reference_random = {.run = run_random};

void random_start_sequence(const GeNode *node, GeKernel *kernel) {
  const char *distribution = ge_node_attr(node, "distribution")->s;
  Sequence *sequence = g_new(Sequence, 1);
  sequence->key = ge_node_attr(node, "seed")->i;
  sequence->stream = ge_node_attr(node, "seed2")->i;
  sequence->normal = !g_str_equal(distribution, "uniform");
  sequence->truncated = g_str_equal(distribution, "truncated");
  atomic_init(&sequence->next_counter, 0);
  kernel->data = sequence;
  kernel->free_data = g_free;
}
