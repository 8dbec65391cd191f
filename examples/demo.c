/* A network that tells horizontal stripes from vertical ones: defined in the DSL, compiled once,
 * and run on two batch sizes. */
#include <ge/dsl.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 8, CLASSES = 2, NETWORK_ID = 1 };

static GeGraph *define_network(void) {
  DEF_GRAPH(stripes) {
    /* One filter answers to a change from row to row, the other from column to column. */
    CHAIN(NODE("filters", OP_CFG(Const, SHAPE(2, 1, 2, 2), VALUES(1, 1, -1, -1, 1, -1, 1, -1))));
    CHAIN(NODE("weights", OP_CFG(Const, SHAPE(2, CLASSES), VALUES(2, -2, -2, 2))));
    CHAIN(NODE("bias", OP_CFG(Const, SHAPE(CLASSES), VALUES(0.1, -0.1))));

    CHAIN(NODE("images", OP_CFG(Data, SHAPE(SYMBOL("batch"), 1, SIDE, SIDE)))
              ->NODE("conv", OP_CFG(Conv, INPUTS("filters")))
              ->NODE("edges", OP_CFG(Relu))
              ->NODE("pool", OP_CFG(GlobalAveragePool))
              ->NODE("features", OP_CFG(Flatten))
              ->NODE("product", OP_CFG(MatMul, INPUTS("weights")))
              ->NODE("scores", OP_CFG(Add, INPUTS("bias")))
              ->NODE("chances", OP_CFG(Softmax)));
  }
  return g_steal_pointer(&stripes);
}

static bool is_horizontal(int image) {
  return image % 2 == 0;
}

static GeTensor *draw_stripes(int batch, GError **error) {
  GeTensor *images = ge_tensor_new(&(GeType){GE_FLOAT32, 4, {batch, 1, SIDE, SIDE}}, error);
  if (!images) return NULL;
  float *pixel = ge_tensor_data(images);
  for (int image = 0; image < batch; image++) {
    for (int row = 0; row < SIDE; row++) {
      for (int column = 0; column < SIDE; column++) {
        *pixel++ = (float)((is_horizontal(image) ? row : column) % 2);
      }
    }
  }
  return images;
}

static bool classify(GeSession *session, int batch, GError **error) {
  g_autoptr(GeTensor) images = draw_stripes(batch, error);
  if (!images) return false;
  GeFeed feed = {"images", images};
  g_autoptr(GeTensor) chances = NULL;
  if (!ge_session_run_graph(session, NETWORK_ID, &feed, 1, &chances, 1, error)) return false;

  printf("A batch of %d:\n", batch);
  const float *chance = ge_tensor_data(chances);
  for (int image = 0; image < batch; image++, chance += CLASSES) {
    printf("  %s  horizontal %.3f, vertical %.3f\n", is_horizontal(image) ? "===" : "|||",
           chance[0], chance[1]);
  }
  return true;
}

static void print_graph(const char *title, const GeGraph *graph) {
  g_autofree char *text = ge_graph_to_text(graph);
  printf("%s:\n%s\n", title, text);
}

static bool demonstrate(GError **error) {
  g_autoptr(GeGraph) network = define_network();
  print_graph("As written", network);

  g_autoptr(GeEnv) env = ge_env_new_default();
  g_autoptr(GeSession) session = ge_session_new(env, NULL, error);
  if (!session || !ge_session_add_graph(session, NETWORK_ID, network, NULL, error) ||
      !ge_session_build_graph(session, NETWORK_ID, NULL, 0, error)) {
    return false;
  }
  print_graph("Compiled, for any batch size", ge_session_compiled_graph(session, NETWORK_ID));
  return classify(session, 1, error) && classify(session, 4, error);
}

int main(void) {
  g_autoptr(GError) error = NULL;
  if (demonstrate(&error)) return EXIT_SUCCESS;
  fprintf(stderr, "demo: %s\n", error->message);
  return EXIT_FAILURE;
}
