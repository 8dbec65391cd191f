// A temporary folder for tests that need files. It goes, with its contents, at the end of the test.
#pragma once

#include <filesystem>
#include <fstream>
#include <set>

#include "support.h"

class Scratch {
 public:
  Scratch() {
    g_autofree char *made = g_dir_make_tmp("geflow-XXXXXX", nullptr);
    folder_ = made;
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::filesystem::remove_all(folder_);
  }

  std::string path(const std::string &name) const {
    return folder_ / name;
  }

  // Makes a new file, since an old one may still be mapped. Returns its path.
  std::string write(const std::string &name, const std::string &bytes) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::filesystem::remove(path(name));
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::string read(const std::string &name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::set<std::string> names() const {
    std::set<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(folder_)) {
      names.insert(entry.path().filename());
    }
    return names;
  }

 private:
  std::filesystem::path folder_;
};

// The bytes of some numbers, as they lie in memory.
template <typename T>
std::string bytes_of(std::initializer_list<T> numbers) {
  return {reinterpret_cast<const char *>(numbers.begin()), numbers.size() * sizeof(T)};
}
