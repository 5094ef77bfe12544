package io.tarry.spring.retry;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.ContainerProperties.AssignmentCommitOption;

/**
 * Starts a retry partition that has no committed offset at its beginning. With {@code auto.offset.reset=latest}, the group would otherwise skip the
 * retries that arrived before the partition was first assigned.
 *
 * <p>Spring commits the first position of a new partition before it calls any rebalance listener. So this class turns that off and does it itself,
 * afterwards. It passes every event on to the application's own rebalance listener.
 */
final class RetryStartOffsets implements ConsumerAwareRebalanceListener {
    private static final Logger LOG = LoggerFactory.getLogger(RetryStartOffsets.class);

    private final Set<String> retryTopics;
    private final boolean commitsFirstPositions;
    private final ConsumerAwareRebalanceListener own;

    private RetryStartOffsets(
            Set<String> retryTopics, boolean commitsFirstPositions, ConsumerAwareRebalanceListener own) {
        this.retryTopics = retryTopics;
        this.commitsFirstPositions = commitsFirstPositions;
        this.own = own;
    }

    static void install(ContainerProperties container, Set<String> retryTopics) {
        container.setConsumerRebalanceListener(new RetryStartOffsets(
                retryTopics,
                container.getAssignmentCommitOption() != AssignmentCommitOption.NEVER,
                consumerAware(container.getConsumerRebalanceListener())));
        container.setAssignmentCommitOption(AssignmentCommitOption.NEVER);
    }

    @Override
    public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(Set.copyOf(partitions));
        var firstPositions = new HashMap<TopicPartition, OffsetAndMetadata>();
        List<TopicPartition> fresh = partitions.stream()
                .filter(partition -> committed.get(partition) == null)
                .toList();
        fresh.stream()
                .filter(partition -> retryTopics.contains(partition.topic()))
                .forEach(partition -> consumer.seekToBeginning(Set.of(partition)));
        if (commitsFirstPositions && !fresh.isEmpty()) {
            fresh.forEach(
                    partition -> firstPositions.put(partition, new OffsetAndMetadata(consumer.position(partition))));
            try {
                consumer.commitSync(firstPositions);
            } catch (RebalanceInProgressException e) {
                LOG.info("The group rebalanced before it had committed where it starts in {}.", fresh);
            }
        }
        own.onPartitionsAssigned(consumer, partitions);
    }

    @Override
    public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        own.onPartitionsRevokedBeforeCommit(consumer, partitions);
    }

    @Override
    public void onPartitionsRevokedAfterCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        own.onPartitionsRevokedAfterCommit(consumer, partitions);
    }

    @Override
    public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        own.onPartitionsLost(consumer, partitions);
    }

    private static ConsumerAwareRebalanceListener consumerAware(@Nullable ConsumerRebalanceListener listener) {
        if (listener instanceof ConsumerAwareRebalanceListener aware) {
            return aware;
        }
        if (listener == null) {
            return new ConsumerAwareRebalanceListener() {};
        }
        return new ConsumerAwareRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                listener.onPartitionsAssigned(partitions);
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                listener.onPartitionsRevoked(partitions);
            }

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                listener.onPartitionsLost(partitions);
            }
        };
    }
}
