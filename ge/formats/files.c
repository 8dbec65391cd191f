#include "formats/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

GeSlice ge_slice_of(GBytes *bytes) {
  GeSlice slice;
  slice.data = g_bytes_get_data(bytes, &slice.size);
  return slice;
}

bool ge_slice_starts_with(GeSlice slice, const char *prefix) {
  size_t length = strlen(prefix);
  return slice.size >= length && memcmp(slice.data, prefix, length) == 0;
}

void ge_note(GError **first, GeErrorCode code, const char *format, ...) {
  if (*first) return;
  va_list arguments;
  va_start(arguments, format);
  *first = g_error_new_valist(GE_ERROR, code, format, arguments);
  va_end(arguments);
}

void ge_file_blame(const char *path, GError *cause, GError **error) {
  g_autofree char *name = g_filename_display_name(path);
  g_propagate_prefixed_error(error, cause, "%s: ", name);
}

static bool fail_with_errno(const char *action, GError **error) {
  return ge_fail(error, GE_ERROR_FILE, "cannot %s the file: %s", action, g_strerror(errno));
}

static bool check_regular(const GStatBuf *status, GError **error) {
  if (S_ISREG(status->st_mode)) return true;
  return ge_fail(error, GE_ERROR_FILE, "this is %s, not a file",
                 S_ISDIR(status->st_mode) ? "a folder" : "a pipe or device");
}

GBytes *ge_file_map(const char *path, GError **error) {
  GStatBuf status;
  if (g_stat(path, &status) != 0) {
    fail_with_errno("read", error);
    return NULL;
  }
  if (!check_regular(&status, error)) return NULL;
  g_autoptr(GError) cause = NULL;
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
  if (!file) ge_fail(error, GE_ERROR_FILE, "%s", cause->message);
  return file ? g_mapped_file_get_bytes(file) : NULL;
}

/* Symbolic links are followed: a model cache's folders hold nothing else. */
char *ge_file_beside(const char *path, const char *relative, GError **error) {
  g_auto(GStrv) steps = g_strsplit(relative, "/", -1);
  if (g_path_is_absolute(relative) || g_strv_contains((const char *const *)steps, "..")) {
    ge_fail(error, GE_ERROR_FORMAT, "the path must stay inside the model's folder");
    return NULL;
  }
  g_autofree char *folder = g_path_get_dirname(path);
  return g_build_filename(folder, relative, NULL);
}

static bool starts_as_text(GeSlice contents) {
  for (size_t i = 0; i < MIN(contents.size, 256); i++) {
    if (g_ascii_iscntrl(contents.data[i]) && !g_ascii_isspace(contents.data[i])) return false;
  }
  return contents.size > 0;
}

const char *ge_file_lookalike(GeSlice contents) {
  static const struct {
    const char *start, *kind;
  } kinds[] = {
      {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the real file"},
      {"PK\3\4", "a zip archive, such as a PyTorch checkpoint or an npz file"},
      {"\x80\2", "a Python pickle, such as a PyTorch checkpoint"},
      {"\x1f\x8b", "a gzip archive"},
      {"\x89HDF", "an HDF5 file"},
      {"\x93NUMPY", "an npy file"},
      {"GGUF", "a GGUF file"},
      {"\xff\xfe", "UTF-16 text"},
      {"\xfe\xff", "UTF-16 text"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    if (ge_slice_starts_with(contents, kinds[i].start)) return kinds[i].kind;
  }
  if (!starts_as_text(contents)) return NULL;
  size_t first = 0;
  while (first + 1 < contents.size && g_ascii_isspace(contents.data[first])) first++;
  return contents.data[first] == '<' ? "an HTML page, perhaps from a failed download" : "text";
}

void ge_file_refuse(GeSlice contents, const char *expected, GError **error) {
  const char *lookalike = ge_file_lookalike(contents);
  if (contents.size == 0) {
    ge_fail(error, GE_ERROR_FORMAT, "the file is empty");
  } else if (lookalike) {
    ge_fail(error, GE_ERROR_FORMAT, "not %s: it looks like %s", expected, lookalike);
  } else {
    ge_fail(error, GE_ERROR_FORMAT, "not %s", expected);
  }
}

static bool write_all(int descriptor, GeSlice part) {
  for (size_t done = 0; done < part.size;) {
    ssize_t written = write(descriptor, part.data + done, part.size - done);
    if (written < 0 && errno != EINTR) return false;
    done += MAX(written, 0);
  }
  return true;
}

/* So that files appear after a power cut in the order that they were saved. */
static void sync_folder_of(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

/* g_file_set_contents would need the parts joined, which doubles a model in memory. */
bool ge_file_replace(const char *path, const GeSlice *parts, size_t count, GError **error) {
  GStatBuf old = {.st_mode = S_IFREG | 0666};
  if (g_stat(path, &old) == 0 && !check_regular(&old, error)) return false;
  g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
  int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)(old.st_mode & 0777));
  if (descriptor < 0) return fail_with_errno("write", error);

  size_t done = 0;
  while (done < count && write_all(descriptor, parts[done])) done++;
  bool saved = done == count && fsync(descriptor) == 0 && rename(draft, path) == 0;
  if (saved) {
    sync_folder_of(path);
  } else {
    fail_with_errno("write", error);
    unlink(draft);
  }
  close(descriptor);
  return saved;
}

bool ge_type_append(GeType *type, int64_t size) {
  if (size < 0 || size > GE_SIZE_MAX || type->rank == GE_MAX_RANK) return false;
  type->dims[type->rank++] = size;
  return true;
}

uint64_t ge_type_bytes(const GeType *type) {
  guint64 bytes;
  bool fits = g_uint64_checked_mul(&bytes, ge_type_count(type), ge_dtype_size(type->dtype));
  return fits ? bytes : UINT64_MAX;
}

GeTensor *ge_tensor_in_file(const GeType *type, GBytes *file, const uint8_t *data, GError **error) {
  if (ge_type_count(type) == 0) return ge_tensor_new(type, error);
  return ge_tensor_wrap(type, (void *)data, (GDestroyNotify)g_bytes_unref, g_bytes_ref(file),
                        error);
}
