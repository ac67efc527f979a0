#pragma once
#include <cstdlib>
#define KNOB(name, value)                                                               \
  ([] {                                                                                 \
    static const double v = std::getenv(name) ? std::atof(std::getenv(name)) : (value); \
    return v;                                                                           \
  }())
