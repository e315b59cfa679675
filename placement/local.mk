noinst_LIBRARIES += placement/libplacement.a
placement_libplacement_a_SOURCES = \
	placement/allocation.c placement/allocation.h \
	placement/binding.c placement/binding.h \
	placement/machine.c placement/machine.h \
	placement/plan.h \
	placement/request.c placement/request.h \
	placement/set.c placement/set.h \
	placement/value.c placement/value.h
