target_sources(imaging PRIVATE
  caption.c compose.c extend.c filter.c overlay.c pass.c render.c resample.c resize.c rotate.c
  stamp.c summary.c tasks.c tone.c window.c)

set(basics
  kernels/types.h kernels/tasks.cl kernels/ops/lanes.cl kernels/ops/planes.h kernels/ops/planes.cl
  kernels/ops/resample.h kernels/ops/resample.cl kernels/ops/resample_strip.cl
  kernels/ops/resample_linear.cl
  kernels/color.h kernels/ops/color.cl kernels/ops/compose.h kernels/ops/compose.cl)
embed_program(imaging img_basic_render_source ${basics})
embed_program(imaging img_render_source ${basics}
  kernels/ops/filters.h kernels/ops/median.cl kernels/ops/convolve.cl kernels/ops/sharpen.cl
  kernels/ops/extend.cl kernels/ops/overlay.cl
  kernels/ops/rotate.cl kernels/ops/summary.h kernels/ops/summary.cl)
