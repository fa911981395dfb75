target_sources(imaging PRIVATE
  animation.c animation_cel.c animation_size.c attempt.c budget.c flight.c measure.c pipeline.c record.c
  shed.c warm_up.c)
