package io.tarry.broker.simulation;

import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Tracks what the broker must and may contain. The model does not predict the broker's choices. Workloads register what
 * they have requested, and after every step the model accepts the broker's state only if those requests explain it.
 */
final class Model implements Part {
    private final Simulation simulation;
    private final SortedMap<String, ModelTopic> topics = new TreeMap<>();
    /** Topic changes that were requested, and have been neither observed nor refused. */
    private final Map<String, ModelTopic.Shape> allowed = new HashMap<>();

    private final List<ModelPartition> partitions = new ArrayList<>();
    private int leaderEpoch = -1;

    Model(Simulation simulation) {
        this.simulation = simulation;
    }

    /** Null if there is none. */
    ModelTopic topic(String name) {
        return topics.get(name);
    }

    List<String> topicNames() {
        return List.copyOf(topics.keySet());
    }

    List<ModelPartition> partitions() {
        return partitions;
    }

    Optional<ModelPartition> anyPartition() {
        return partitions.isEmpty() ? Optional.empty() : Optional.of(simulation.oneOf(partitions));
    }

    long lastDueMs() {
        return partitions.stream().mapToLong(ModelPartition::lastDueMs).max().orElse(0);
    }

    void allow(String name, ModelTopic.Shape shape) {
        allowed.put(name, shape);
    }

    void forbid(String name) {
        allowed.remove(name);
    }

    void require(String name, ModelTopic.Shape shape) {
        observeTopic(name);
        Violation.check(shapeOf(name).equals(shape), "Topic %s is not %s, although that was acknowledged", name, shape);
    }

    boolean mayChange(String name) {
        return allowed.containsKey(name);
    }

    /** Reads and checks every partition again. */
    void audit() {
        observeTopics();
        partitions.forEach(ModelPartition::audit);
    }

    @Override
    public void afterStep() {
        if (!allowed.isEmpty()) {
            observeTopics();
        }
        partitions.forEach(ModelPartition::observe);
    }

    @Override
    public void flushed() {
        partitions.forEach(ModelPartition::flushed);
    }

    @Override
    public void unflushedMayBeLost() {
        partitions.forEach(ModelPartition::unflushedMayBeLost);
    }

    @Override
    public void recovered() {
        int epoch = simulation.broker.broker().store().leaderEpoch();
        Violation.check(
                epoch > leaderEpoch, "The leader epoch %d follows %d: a flushed one was lost", epoch, leaderEpoch);
        leaderEpoch = epoch;
        observeTopics();
        allowed.clear();
        partitions.forEach(ModelPartition::recovered);
    }

    @Override
    public void caughtUp(long wallMs) {
        partitions.forEach(partition -> partition.caughtUp(wallMs));
    }

    private void observeTopics() {
        var names = new TreeSet<>(topics.keySet());
        liveTopics().all().forEach(topic -> names.add(topic.name()));
        names.removeAll(List.of(NamedTimers.TOPIC, ScheduledTimers.TOPIC, EditedTimers.TOPIC));
        names.removeIf(name -> name.startsWith(TransactionWorkload.TOPIC_PREFIX));
        names.forEach(this::observeTopic);
    }

    /**
     * Compares a topic with the model. A topic change is flushed before it is visible, so no change may ever be undone.
     */
    private void observeTopic(String name) {
        Topic live = liveTopics().named(name);
        ModelTopic.Shape seen = ModelTopic.Shape.of(live);
        ModelTopic known = topics.get(name);
        Violation.check(live == null || known == null || live.id().equals(known.id), "Topic %s has another id", name);
        if (seen.equals(shapeOf(name))) {
            return;
        }
        Violation.check(
                seen.equals(allowed.remove(name)),
                "Topic %s was %s and is %s: a change was lost or invented",
                name,
                shapeOf(name),
                seen);
        if (live == null) {
            topics.remove(name);
            partitions.removeIf(partition -> partition.topic == known);
            return;
        }
        ModelTopic topic = topics.computeIfAbsent(name, absent -> new ModelTopic(name, live.id()));
        for (int index = topic.shape().partitions(); index < seen.partitions(); index++) {
            partitions.add(new ModelPartition(simulation, topic, index));
        }
        topic.become(seen);
    }

    private ModelTopic.Shape shapeOf(String name) {
        return topics.containsKey(name) ? topics.get(name).shape() : ModelTopic.Shape.ABSENT;
    }

    private Topics liveTopics() {
        return simulation.broker.broker().topics();
    }
}
