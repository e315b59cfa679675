launcher_liblauncher_a_SOURCES += \
	launcher/hub/backend/agents.c \
	launcher/hub/backend/backend.h \
	launcher/hub/backend/choose.c
