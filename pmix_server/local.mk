pkglibexec_PROGRAMS = pmix_server/pxrund
pmix_server_pxrund_SOURCES = \
	pmix_server/cleanup.c pmix_server/cleanup.h \
	pmix_server/device_details.c pmix_server/device_details.h \
	pmix_server/family.c pmix_server/family.h \
	pmix_server/gpu_monitor.c pmix_server/gpu_monitor.h \
	pmix_server/gpus.c pmix_server/gpus.h \
	pmix_server/host.c pmix_server/host.h \
	pmix_server/agent/pxrund.c \
	pmix_server/proctree.c pmix_server/proctree.h
AM_CPPFLAGS += $(PMIX_CFLAGS)
# libev exports some of libevent's names. Unless libevent comes first, libpmix calls those and crashes.
pmix_server_pxrund_LDADD = $(protocol_libraries) placement/libplacement.a common/libcommon.a \
	$(PMIX_LIBS) $(EVENT_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)
pmix_server_pxrund_LDFLAGS = $(AM_LDFLAGS) -Wl,--no-as-needed -pthread
