noinst_LIBRARIES += wire/transport/libtransport.a
wire_transport_libtransport_a_SOURCES = \
	wire/transport/address.c wire/transport/address.h \
	wire/transport/briefing.c wire/transport/briefing.h \
	wire/transport/channel.c wire/transport/channel.h \
	wire/transport/cipher.c wire/transport/cipher.h \
	wire/transport/dial.c wire/transport/dial.h \
	wire/transport/journal.c wire/transport/journal.h \
	wire/transport/link_watch.c wire/transport/link_watch.h \
	wire/transport/listener.c wire/transport/listener.h \
	wire/transport/rendezvous.c wire/transport/rendezvous.h \
	wire/transport/shared_data.c wire/transport/shared_data.h \
	wire/transport/tree.c wire/transport/tree.h

protocol_libraries = wire/transport/libtransport.a wire/proto/libproto.a
