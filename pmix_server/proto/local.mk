noinst_LIBRARIES += pmix_server/proto/libproto.a
pmix_server_proto_libproto_a_SOURCES = \
	pmix_server/proto/agent_messages.c pmix_server/proto/agent_messages.h \
	pmix_server/proto/backend_request.c pmix_server/proto/backend_request.h \
	pmix_server/proto/briefing.c pmix_server/proto/briefing.h \
	pmix_server/proto/call_messages.c pmix_server/proto/call_messages.h \
	pmix_server/proto/client_messages.c pmix_server/proto/client_messages.h \
	pmix_server/proto/frame.c pmix_server/proto/frame.h \
	pmix_server/proto/helper_messages.h \
	pmix_server/proto/inspect_messages.c pmix_server/proto/inspect_messages.h \
	pmix_server/proto/job.c pmix_server/proto/job.h \
	pmix_server/proto/launch.c pmix_server/proto/launch.h \
	pmix_server/proto/merged_messages.c pmix_server/proto/merged_messages.h \
	pmix_server/proto/message.c pmix_server/proto/message.h \
	pmix_server/proto/node_messages.c pmix_server/proto/node_messages.h \
	pmix_server/proto/pack.c pmix_server/proto/pack.h \
	pmix_server/proto/schema.c pmix_server/proto/schema.h \
	pmix_server/proto/spans.c pmix_server/proto/spans.h \
	pmix_server/proto/step_info.c pmix_server/proto/step_info.h \
	pmix_server/proto/submission.c pmix_server/proto/submission.h \
	pmix_server/proto/taskmap.c pmix_server/proto/taskmap.h
