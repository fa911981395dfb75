target_sources(imaging PRIVATE
  animation.c animation_cel.c animation_size.c attempt.c budget.c flight.c jobs.c pipeline.c
  record.c resolver.c shed.c slot.c warm_up.c)
