launcher_liblauncher_a_SOURCES += \
	launcher/hub/agents/agents.c launcher/hub/agents/agents.h \
	launcher/hub/agents/bootstrap.c launcher/hub/agents/bootstrap.h \
	launcher/hub/agents/inventory.c launcher/hub/agents/inventory.h \
	launcher/hub/agents/links.c launcher/hub/agents/links.h \
	launcher/hub/agents/starter.c launcher/hub/agents/starter.h \
	launcher/slurm/agents_step.c launcher/slurm/agents_step.h \
	launcher/slurm/command.c launcher/slurm/command.h \
	launcher/slurm/components.c launcher/slurm/components.h \
	launcher/slurm/config.c launcher/slurm/config.h \
	launcher/slurm/config_files.c \
	launcher/slurm/enclosing.c launcher/slurm/enclosing.h \
	launcher/slurm/gres.c launcher/slurm/gres.h \
	launcher/slurm/hub_socket.c launcher/slurm/hub_socket.h \
	launcher/slurm/job.c launcher/slurm/job.h \
	launcher/slurm/nodes.c launcher/slurm/nodes.h \
	launcher/slurm/query.c launcher/slurm/query.h \
	launcher/slurm/scontrol.c launcher/slurm/scontrol.h \
	launcher/slurm/site.c launcher/slurm/site.h \
	launcher/slurm/survey.c launcher/slurm/survey.h \
	launcher/slurm/variables.c launcher/slurm/variables.h \
	launcher/slurm/version.c launcher/slurm/version.h \
	launcher/slurm/scan.h
