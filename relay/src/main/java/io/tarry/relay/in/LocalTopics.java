package io.tarry.relay.in;

import io.tarry.broker.Broker;
import io.tarry.broker.config.RelayRoute;
import io.tarry.broker.topic.Placement;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.kafka.KafkaTopic;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Finds or creates the topics in Tarry that hold the inbox's records. Each has the name of the topic on Kafka that it is relayed to. The inbox's thread owns it. */
final class LocalTopics {

    /** Anyone who can write to the inbox can name new targets, and the relay keeps asking Kafka about each one that is missing. */
    static final int MAX_RELAYED_TOPICS = 1000;

    private final Broker broker;
    private final RelayConfig config;
    private final int inboxPartitions;

    /** The targets that have passed the check against the settings, which would be slow for each record. */
    private final Set<String> allowed = new HashSet<>();

    LocalTopics(Broker broker, RelayConfig config, int inboxPartitions) {
        this.broker = broker;
        this.config = config;
        this.inboxPartitions = inboxPartitions;
    }

    /** Returns the largest batch that a topic created here takes, so that the limit that counts is the target's. */
    int maxBatchBytes() {
        return Math.min(KafkaTopic.MAX_BATCH_BYTES, broker.writes().maxEntryBytes() / 2);
    }

    /** Returns the topic that holds dead letters until they are forwarded. It treats delay headers as plain ones, so that they are kept. */
    Topic deadLetters() throws InterruptedException {
        Topic topic = findOrCreate(config.deadLetterTopic(), 1, Map.of("delay.enable", "false"));
        if (topic.policy().delayEnabled()) {
            throw new KafkaException("Tarry's topic " + topic.name()
                    + " holds the relay's dead letters. Give it the setting delay.enable=false.");
        }
        return topic;
    }

    /** Throws an {@link ApiException} if records for this target cannot be stored. It is retriable if they may be later. */
    Topic forTarget(String target) throws InterruptedException {
        if (!allowed.contains(target)) {
            config.problemWithTarget(target).ifPresent(problem -> {
                throw new InvalidTopicException(problem);
            });
        }
        if (broker.topics().named(target) == null
                && broker.topics().all().stream()
                                .filter(topic -> topic.policy().relay() != null)
                                .count()
                        >= MAX_RELAYED_TOPICS) {
            throw new PolicyViolationException("Tarry relays " + MAX_RELAYED_TOPICS
                    + " topics, so the inbox takes no new target. Delete those that are not used.");
        }
        Topic topic = findOrCreate(target, inboxPartitions, Map.of());
        if (!topic.policy().delayEnabled()) {
            throw new InvalidTopicException("Tarry's topic " + target
                    + " has delay.enable=false, so the record would not wait. Set that to true.");
        }
        allowed.add(target);
        return topic;
    }

    private Topic findOrCreate(String name, int partitionCount, Map<String, String> moreSettings)
            throws InterruptedException {
        if (broker.topics().named(name) == null) {
            var settings = new HashMap<>(moreSettings);
            settings.put(RelayRoute.TOPIC, name);
            settings.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(maxBatchBytes()));
            // The broker's default may be compaction, which would refuse records without a key.
            settings.put(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
            create(new TopicCreation(name, partitionCount, TopicCreation.DEFAULT, Map.of(), settings));
        }
        Topic topic = broker.topics().named(name);
        if (topic == null) {
            throw new UnknownTopicOrPartitionException("Tarry's topic " + name + " has just been deleted.");
        }
        RelayRoute route = topic.policy().relay();
        if (route == null || !route.target().equals(name)) {
            throw new InvalidTopicException(
                    "Tarry has a topic %1$s that is not relayed to %1$s on Kafka. Give it the setting %2$s=%1$s."
                            .formatted(name, RelayRoute.TOPIC));
        }
        if (!topic.definition().placement().equals(Placement.FIRST_SHARD)) {
            throw new InvalidTopicException(
                    "Tarry's topic " + name
                            + " is not on shard 0, which reads the inbox. Delete it once it is empty, and the relay creates it there.");
        }
        return topic;
    }

    private void create(TopicCreation creation) throws InterruptedException {
        try {
            broker.topicAdmin().create(creation, /* validateOnly= */ false).get();
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof TopicExistsException)) {
                throw InboxWriter.isRecordsFault(e.getCause())
                        ? (ApiException) e.getCause()
                        : new KafkaException("Tarry cannot create its topic " + creation.name() + ".", e.getCause());
            }
        }
    }
}
