/* follower.h: reads one of the cluster's compacted topics from its start and for ever, on a thread of its own.
 * It outlasts outages, and creates the cluster's topics when they are missing. */
#pragma once

#include "common/io/kafka_intake.h"

/* The functions are called on the follower's thread. */
typedef struct {
    const char *part;       /* TL_CONTROL_TOPIC or TL_STATUS_TOPIC. */
    gboolean transactional; /* One producer at a time writes it, always in transactions. */
    void (*take)(void *user, const char *key, TlText value);
    void (*forget)(void *user);  /* The topic is about to be read from its start. */
    void (*changed)(void *user); /* It has first been read to its end, or more has been taken since. */
    void *user;
} TlFollowerOptions;

typedef struct TlFollower TlFollower;

/* Does not wait for Kafka. config must outlive the result. */
TlFollower *tl_follower_start(const TlConfig *config, const TlFollowerOptions *options, GError **error);
void tl_follower_stop(TlFollower *follower);

/* Waits until all that was committed before the call has been taken. kafka is from tl_kafka_open. */
gboolean tl_follower_sync(TlFollower *follower, TlKafka *kafka, GError **error);
