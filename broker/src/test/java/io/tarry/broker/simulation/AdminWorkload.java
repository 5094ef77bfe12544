package io.tarry.broker.simulation;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.broker.topic.TopicCreation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates, changes and deletes topics and deletes records, one request at a time for each name. */
final class AdminWorkload implements Part {
    private static final List<String> NAMES = List.of("a", "b", "c");
    private static final List<String> CLEANING_SETTINGS = List.of(
            "retention.ms",
            "retention.bytes",
            "segment.ms",
            "delete.retention.ms",
            "min.compaction.lag.ms",
            "max.compaction.lag.ms");

    private final Simulation simulation;
    private final Model model;
    private final Set<String> unanswered = new TreeSet<>();

    AdminWorkload(Simulation simulation) {
        this.simulation = simulation;
        this.model = simulation.model;
    }

    @Override
    public void offer(Actions actions) {
        actions.always(30, () -> withIdleName(name -> model.topic(name) == null, this::create));
        actions.sometimes(1, () -> withIdleTopic(this::delete));
        actions.sometimes(1, () -> withIdleTopic(this::grow));
        actions.sometimes(2, () -> withIdleTopic(this::alter));
        actions.sometimes(3, () -> model.anyPartition().ifPresent(this::deleteRecords));
    }

    @Override
    public void recovered() {
        unanswered.clear();
    }

    @Override
    public void caughtUp(long wallMs) {
        Violation.check(unanswered.isEmpty(), "Requests about the topics %s have no answer", unanswered);
    }

    private void create(String name) {
        var shape = new ModelTopic.Shape(simulation.random.nextInt(1, 3), settings());
        request(
                name,
                shape,
                admin().create(new TopicCreation(name, shape.partitions(), 1, Map.of(), shape.settings()), false));
    }

    private void delete(ModelTopic topic) {
        request(topic.name, ModelTopic.Shape.ABSENT, admin().delete(topic.name));
    }

    private void grow(ModelTopic topic) {
        var shape = new ModelTopic.Shape(
                topic.shape().partitions() + 1, topic.shape().settings());
        request(topic.name, shape, admin().grow(topic.name, shape.partitions(), null, false));
    }

    private void alter(ModelTopic topic) {
        var shape = new ModelTopic.Shape(topic.shape().partitions(), settings());
        if (!shape.equals(topic.shape())) {
            request(topic.name, shape, admin().alter(topic.name, before -> shape.settings(), false));
        }
    }

    private Map<String, String> settings() {
        var settings = new TreeMap<String, String>();
        if (simulation.oneIn(3)) {
            settings.putAll(TestBroker.FLUSHED);
        }
        if (simulation.oneIn(30)) {
            settings.put("compression.type", "lz4");
        }
        settings.put("cleanup.policy", simulation.oneOf(List.of("delete", "compact", "compact,delete")));
        for (String name : CLEANING_SETTINGS) {
            if (simulation.oneIn(2)) {
                settings.put(name, "" + 100 * simulation.anyMagnitudeUpTo(1_000));
            }
        }
        // Keep only one of the two, because Kafka refuses a maximum lag below the minimum lag.
        settings.remove(simulation.oneOf(List.of("min.compaction.lag.ms", "max.compaction.lag.ms")));
        settings.put("min.cleanable.dirty.ratio", simulation.oneOf(List.of("0", "0.5")));
        return settings;
    }

    private void request(String name, ModelTopic.Shape shape, CompletableFuture<?> answer) {
        simulation.note("ask for topic " + name + " to be " + shape);
        unanswered.add(name);
        model.allow(name, shape);
        simulation.onAnswer(answer, (result, error) -> {
            unanswered.remove(name);
            WriteOutcome outcome = WriteOutcome.of(error);
            if (outcome == WriteOutcome.DONE) {
                model.require(name, shape);
                simulation.tell(Part::flushed);
            } else if (outcome == WriteOutcome.REFUSED) {
                model.forbid(name);
            }
        });
    }

    private void deleteRecords(ModelPartition partition) {
        long offset = simulation.random.nextLong(partition.endOffset() + 1);
        simulation.note("delete the records of " + partition + " before " + offset);
        if (partition.topic.shape().cleans("delete") || model.mayChange(partition.topic.name)) {
            partition.allowStartAt(offset);
        }
        simulation.onAnswer(admin().partitions().deleteBefore(partition.live(), offset), (start, error) -> {
            if (WriteOutcome.of(error, UnknownTopicOrPartitionException.class, PolicyViolationException.class)
                    == WriteOutcome.DONE) {
                Violation.check(
                        start >= offset && partition.live().startOffset() >= start,
                        "%s kept records before %d",
                        partition,
                        offset);
                simulation.tell(Part::flushed);
            }
        });
    }

    private void withIdleTopic(Consumer<ModelTopic> action) {
        withIdleName(name -> model.topic(name) != null, name -> action.accept(model.topic(name)));
    }

    private void withIdleName(Predicate<String> suitable, Consumer<String> action) {
        String name = simulation.oneOf(NAMES);
        if (!unanswered.contains(name) && !model.mayChange(name) && suitable.test(name)) {
            action.accept(name);
        }
    }

    private TopicAdmin admin() {
        return simulation.broker.broker().topicAdmin();
    }
}
