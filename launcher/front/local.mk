launcher_liblauncher_a_SOURCES += \
	launcher/front/actions.c launcher/front/actions.h \
	launcher/front/all_jobs.c launcher/front/all_jobs.h \
	launcher/front/front.c launcher/front/front.h \
	launcher/front/job.c launcher/front/job.h \
	launcher/front/login_node.c launcher/front/login_node.h \
	launcher/front/other_job.c launcher/front/other_job.h \
	launcher/front/srun_name.c launcher/front/srun_name.h
