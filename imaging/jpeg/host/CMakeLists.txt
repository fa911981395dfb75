target_sources(imaging PRIVATE automaton.c decode.c grid.c lanes.c layers.c progressive.c strip.c)

# GCC would keep a lane's two pointers in one vector register, and pay for it at every step.
set_source_files_properties(lanes.c layers.c TARGET_DIRECTORY imaging
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
