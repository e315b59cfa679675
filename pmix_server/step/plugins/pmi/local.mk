pmix_server_pxrund_SOURCES += \
	pmix_server/step/plugins/pmi/kvs.c pmix_server/step/plugins/pmi/kvs.h \
	pmix_server/step/plugins/pmi/pmi.c \
	pmix_server/step/plugins/pmi/pmi1.c \
	pmix_server/step/plugins/pmi/pmi2.c \
	pmix_server/step/plugins/pmi/pmi_client.c pmix_server/step/plugins/pmi/pmi_client.h \
	pmix_server/step/plugins/pmi/pmi_connection.c pmix_server/step/plugins/pmi/pmi_connection.h \
	pmix_server/step/plugins/pmi/pmi_job.c pmix_server/step/plugins/pmi/pmi_job.h \
	pmix_server/step/plugins/pmi/pmi_names.c pmix_server/step/plugins/pmi/pmi_names.h \
	pmix_server/step/plugins/pmi/pmi_spawn.c pmix_server/step/plugins/pmi/pmi_spawn.h \
	pmix_server/step/plugins/pmi/syntax.c pmix_server/step/plugins/pmi/syntax.h
