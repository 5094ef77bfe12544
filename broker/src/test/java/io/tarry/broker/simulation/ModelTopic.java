package io.tarry.broker.simulation;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** The model of one topic, from its creation to its deletion. A later topic with the same name has a new instance. */
final class ModelTopic {
    record Shape(int partitions, Map<String, String> settings) {
        static final Shape ABSENT = new Shape(0, Map.of());

        static Shape of(Topic topic) {
            return topic == null
                    ? ABSENT
                    : new Shape(topic.partitionCount(), topic.definition().settings());
        }

        boolean cleans(String policy) {
            return settings.getOrDefault("cleanup.policy", "delete").contains(policy);
        }

        long number(String setting, long otherwise) {
            return settings.containsKey(setting) ? Long.parseLong(settings.get(setting)) : otherwise;
        }

        boolean flushes() {
            return settings.entrySet().containsAll(TestBroker.FLUSHED.entrySet());
        }
    }

    final String name;
    final Uuid id;
    private final List<Shape> history = new ArrayList<>();

    ModelTopic(String name, Uuid id) {
        this.name = name;
        this.id = id;
    }

    Shape shape() {
        return history.isEmpty() ? Shape.ABSENT : history.get(history.size() - 1);
    }

    void become(Shape shape) {
        history.add(shape);
    }

    int changes() {
        return history.size() - 1;
    }

    /** The shape after this many changes, and all later ones. */
    List<Shape> shapesFrom(int changes) {
        return history.subList(changes, history.size());
    }

    boolean hasAlwaysFlushed() {
        return history.stream().allMatch(Shape::flushes);
    }
}
