noinst_LIBRARIES += pmix_server/wire/libwire.a
pmix_server_wire_libwire_a_SOURCES = \
	pmix_server/wire/summary.c pmix_server/wire/summary.h
