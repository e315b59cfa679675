#include "pmix_server/step/topics.h"

#include <stdlib.h>

void topic_publish(struct server *server, const struct topic *topic, const void *body)
{
    struct buffer payload = {0};
    schema_encode(topic->schema, body, &payload);
    server_send(server, &(struct message){NODE_SHARE, .shared = {topic->name, bytes_of(&payload)}});
    buffer_free(&payload);
}

void topic_deliver(struct server *server, const struct topic *topic, struct bytes payload)
{
    void *body = xcalloc(1, topic->schema->size);
    if (schema_decode(topic->schema, payload, body)) {
        topic->take(server, body);
    } else {
        struct error error;
        fail(&error, "another node's message about %s is malformed", topic->name);
        server_fault(server, &error);
    }
    schema_free(topic->schema, body);
    free(body);
}
