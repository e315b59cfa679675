launcher_liblauncher_a_SOURCES += \
	launcher/options/apply.h \
	launcher/options/apply_action.c \
	launcher/options/apply_field.c \
	launcher/options/apply_part.c \
	launcher/options/apply_slurm.c \
	launcher/options/apply_step.c \
	launcher/options/arguments.c launcher/options/arguments.h \
	launcher/options/choices.c launcher/options/choices.h \
	launcher/options/conf.c launcher/options/conf.h \
	launcher/options/conflicts.c launcher/options/conflicts.h \
	launcher/options/forms.c launcher/options/forms.h \
	launcher/options/help.c launcher/options/help.h \
	launcher/options/hosts.c launcher/options/hosts.h \
	launcher/options/lines.c launcher/options/lines.h \
	launcher/options/list_line.c launcher/options/list_line.h \
	launcher/options/lookup.c launcher/options/lookup.h \
	launcher/options/options.c launcher/options/options.h \
	launcher/options/parser.c launcher/options/parser.h \
	launcher/options/parts.c launcher/options/parts.h \
	launcher/options/salloc.c launcher/options/salloc.h \
	launcher/options/table.c launcher/options/table.h \
	launcher/options/values.c launcher/options/values.h \
	launcher/options/input_variables.c launcher/options/input_variables.h

completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = launcher/options/completions/pxrun
