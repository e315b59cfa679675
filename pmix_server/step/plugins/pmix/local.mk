pmix_server_pxrund_SOURCES += \
	pmix_server/step/plugins/pmix/accept_shim.c pmix_server/step/plugins/pmix/accept_shim.h \
	pmix_server/step/plugins/pmix/client_relay.c pmix_server/step/plugins/pmix/client_relay.h \
	pmix_server/step/plugins/pmix/collectives.c pmix_server/step/plugins/pmix/collectives.h \
	pmix_server/step/plugins/pmix/direct_modex.c pmix_server/step/plugins/pmix/direct_modex.h \
	pmix_server/step/plugins/pmix/events.c pmix_server/step/plugins/pmix/events.h \
	pmix_server/step/plugins/pmix/groups.c \
	pmix_server/step/plugins/pmix/handshake.c pmix_server/step/plugins/pmix/handshake.h \
	pmix_server/step/plugins/pmix/hardware.c pmix_server/step/plugins/pmix/hardware.h \
	pmix_server/step/plugins/pmix/job_control.c pmix_server/step/plugins/pmix/job_control.h \
	pmix_server/step/plugins/pmix/known_steps.c pmix_server/step/plugins/pmix/known_steps.h \
	pmix_server/step/plugins/pmix/libpmix.c pmix_server/step/plugins/pmix/libpmix.h \
	pmix_server/step/plugins/pmix/namespaces.c pmix_server/step/plugins/pmix/namespaces.h \
	pmix_server/step/plugins/pmix/packing.c pmix_server/step/plugins/pmix/packing.h \
	pmix_server/step/plugins/pmix/pmix.c \
	pmix_server/step/plugins/pmix/proc_table.c pmix_server/step/plugins/pmix/proc_table.h \
	pmix_server/step/plugins/pmix/process_sets.c pmix_server/step/plugins/pmix/process_sets.h \
	pmix_server/step/plugins/pmix/proxy.c pmix_server/step/plugins/pmix/proxy.h \
	pmix_server/step/plugins/pmix/publish_upcalls.c \
	pmix_server/step/plugins/pmix/query_upcall.c \
	pmix_server/step/plugins/pmix/registration.c pmix_server/step/plugins/pmix/registration.h \
	pmix_server/step/plugins/pmix/shared_store.c pmix_server/step/plugins/pmix/shared_store.h \
	pmix_server/step/plugins/pmix/spawn_upcall.c \
	pmix_server/step/plugins/pmix/upcalls.c pmix_server/step/plugins/pmix/upcalls.h
