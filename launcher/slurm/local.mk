launcher_liblauncher_a_SOURCES += \
	launcher/slurm/agents_step.c launcher/slurm/agents_step.h \
	launcher/slurm/broadcast.c launcher/slurm/broadcast.h \
	launcher/slurm/executables.c launcher/slurm/executables.h \
	launcher/slurm/components.c launcher/slurm/components.h \
	launcher/slurm/config.c launcher/slurm/config.h \
	launcher/slurm/config_files.c \
	launcher/slurm/enclosing.c launcher/slurm/enclosing.h \
	launcher/slurm/features.c launcher/slurm/features.h \
	launcher/slurm/gres.c launcher/slurm/gres.h \
	launcher/slurm/hand_over.c launcher/slurm/hand_over.h \
	launcher/slurm/hub_socket.c launcher/slurm/hub_socket.h \
	launcher/slurm/job_end.c launcher/slurm/job_end.h \
	launcher/slurm/job_shell.c launcher/slurm/job_shell.h \
	launcher/slurm/new_job.c launcher/slurm/new_job.h \
	launcher/slurm/job_nodes.c launcher/slurm/job_nodes.h \
	launcher/slurm/no_kill.c launcher/slurm/no_kill.h \
	launcher/slurm/plugin_options.c launcher/slurm/plugin_options.h \
	launcher/slurm/relay.c launcher/slurm/relay.h \
	launcher/slurm/roll_call.c launcher/slurm/roll_call.h \
	launcher/slurm/scan.h \
	launcher/slurm/scontrol.c launcher/slurm/scontrol.h \
	launcher/slurm/site.c launcher/slurm/site.h \
	launcher/slurm/spank.c launcher/slurm/spank.h \
	launcher/slurm/srun_words.c launcher/slurm/srun_words.h \
	launcher/slurm/step_layout.c launcher/slurm/step_layout.h \
	launcher/slurm/survey.c launcher/slurm/survey.h \
	launcher/slurm/task_step.c launcher/slurm/task_step.h \
	launcher/slurm/user_jobs.c launcher/slurm/user_jobs.h \
	launcher/slurm/variables.c launcher/slurm/variables.h \
	launcher/slurm/version.c launcher/slurm/version.h
