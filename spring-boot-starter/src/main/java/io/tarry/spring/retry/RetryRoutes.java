package io.tarry.spring.retry;

import io.tarry.client.RelayInbox;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/** The routes of all the application's listeners that retry through Tarry. Thread-safe. */
public final class RetryRoutes {
    private final RetryProperties properties;
    private final @Nullable RelayInbox inbox;
    private final Set<RetryRoute> routes = new CopyOnWriteArraySet<>();

    public RetryRoutes(RetryProperties properties, @Nullable RelayInbox inbox) {
        this.properties = properties;
        this.inbox = inbox;
    }

    /** Returns the topics in which retries of a topic's records can be pending. */
    public List<String> retryTopicsOf(String topic) {
        return routes.stream()
                .filter(route -> route.topic().equals(topic))
                .map(RetryRoute::retryTopic)
                .toList();
    }

    List<RetryRoute> add(String group, Collection<String> topics) {
        List<RetryRoute> added = topics.stream()
                .map(topic -> RetryRoute.of(group, topic, properties))
                .toList();
        routes.addAll(added);
        return added;
    }

    RetryProperties properties() {
        return properties;
    }

    @Nullable
    RelayInbox inbox() {
        return inbox;
    }
}
