noinst_LIBRARIES += wire/proto/libproto.a
wire_proto_libproto_a_SOURCES = \
	wire/proto/agent_messages.c wire/proto/agent_messages.h \
	wire/proto/backend_messages.c wire/proto/backend_messages.h \
	wire/proto/call_messages.c wire/proto/call_messages.h \
	wire/proto/client_messages.c wire/proto/client_messages.h \
	wire/proto/frame.c wire/proto/frame.h \
	wire/proto/inspect_messages.c wire/proto/inspect_messages.h \
	wire/proto/job_messages.c wire/proto/job_messages.h \
	wire/proto/launch.c wire/proto/launch.h \
	wire/proto/merged_messages.c wire/proto/merged_messages.h \
	wire/proto/message.c wire/proto/message.h \
	wire/proto/node_messages.c wire/proto/node_messages.h \
	wire/proto/pack.c wire/proto/pack.h \
	wire/proto/record_messages.c wire/proto/record_messages.h \
	wire/proto/schema.c wire/proto/schema.h \
	wire/proto/signal_delays.h \
	wire/proto/spans.c wire/proto/spans.h \
	wire/proto/step_info.c wire/proto/step_info.h \
	wire/proto/submission_messages.c wire/proto/submission_messages.h \
	wire/proto/taskmap.c wire/proto/taskmap.h \
	wire/proto/usage_messages.c wire/proto/usage_messages.h
