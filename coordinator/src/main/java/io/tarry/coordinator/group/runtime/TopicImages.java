package io.tarry.coordinator.group.runtime;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.TopicDefinition;
import java.util.AbstractMap;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metadata.PartitionRecord;
import org.apache.kafka.common.metadata.RemoveTopicRecord;
import org.apache.kafka.common.metadata.TopicRecord;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.MetadataProvenance;
import org.apache.kafka.image.TopicImage;
import org.apache.kafka.image.TopicsImage;
import org.apache.kafka.metadata.PartitionRegistration;
import org.jspecify.annotations.Nullable;

/**
 * Converts the topics to the form that Kafka's coordinator takes: a {@link MetadataImage} of all topics, and a
 * {@link MetadataDelta} that names the changed ones. Owned by the thread of {@link CoordinatorThread}.
 */
final class TopicImages {
    private final Map<Integer, Uuid> idByNumber = new HashMap<>();
    private MetadataImage current = MetadataImage.EMPTY;

    MetadataImage current() {
        return current;
    }

    /** Adds topics, or replaces them. */
    MetadataDelta define(Collection<TopicDefinition> topics, long version) {
        MetadataDelta change = changeFrom(current);
        TopicsImage all = current.topics();
        for (TopicDefinition topic : topics) {
            idByNumber.put(topic.number(), topic.id());
            change.replay(new TopicRecord().setTopicId(topic.id()).setName(topic.name()));
            all = all.including(new TopicImage(topic.name(), topic.id(), new Partitions(topic.partitionCount())));
        }
        current = imageOf(all, version);
        return change;
    }

    MetadataDelta delete(int number, long version) {
        TopicsImage all = current.topics();
        TopicImage topic = all.getTopic(requireNonNull(idByNumber.remove(number)));
        MetadataDelta change = changeFrom(current);
        change.replay(new RemoveTopicRecord().setTopicId(topic.id()));
        current = imageOf(
                new TopicsImage(
                        all.topicsById().removed(topic.id()), all.topicsByName().removed(topic.name())),
                version);
        return change;
    }

    /**
     * Returns a delta that repeats the deletion of each given topic that does not exist, so that the coordinator
     * deletes its offsets.
     */
    MetadataDelta forget(Map<Uuid, String> namesById) {
        TopicsImage gone = TopicsImage.EMPTY;
        for (Map.Entry<Uuid, String> topic : namesById.entrySet()) {
            if (current.topics().getTopic(topic.getKey()) == null) {
                gone = gone.including(new TopicImage(topic.getValue(), topic.getKey(), Map.of()));
            }
        }
        MetadataDelta change = changeFrom(imageOf(gone, current.offset()));
        gone.topicsById().keySet().forEach(id -> change.replay(new RemoveTopicRecord().setTopicId(id)));
        return change;
    }

    private static MetadataDelta changeFrom(MetadataImage image) {
        return new MetadataDelta.Builder().setImage(image).build();
    }

    private static MetadataImage imageOf(TopicsImage topics, long version) {
        MetadataImage empty = MetadataImage.EMPTY;
        return new MetadataImage(
                new MetadataProvenance(version, 0, 0, /* isOffsetBatchAligned= */ true),
                empty.features(),
                empty.cluster(),
                topics,
                empty.configs(),
                empty.clientQuotas(),
                empty.producerIds(),
                empty.acls(),
                empty.scram(),
                empty.delegationTokens());
    }

    /**
     * A topic's partition map that stores only the count. The coordinator only counts the partitions and asks for their
     * racks, and none are reported.
     */
    private static final class Partitions extends AbstractMap<Integer, PartitionRegistration> {
        private static final PartitionRegistration NO_REPLICAS = new PartitionRegistration(new PartitionRecord());

        private final int count;

        Partitions(int count) {
            this.count = count;
        }

        @Override
        public int size() {
            return count;
        }

        @Override
        public @Nullable PartitionRegistration get(Object key) {
            return key instanceof Integer index && index >= 0 && index < count ? NO_REPLICAS : null;
        }

        @Override
        public Set<Map.Entry<Integer, PartitionRegistration>> entrySet() {
            return IntStream.range(0, count)
                    .mapToObj(index -> Map.entry(index, NO_REPLICAS))
                    .collect(Collectors.toSet());
        }
    }
}
