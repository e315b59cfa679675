noinst_LIBRARIES += placement/libplacement.a
placement_libplacement_a_SOURCES = placement/allocation.h placement/machine.h placement/plan.h placement/request.h
