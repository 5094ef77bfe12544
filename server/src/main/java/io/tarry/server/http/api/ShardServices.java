package io.tarry.server.http.api;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.Broker;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.relay.Relay;
import io.tarry.relay.status.RelayCounters;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.server.backup.BackupSessions;
import io.tarry.server.groups.GroupReader;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.ShardPrefixed;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.Clock;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The parts of an open shard that the HTTP routes use. {@code relay} is null if the relay is off. */
public record ShardServices(
        Broker broker,
        GroupServices groups,
        @Nullable Relay relay,
        RelayCounters relayCounters,
        BackupSessions backups,
        TrafficCounters traffic,
        Clock delayClock) {
    GroupReader groupReader(Predicate<String> showsTopic) {
        if (!broker.sharding().isController()) {
            throw Errors.NOT_LEADER_OR_FOLLOWER.exception(WriteRefusal.NOT_LEADER.message());
        }
        return new GroupReader(groups, broker.topics(), broker.sharding().offsets(), showsTopic);
    }
    /** Returns all topics except the schedule topic, whose records the API shows as pending records instead. */
    Stream<Topic> topics() {
        return broker.topics().all().stream().filter(ShardServices::isOrdinary);
    }

    Topic topic(String name) {
        Topic topic = broker.topics().named(name);
        if (topic == null || !isOrdinary(topic)) {
            throw new HttpError(HttpResponseStatus.NOT_FOUND, "There is no topic of that name.");
        }
        return topic;
    }

    int shard() {
        return broker.sharding().number();
    }

    /** Returns a handle or a session of this shard as callers see it. */
    String prefixed(Object value) {
        return new ShardPrefixed(shard(), value.toString()).toString();
    }

    /** Throws {@link IllegalArgumentException} unless the text is a handle of this shard. */
    TimerHandle parseHandle(String text) {
        return TimerHandle.parse(ShardPrefixed.parse(text).valueOn(shard()));
    }

    /** The largest record whose content is included in a response. */
    long maxJsonBytes() {
        return broker.env().heap().jsonBytes();
    }

    /** Adds up the end offsets of all partitions. */
    long offsetsSum() {
        return endOffsetsOf(topics());
    }

    /** Counts the timers that have ever been stored, each of which has an offset in the schedule topic. */
    long storedTimers() {
        return endOffsetsOf(Stream.ofNullable(broker.topics().scheduleTopicOf(shard())));
    }

    private static long endOffsetsOf(Stream<Topic> topics) {
        return topics.flatMap(topic -> topic.partitions().stream())
                .mapToLong(Partition::endOffset)
                .sum();
    }

    /** Returns a topic's name, or empty if the topic has just been deleted. */
    Optional<String> topicName(int number) {
        return Optional.ofNullable(broker.topics().find(number, 0))
                .map(partition -> partition.topic().name());
    }

    private static boolean isOrdinary(Topic topic) {
        return topic.number() != ScheduleTopic.NUMBER;
    }
}
