noinst_LIBRARIES += placement/libplacement.a
placement_libplacement_a_SOURCES = \
	placement/allocation.c placement/allocation.h \
	placement/binding.c placement/binding.h \
	placement/count.c placement/count.h \
	placement/cpus.c \
	placement/distribute.c placement/distribute.h \
	placement/explain.c placement/explain.h \
	placement/gpus.c \
	placement/homes.c placement/homes.h \
	placement/layout.c \
	placement/machine.c placement/machine.h \
	placement/memo.c placement/memo.h \
	placement/nodes.c placement/nodes.h \
	placement/plan.c placement/plan.h \
	placement/pool.c placement/pool.h \
	placement/refusal.c placement/refusal.h \
	placement/request.c placement/request.h \
	placement/room.c placement/room.h \
	placement/round.c placement/round.h \
	placement/seating.h \
	placement/set.c placement/set.h \
	placement/terms.c placement/terms.h \
	placement/value.c placement/value.h \
	placement/words.c placement/words.h
