package io.tarry.coordinator.group;

import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.OffsetsMarker;
import io.tarry.broker.txn.TransactionVerifier;
import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupRecords;
import io.tarry.coordinator.group.state.TopicsVersion;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.log.format.Entry;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Loads Kafka's group coordinator when this node becomes the leader. It then passes on the committed changes that are
 * not in the coordinator's own records: topics, group settings and transaction outcomes. Owned by the writer thread.
 */
final class CoordinatorFeed implements LeaderListener {
    private final CoordinatorThread coordinator;
    private final GroupRecords records;
    private final GroupSettings settings;
    private final Topics topics;
    private final TopicsVersion topicsVersion;
    private final TransactionVerifier verifier;
    private final WriteQueue writes;

    /**
     * The producers whose open transaction includes offset commits. Only their outcomes are passed to the coordinator.
     */
    private final Set<Long> producersWithOffsets = new HashSet<>();

    CoordinatorFeed(
            CoordinatorThread coordinator,
            GroupRecords records,
            GroupSettings settings,
            Topics topics,
            TopicsVersion topicsVersion,
            TransactionVerifier verifier,
            WriteQueue writes) {
        this.coordinator = coordinator;
        this.records = records;
        this.settings = settings;
        this.topics = topics;
        this.topicsVersion = topicsVersion;
        this.verifier = verifier;
        this.writes = writes;
    }

    /**
     * Captures the state for the coordinator to load. This runs between entries on the writer thread, so each change is
     * either in the captured state or passed on later by {@link #committed}.
     */
    @Override
    public void leadershipBegan() {
        GroupRecords.Snapshot snapshot = records.snapshot();
        Map<String, Map<String, String>> allSettings = Map.copyOf(settings.byGroup());
        List<TopicDefinition> allTopics =
                topics.all().stream().map(Topic::definition).toList();
        long version = topicsVersion.get();
        coordinator.update(embedded -> {
            embedded.startFrom(snapshot);
            allSettings.forEach(embedded::groupConfigured);
            embedded.load(allTopics, version);
        });
        producersWithOffsets.addAll(snapshot.serialByProducerId().keySet());
        producersWithOffsets.forEach(this::abortIfOrphaned);
    }

    /**
     * Aborts pending offsets whose transaction is unknown, because a repair removed the frame that began or ended it.
     * They would otherwise stay unstable for ever.
     */
    private void abortIfOrphaned(long producerId) {
        if (!verifier.hasOpenOffsetsOf(producerId)) {
            var unused = FunctionCommand.submit(writes, OffsetsMarker.ENTRY_BYTES, frame -> {
                new OffsetsMarker(producerId, /* commits= */ false).appendTo(frame);
                return producerId;
            });
        }
    }

    @Override
    public void committed(Entry entry) {
        switch (entry.kind()) {
            case TOPIC -> {
                TopicDefinition topic = TopicDefinition.read(entry.topic(), entry.body());
                long version = topicsVersion.get();
                coordinator.update(embedded -> embedded.topicDefined(topic, version));
            }
            case TOPIC_DELETED -> {
                int number = entry.topic();
                long version = topicsVersion.get();
                coordinator.update(embedded -> embedded.topicDeleted(number, version));
            }
            case GROUP_SETTINGS -> {
                String groupId = entry.body().getString();
                Map<String, String> changed = settings.byGroup().getOrDefault(groupId, Map.of());
                coordinator.update(embedded -> embedded.groupConfigured(groupId, changed));
            }
            case PENDING_OFFSETS -> producersWithOffsets.add(entry.body().getLong());
            case OFFSETS_MARKER -> {
                OffsetsMarker marker = OffsetsMarker.of(entry);
                if (producersWithOffsets.remove(marker.producerId())) {
                    coordinator.update(embedded -> embedded.transactionEnded(marker));
                }
            }
            default -> {}
        }
    }
}
