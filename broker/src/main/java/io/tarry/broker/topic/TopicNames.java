package io.tarry.broker.topic;

import io.tarry.scheduler.Scheduler;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.internals.Topic;

/** Which names a topic may have. */
public final class TopicNames {
    private TopicNames() {}

    public static boolean isLegal(String name) {
        return Topic.isValid(name);
    }

    /** Whether the name is that of one of Tarry's or Kafka's own topics. */
    public static boolean isReserved(String name) {
        return name.equals(Scheduler.TOPIC_NAME)
                || name.equals(Topic.CLUSTER_METADATA_TOPIC_NAME)
                || Topic.isInternal(name);
    }

    public static void checkLegal(String name) {
        Topic.validate(name);
    }

    public static void check(String name) {
        checkLegal(name);
        if (isReserved(name)) {
            throw new InvalidRequestException("The name " + name + " is reserved for the broker. Choose another.");
        }
    }

    static String unified(String name) {
        return Topic.unifyCollisionChars(name);
    }
}
