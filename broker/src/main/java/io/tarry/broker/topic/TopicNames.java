package io.tarry.broker.topic;

import io.tarry.scheduler.accept.ScheduleTopic;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.internals.Topic;

/** Which names a topic may have. */
public final class TopicNames {
    private TopicNames() {}

    public static boolean isLegal(String name) {
        return Topic.isValid(name);
    }

    /** Whether the name belongs to an internal topic of Tarry or Kafka. */
    public static boolean isReserved(String name) {
        return ScheduleTopic.shardOf(name) >= 0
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

    /** Throws if the name is that of the schedule topic. */
    public static void checkWritable(String name) {
        if (ScheduleTopic.shardOf(name) >= 0) {
            throw new InvalidTopicException(
                    name + " can only be read. To delay a record, send it to its own topic with the header x-delay.");
        }
    }

    static String unified(String name) {
        return Topic.unifyCollisionChars(name);
    }
}
