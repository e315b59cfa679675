pmix_server_pxrund_SOURCES += \
	pmix_server/step/plugins/gpu.c \
	pmix_server/step/plugins/loopback.c pmix_server/step/plugins/loopback.h \
	pmix_server/step/plugins/memory_limit.c \
	pmix_server/step/plugins/mpi.c pmix_server/step/plugins/mpi.h \
	pmix_server/step/plugins/nic.c \
	pmix_server/step/plugins/oom.c \
	pmix_server/step/plugins/builtins.c \
	pmix_server/step/plugins/torch.c \
	pmix_server/step/plugins/usage.c \
	pmix_server/step/plugins/verbose.c \
	pmix_server/step/plugins/wrap.c \
	pmix_server/step/plugins/inspect/frames.c pmix_server/step/plugins/inspect/frames.h \
	pmix_server/step/plugins/inspect/inspection.c \
	pmix_server/step/plugins/inspect/stacks.c pmix_server/step/plugins/inspect/stacks.h \
	pmix_server/step/plugins/pals/apinfo.c pmix_server/step/plugins/pals/apinfo.h \
	pmix_server/step/plugins/pals/pals.c \
	pmix_server/step/plugins/pmi/pmi_client.c pmix_server/step/plugins/pmi/pmi_client.h \
	pmix_server/step/plugins/pmi/pmi_connection.c pmix_server/step/plugins/pmi/pmi_connection.h \
	pmix_server/step/plugins/pmi/pmi_job.c pmix_server/step/plugins/pmi/pmi_job.h \
	pmix_server/step/plugins/pmi/pmi_names.c pmix_server/step/plugins/pmi/pmi_names.h \
	pmix_server/step/plugins/pmi/pmi.c \
	pmix_server/step/plugins/pmi/pmi1.c \
	pmix_server/step/plugins/pmi/pmi2.c \
	pmix_server/step/plugins/pmi/kvs.c pmix_server/step/plugins/pmi/kvs.h \
	pmix_server/step/plugins/pmi/syntax.c pmix_server/step/plugins/pmi/syntax.h \
	pmix_server/step/plugins/pmix/accept_shim.c pmix_server/step/plugins/pmix/accept_shim.h \
	pmix_server/step/plugins/pmix/collectives.c \
	pmix_server/step/plugins/pmix/direct_modex.c pmix_server/step/plugins/pmix/direct_modex.h \
	pmix_server/step/plugins/pmix/handshake.c pmix_server/step/plugins/pmix/handshake.h \
	pmix_server/step/plugins/pmix/hardware.c pmix_server/step/plugins/pmix/hardware.h \
	pmix_server/step/plugins/pmix/libpmix.c pmix_server/step/plugins/pmix/libpmix.h \
	pmix_server/step/plugins/pmix/publish_upcalls.c \
	pmix_server/step/plugins/pmix/namespaces.c pmix_server/step/plugins/pmix/namespaces.h \
	pmix_server/step/plugins/pmix/pmix.c \
	pmix_server/step/plugins/pmix/proxy.c pmix_server/step/plugins/pmix/proxy.h \
	pmix_server/step/plugins/pmix/registration.c pmix_server/step/plugins/pmix/registration.h \
	pmix_server/step/plugins/pmix/client_relay.c pmix_server/step/plugins/pmix/client_relay.h \
	pmix_server/step/plugins/pmix/shared_store.c pmix_server/step/plugins/pmix/shared_store.h \
	pmix_server/step/plugins/pmix/spawn_upcall.c \
	pmix_server/step/plugins/pmix/upcalls.c pmix_server/step/plugins/pmix/upcalls.h
