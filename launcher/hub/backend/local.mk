launcher_liblauncher_a_SOURCES += \
	launcher/client/backend_request.c launcher/client/backend_request.h \
	launcher/hub/backend/agents.c \
	launcher/hub/backend/backend.h \
	launcher/hub/backend/choose.c \
	launcher/slurm/spank.c launcher/slurm/spank.h
pmix_server_proto_libproto_a_SOURCES += \
	pmix_server/proto/backend_request.c pmix_server/proto/backend_request.h
