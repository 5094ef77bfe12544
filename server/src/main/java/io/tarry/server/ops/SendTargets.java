package io.tarry.server.ops;

import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.scheduler.accept.ScheduleTopic;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.resource.ResourceType;

/**
 * Finds the partition for each record of one request. Until {@link #createMissing} is called, a topic that a producer would create is only a
 * draft, so a request that is refused leaves nothing behind.
 */
final class SendTargets {
    private final Broker broker;
    private final Permissions permissions;
    private final Map<String, Topic> drafts = new LinkedHashMap<>();

    SendTargets(Broker broker, Permissions permissions) {
        this.broker = broker;
        this.permissions = permissions;
    }

    /** Throws if the caller may not send the record, or its topic cannot take it. */
    Partition partitionFor(JsonRecord record) {
        permissions.require(AclOperation.WRITE, ResourceType.TOPIC, record.topic());
        if (ScheduleTopic.shardOf(record.topic()) >= 0) {
            throw new IllegalArgumentException("Only the broker writes to that topic. Name the record's real one.");
        }
        Topic topic = broker.topics().named(record.topic());
        if (topic == null) {
            topic = draftFor(record);
        }
        Partition partition = topic.partition(record.partitionAmong(topic.partitionCount()));
        if (partition == null) {
            throw new IllegalArgumentException(
                    "Topic %s has partitions 0 to %d. Add partitions, or choose one of those."
                            .formatted(topic.name(), topic.partitionCount() - 1));
        }
        if (record.timed() && !topic.policy().delayEnabled()) {
            throw new IllegalArgumentException(
                    "The topic has delay.enable=false, so the record would not wait. Set that to true.");
        }
        return partition;
    }

    private Topic draftFor(JsonRecord record) {
        String name = record.topic();
        if (!broker.config().autoCreatesTopics()
                || record.partition().orElse(0) >= broker.config().defaultPartitions()) {
            throw new IllegalArgumentException("There is no topic " + name + ". Create it, with enough partitions.");
        }
        if (!permissions.allowCreating(name)) {
            throw permissions.refusal(AclOperation.CREATE, ResourceType.TOPIC, name);
        }
        try {
            return drafts.computeIfAbsent(
                    name,
                    missing -> broker.topics()
                            .draft(Futures.await(broker.topicAdmin()
                                    .create(TopicCreation.withDefaults(missing), /* validateOnly= */ true))));
        } catch (TopicExistsException createdByAnotherClient) {
            return broker.topics().partition(name, 0).topic();
        }
    }

    boolean hasDrafts() {
        return !drafts.isEmpty();
    }

    void createMissing() {
        drafts.keySet().forEach(name -> Futures.await(broker.topicAdmin().createOnDemand(name)));
        drafts.clear();
    }
}
