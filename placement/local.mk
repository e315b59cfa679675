noinst_LIBRARIES += placement/libplacement.a
placement_libplacement_a_SOURCES = \
	placement/model/allocation.c placement/model/allocation.h \
	placement/model/allocation_json.c placement/model/allocation_json.h \
	placement/model/bitmap.c placement/model/bitmap.h \
	placement/model/divide.h \
	placement/model/gpu_locality.c placement/model/gpu_locality.h \
	placement/model/gres_conf.c placement/model/gres_conf.h \
	placement/model/hwloc_devices.c placement/model/hwloc_devices.h \
	placement/model/json_values.c placement/model/json_values.h \
	placement/model/machine.c placement/model/machine.h \
	placement/model/machine_from_hwloc.c \
	placement/model/machine_json.c \
	placement/model/site_config.h \
	placement/model/slurm_gpus.c placement/model/slurm_gpus.h \
	placement/nodes/capacity.c placement/nodes/capacity.h \
	placement/nodes/distribute.c placement/nodes/distribute.h \
	placement/nodes/fit.c placement/nodes/fit.h \
	placement/nodes/node_select.c placement/nodes/node_select.h \
	placement/nodes/result_cache.c placement/nodes/result_cache.h \
	placement/nodes/task_count.c placement/nodes/task_count.h \
	placement/plan.c placement/plan.h \
	placement/report/explain.c placement/report/explain.h \
	placement/report/findings.c placement/report/findings.h \
	placement/report/fit_notes.c placement/report/fit_notes.h \
	placement/report/phrase.c placement/report/phrase.h \
	placement/report/refusal.c placement/report/refusal.h \
	placement/request/bind_option.c placement/request/bind_option.h \
	placement/request/request.c placement/request/request.h \
	placement/request/resolve.c placement/request/resolve.h \
	placement/request/setting_value.c placement/request/setting_value.h \
	placement/request/site_defaults.c placement/request/site_defaults.h \
	placement/request/srun_quirks.c placement/request/srun_quirks.h \
	placement/small_job.c placement/small_job.h \
	placement/tasks/cpu_assign.c placement/tasks/cpu_assign.h \
	placement/tasks/cpu_pool.c placement/tasks/cpu_pool.h \
	placement/tasks/nearest_cpus.c placement/tasks/nearest_cpus.h \
	placement/tasks/node_assignment.h \
	placement/tasks/node_layout.c placement/tasks/node_layout.h \
	placement/tasks/program_order.c placement/tasks/program_order.h \
	placement/tasks/slot_sets.c placement/tasks/slot_sets.h \
	placement/tasks/task_cpus.c \
	placement/tasks/task_gpus.c
