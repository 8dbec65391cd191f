#include <ge/tensor.h>
#include <math.h>
#include <string.h>

#define DTYPE_ROW(dtype, name, type, class) {name, sizeof(type), class},
static const struct {
  const char *name;
  size_t size;
  GeDtypeClass class;
} dtypes[] = {GE_DTYPES(DTYPE_ROW)};

const char *ge_dtype_name(GeDtype dtype) {
  return (unsigned)dtype < GE_DTYPE_COUNT ? dtypes[dtype].name : "?";
}

bool ge_dtype_from_name(const char *name, GeDtype *dtype) {
  for (int i = 0; i < GE_DTYPE_COUNT; i++) {
    if (strcmp(name, dtypes[i].name) != 0) continue;
    *dtype = (GeDtype)i;
    return true;
  }
  return false;
}

size_t ge_dtype_size(GeDtype dtype) {
  return dtypes[dtype].size;
}

GeDtypeClass ge_dtype_class(GeDtype dtype) {
  return dtypes[dtype].class;
}

/* The two 16-bit reals differ only in how many of their bits are fraction. */
static int fraction_bits(GeDtype dtype) {
  return dtype == GE_FLOAT16 ? 10 : 7;
}

static double decode_half(uint16_t bits, int fraction) {
  int top = (1 << (15 - fraction)) - 1, exponent = (bits >> fraction) & top;
  int digits = bits & ((1 << fraction) - 1);
  double size = exponent == top ? (digits ? NAN : INFINITY)
                                : ldexp(exponent ? digits + (1 << fraction) : digits,
                                        MAX(exponent, 1) - top / 2 - fraction);
  return bits & 0x8000 ? -size : size;
}

static uint16_t encode_half(double number, int fraction) {
  int top = (1 << (15 - fraction)) - 1, infinity = top << fraction;
  int bits = isnan(number) ? infinity | 1 << (fraction - 1) : infinity;
  if (isfinite(number)) {
    int exponent = number == 0 ? 1 : MAX(ilogb(number) + top / 2, 1);
    /* Rounding up carries into the exponent by itself. */
    int digits = (int)nearbyint(ldexp(fabs(number), fraction + top / 2 - exponent));
    bits = MIN(((exponent - 1) << fraction) + digits, infinity);
  }
  return (uint16_t)(signbit(number) ? bits | 0x8000 : bits);
}

static int64_t truncate_real(double number) {
  if (isnan(number)) return 0;
  return number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
}

#define LOAD_CASE(dtype, name, type, class)  \
  case dtype: {                              \
    type stored;                             \
    memcpy(&stored, element, sizeof stored); \
    return (RESULT)stored;                   \
  }

double ge_load_real(GeDtype dtype, const void *element) {
  if (dtype == GE_FLOAT16 || dtype == GE_BFLOAT16) {
    return decode_half((uint16_t)ge_load_int(GE_UINT16, element), fraction_bits(dtype));
  }
  if (dtype == GE_BOOL) return (double)ge_load_int(dtype, element);
  typedef double RESULT;
  switch (dtype) {
    GE_DTYPES(LOAD_CASE)
    default:
      return 0;
  }
}

int64_t ge_load_int(GeDtype dtype, const void *element) {
  if (ge_dtype_class(dtype) == GE_REAL) return truncate_real(ge_load_real(dtype, element));
  if (dtype == GE_BOOL) return *(const uint8_t *)element != 0;
  typedef int64_t RESULT;
  switch (dtype) {
    GE_DTYPES(LOAD_CASE)
    default:
      return 0;
  }
}

#define STORE_CASE(dtype, name, type, class) \
  case dtype: {                              \
    type stored = (type)number;              \
    memcpy(element, &stored, sizeof stored); \
    break;                                   \
  }

void ge_store_real(GeDtype dtype, void *element, double number) {
  if (dtype == GE_FLOAT32) {
    memcpy(element, &(float){(float)number}, sizeof(float));
  } else if (dtype == GE_FLOAT64) {
    memcpy(element, &number, sizeof number);
  } else if (ge_dtype_class(dtype) == GE_REAL) {
    ge_store_int(GE_UINT16, element, encode_half(number, fraction_bits(dtype)));
  } else if (dtype == GE_UINT64 && number >= 0x1p63) {
    ge_store_int(dtype, element, number >= 0x1p64 ? -1 : (int64_t)(uint64_t)number);
  } else {
    ge_store_int(dtype, element, dtype == GE_BOOL ? number != 0 : truncate_real(number));
  }
}

void ge_store_int(GeDtype dtype, void *element, int64_t number) {
  if (dtype == GE_FLOAT16 || dtype == GE_BFLOAT16) {
    ge_store_real(dtype, element, (double)number);
    return;
  }
  if (dtype == GE_BOOL) number = number != 0;
  switch (dtype) {
    GE_DTYPES(STORE_CASE)
    default:
      break;
  }
}
