noinst_LIBRARIES += pmix_server/transport/libtransport.a
pmix_server_transport_libtransport_a_SOURCES = \
	pmix_server/transport/address.c pmix_server/transport/address.h \
	pmix_server/transport/channel.c pmix_server/transport/channel.h \
	pmix_server/transport/cipher.c pmix_server/transport/cipher.h \
	pmix_server/transport/dial.c pmix_server/transport/dial.h \
	pmix_server/transport/link_watch.c pmix_server/transport/link_watch.h \
	pmix_server/transport/listener.c pmix_server/transport/listener.h \
	pmix_server/transport/rendezvous.c pmix_server/transport/rendezvous.h \
	pmix_server/transport/shared_data.c pmix_server/transport/shared_data.h \
	pmix_server/transport/tree.c pmix_server/transport/tree.h

protocol_libraries = pmix_server/transport/libtransport.a pmix_server/proto/libproto.a
