package io.tarry.coordinator.group;

import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import java.util.List;
import java.util.function.Consumer;

/** Passes the committed topics, and every change to them, on to the coordinator. Owned by the writer thread. */
final class TopicWatcher implements StateMachine {
    private final Topics topics;
    private final Coordinator coordinator;

    /** Counts the changes. It is saved, because a group stores the version that it last matched its patterns against. */
    private long version;

    private boolean leading;

    TopicWatcher(Topics topics, Coordinator coordinator) {
        this.topics = topics;
        this.coordinator = coordinator;
    }

    @Override
    public String name() {
        return "group-topics";
    }

    @Override
    public void lead() {
        leading = true;
        List<TopicDefinition> existing =
                topics.all().stream().map(Topic::definition).toList();
        long existingVersion = version;
        coordinator.tell(embedded -> embedded.load(existing, existingVersion));
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case TOPIC -> {
                TopicDefinition topic = TopicDefinition.read(entry.topic(), entry.body());
                long newVersion = ++version;
                tell(embedded -> embedded.topicDefined(topic, newVersion));
            }
            case TOPIC_DELETED -> {
                int number = entry.topic();
                long newVersion = ++version;
                tell(embedded -> embedded.topicDeleted(number, newVersion));
            }
            default -> {}
        }
    }

    private void tell(Consumer<EmbeddedCoordinator> news) {
        if (leading) {
            coordinator.tell(news);
        }
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putLong(version);
    }

    @Override
    public void restore(Decoder snapshot) {
        version = snapshot.getLong();
    }
}
