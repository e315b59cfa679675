# What comes before a step: the name srun, and getting or reaching a job.
launcher_liblauncher_a_SOURCES += \
	launcher/front/actions.c launcher/front/actions.h \
	launcher/front/all_jobs.c launcher/front/all_jobs.h \
	launcher/front/front.c launcher/front/front.h \
	launcher/front/login_node.c launcher/front/login_node.h \
	launcher/front/other_job.c launcher/front/other_job.h \
	launcher/front/own_programs.c launcher/front/own_programs.h \
	launcher/front/srun_name.c launcher/front/srun_name.h \
	launcher/slurm/hand_over.c launcher/slurm/hand_over.h \
	launcher/slurm/new_job.c launcher/slurm/new_job.h \
	launcher/slurm/relay.c launcher/slurm/relay.h \
	launcher/slurm/user_jobs.c launcher/slurm/user_jobs.h
