#pragma once

// The public interface.

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/geodesic/tensor_field.h"
#include "geodesica/hierarchy/model.h"
#include "geodesica/io/array_file.h"
#include "geodesica/latent/external.h"
#include "geodesica/latent/import.h"
#include "geodesica/latent/space.h"
#include "geodesica/manifold/closed_form.h"
#include "geodesica/models/fit.h"
#include "geodesica/stats/density.h"
#include "geodesica/stats/distances.h"
#include "geodesica/stats/land.h"
#include "geodesica/stats/mean.h"
#include "geodesica/stats/sampling.h"
#include "geodesica/stats/score.h"
