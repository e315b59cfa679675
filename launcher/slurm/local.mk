launcher_liblauncher_a_SOURCES += \
	launcher/client/job.c launcher/client/job.h \
	launcher/hub/bootstrap.c launcher/hub/bootstrap.h \
	launcher/hub/inventory.c launcher/hub/inventory.h \
	launcher/hub/slurm.c launcher/hub/slurm.h \
	launcher/hub/startup.c launcher/hub/startup.h
