#include "product.h"

#include <math.h>

/* A stretch of a panel and a block of rows each take about a quarter of the second cache. */
enum { MAX_DEPTH = 1024, BLOCK_FLOATS = 1 << 16, MIN_BLOCK_ROWS = 48, MAX_BLOCK_ROWS = 384 };
enum { CACHE_LINE = 64 };

void product_sweep(const Routines *routines, Tile *tile, int64_t rows, int64_t width,
                   const Epilogue *epilogue) {
  int vectors = (int)width / routines->lanes;
  int tiles = (int)divide_up(rows, routines->tile_rows[vectors]);
  int shortest = (int)rows / tiles, taller = (int)rows % tiles;
  int64_t depth = tile->segments * tile->depth,
          columns = width - routines->lanes + tile->last_lanes;
  tile->ahead = (const char *)(tile->weights + depth * width);
  tile->ahead_step = MIN(divide_up(width * (int64_t)sizeof(float), 2 * tiles), CACHE_LINE);
  for (int i = 0; i < tiles; i++) {
    int height = shortest + (i < taller);
    routines->tile(tile, height, vectors);
    if (epilogue) epilogue_finish(epilogue, tile->out, tile->out_pitch, height, columns);
    tile->starts += height;
    tile->out += height * tile->out_pitch;
    if (tile->addend) tile->addend += height * tile->addend_pitch;
    tile->ahead += 2 * depth * tile->ahead_step;
  }
}

static void run_panel(const Product *product, const Block *block, int64_t panel) {
  const Panels *panels = &product->panels;
  int64_t column = panel_start(panels, panel), width = panel_start(panels, panel + 1) - column;
  int64_t columns = MIN(width, panels->columns - column), full = product->segment_depth;
  /* A stretch is several short segments, or a part of a long one. */
  int64_t cuts = MAX(divide_up(full, MAX_DEPTH), 1);
  int64_t stretches =
      cuts > 1 ? product->segments * cuts
               : CLAMP(divide_up(product->segments * full, MAX_DEPTH), 1, product->segments);
  for (int64_t i = 0; i < stretches; i++) {
    bool first = i == 0, last = i == stretches - 1;
    int64_t segment = cuts > 1 ? i / cuts : part_start(product->segments, stretches, i);
    int64_t end = cuts > 1 ? segment + 1 : part_start(product->segments, stretches, i + 1);
    int64_t from = part_start(full, cuts, i % cuts);
    const float *residual = block->residual ? block->residual + column : NULL;
    Tile tile = {
        .starts = block->starts + segment * block->rows,
        .starts_pitch = block->rows,
        .segments = end - segment,
        .skip = block->skip + from,
        .depth = part_start(full, cuts, i % cuts + 1) - from,
        .weights =
            block->weights + column * product->segments * full + (segment * full + from) * width,
        .bias = first && block->bias ? block->bias + column : NULL,
        .addend = first ? residual : block->out + column,
        .addend_pitch = first ? product->residual_pitch : product->out_pitch,
        .out = block->out + column,
        .out_pitch = product->out_pitch,
        .last_lanes = (int)(columns - width + panels->lanes),
        .low = last ? product->epilogue->low : -INFINITY,
        .high = last ? product->epilogue->high : INFINITY,
    };
    product_sweep(product->routines, &tile, block->rows, width,
                  last && product->epilogue->function ? product->epilogue : NULL);
  }
}

void product_run(const Product *product, const Block *block) {
  for (int64_t panel = block->first_panel; panel < block->end_panel; panel++) {
    run_panel(product, block, panel);
  }
}

void product_list_rows(const float **starts, const float *a, int64_t pitch, int64_t rows) {
  for (int64_t row = 0; row < rows; row++) starts[row] = a + row * pitch;
}

Split product_split(const Product *product, const GeWorkers *workers, int64_t batches, int64_t rows,
                    int64_t row_floats) {
  int64_t tallest = CLAMP(BLOCK_FLOATS / MAX(row_floats, 1), MIN_BLOCK_ROWS, MAX_BLOCK_ROWS);
  return product_split_rows(product, workers, batches, rows, row_floats, tallest);
}

Split product_split_rows(const Product *product, const GeWorkers *workers, int64_t batches,
                         int64_t rows, int64_t row_floats, int64_t tallest) {
  const Panels *panels = &product->panels;
  int64_t depth = product->segments * product->segment_depth;
  /* Under four rows, loading the weights takes longer than the arithmetic. */
  double cycles =
      (double)(batches * MAX(rows, 4)) * (double)panels->vectors * (double)(depth + 8) / 2;
  Split split = {rows, divide_up(rows, tallest), 1, .cycles = cycles};
  int64_t sharers = count_items(workers, ge_workers_count(workers), cycles);
  bool heavy_weights = (double)depth * (double)panels->columns > (double)rows * (double)row_floats;
  if (sharers > 1 && heavy_weights) split.panel_blocks = panels->count;
  /* Few blocks must divide evenly among the workers, as far as the rows can be cut. */
  int64_t others = batches * split.panel_blocks;
  while (others * split.row_blocks % sharers && others * split.row_blocks < 8 * sharers &&
         rows / (split.row_blocks + 1) >= 6) {
    split.row_blocks++;
  }
  split.count = others * split.row_blocks;
  return split;
}

int64_t split_block(const Split *split, const Product *product, int64_t index, Block *block,
                    int64_t *first_row) {
  int64_t row_block = index % split->row_blocks,
          panel_block = index / split->row_blocks % split->panel_blocks;
  *first_row = part_start(split->rows, split->row_blocks, row_block);
  block->rows = part_start(split->rows, split->row_blocks, row_block + 1) - *first_row;
  block->first_panel = part_start(product->panels.count, split->panel_blocks, panel_block);
  block->end_panel = part_start(product->panels.count, split->panel_blocks, panel_block + 1);
  return index / split->row_blocks / split->panel_blocks;
}

size_t split_scratch(const Split *split, const Product *product) {
  return sizeof(float *) * (size_t)(divide_up(split->rows, split->row_blocks) * product->segments);
}
