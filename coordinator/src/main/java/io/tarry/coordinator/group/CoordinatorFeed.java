package io.tarry.coordinator.group;

import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.Admission;
import io.tarry.broker.txn.OffsetsMarker;
import io.tarry.store.Decision;
import io.tarry.store.LeaderListener;
import io.tarry.store.WriteQueue;
import io.tarry.store.log.Entry;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Loads the group coordinator when this node begins to lead, and then tells it what it cannot see in its own records: changes of
 * topics, changes of groups' settings and the outcomes of transactions. Owned by the writer thread.
 */
final class CoordinatorFeed implements LeaderListener {
    private final Coordinator coordinator;
    private final GroupRecords records;
    private final GroupSettings settings;
    private final Topics topics;
    private final TopicsVersion topicsVersion;
    private final Admission admission;
    private final WriteQueue writes;

    /** The producers whose open transaction has committed offsets. The coordinator hears only of their outcomes. */
    private final Set<Long> producersWithOffsets = new HashSet<>();

    CoordinatorFeed(
            Coordinator coordinator,
            GroupRecords records,
            GroupSettings settings,
            Topics topics,
            TopicsVersion topicsVersion,
            Admission admission,
            WriteQueue writes) {
        this.coordinator = coordinator;
        this.records = records;
        this.settings = settings;
        this.topics = topics;
        this.topicsVersion = topicsVersion;
        this.admission = admission;
        this.writes = writes;
    }

    /** The coordinator loads everything as of this moment, so it learns of each change either from here or from a later entry. */
    @Override
    public void leadershipBegan() {
        GroupRecords.Image image = records.image();
        Map<String, Map<String, String>> allSettings = Map.copyOf(settings.byGroup());
        List<TopicDefinition> allTopics =
                topics.all().stream().map(Topic::definition).toList();
        long version = topicsVersion.get();
        coordinator.tell(embedded -> {
            embedded.startFrom(image);
            allSettings.forEach(embedded::groupConfigured);
            embedded.load(allTopics, version);
        });
        producersWithOffsets.addAll(image.serialByProducerId().keySet());
        producersWithOffsets.forEach(this::abortIfOrphaned);
    }

    /** A repair can drop the frame that began or ended a transaction. Its offsets would then stay unstable for ever. */
    private void abortIfOrphaned(long producerId) {
        if (!admission.decidesOffsetsOf(producerId)) {
            var unused = Decision.submit(writes, OffsetsMarker.ENTRY_BYTES, frame -> {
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
                coordinator.tell(embedded -> embedded.topicDefined(topic, version));
            }
            case TOPIC_DELETED -> {
                int number = entry.topic();
                long version = topicsVersion.get();
                coordinator.tell(embedded -> embedded.topicDeleted(number, version));
            }
            case GROUP_SETTINGS -> {
                String groupId = entry.body().getString();
                Map<String, String> changed = settings.byGroup().getOrDefault(groupId, Map.of());
                coordinator.tell(embedded -> embedded.groupConfigured(groupId, changed));
            }
            case PENDING_OFFSETS -> producersWithOffsets.add(entry.body().getLong());
            case OFFSETS_MARKER -> {
                OffsetsMarker marker = OffsetsMarker.of(entry);
                if (producersWithOffsets.remove(marker.producerId())) {
                    coordinator.tell(embedded -> embedded.transactionEnded(marker));
                }
            }
            default -> {}
        }
    }
}
