add_unit_test(filter)
add_unit_test(geometry SOURCES spec.c)
add_unit_test(render OCLGRIND SOURCES reference.c reference_compose.c reference_summary.c
              LABELS device)
add_unit_test(pictures SOURCES rig.c spec.c LABELS device)
add_unit_test(pipeline SOURCES rig.c spec.c LIBRARIES jpeg_fixtures LABELS device)
add_unit_test(operations SOURCES rig.c spec.c LABELS device)
add_unit_test(budget)
add_unit_test(sharing SOURCES rig.c spec.c LIBRARIES animation_clips jpeg_fixtures LABELS device)
add_unit_test(lost_device SOURCES rig.c spec.c LIBRARIES animation_clips engine_shim jpeg_fixtures
              LABELS device)
add_unit_test(text SOURCES rig.c spec.c LIBRARIES animation_clips LABELS device)
