ge_add_part(ge_core graph/*.c ops/*.c compile/*.c runtime/*.c formats/*.c)
target_include_directories(ge_core PRIVATE .)
target_compile_definitions(ge_core PRIVATE GE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ge_core PUBLIC PkgConfig::GMODULE PkgConfig::JSON_C PkgConfig::XXHASH
                                     nanopb::protobuf-nanopb-static Threads::Threads)
