#include <ge/plugin.h>

const GePlugin ge_plugin = {GE_PLUGIN_VERSION + 1000};
