package io.tarry.spring.retry;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TopicExistsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;

/** Creates a listener's retry and dead-letter topics, with as many partitions as the topics that they serve. Thread-safe. */
final class RetryTopicCreator {
    /** A failed record gains headers, and may have been compressed, so it can be larger than its own topic allows. */
    static final int MAX_RECORD_BYTES = 8 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(RetryTopicCreator.class);
    private static final int TIMEOUT_MS = 10_000;

    private final Map<String, Object> settings;
    private final Collection<RetryRoute> routes;

    /** Guarded by this. */
    private boolean allExist;

    RetryTopicCreator(Map<String, Object> connection, Collection<RetryRoute> routes) {
        settings = new HashMap<>(connection);
        settings.put(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MS);
        settings.put(AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MS);
        this.routes = routes;
    }

    /** Returns whether all exist now. A failure is only logged, because the application may start before the broker, and the broker may create the topics on demand. */
    synchronized boolean createMissing() {
        if (allExist) {
            return true;
        }
        try (Admin admin = Admin.create(settings)) {
            admin.createTopics(missingTopics(admin)).values().values().forEach(RetryTopicCreator::awaitCreation);
            allExist = true;
        } catch (CompletionException | KafkaException e) {
            LOG.warn(
                    "The topics for retries and dead letters could not be created: {}. That is tried again when a record fails. You can also create them yourself: {}",
                    NestedExceptionUtils.getMostSpecificCause(e).toString(),
                    routes.stream()
                            .flatMap(route -> List.of(route.retryTopic(), route.deadLetterTopic()).stream())
                            .toList());
        }
        return allExist;
    }

    private List<NewTopic> missingTopics(Admin admin) {
        Set<String> present = await(admin.listTopics().names());
        var missing = new ArrayList<NewTopic>();
        for (RetryRoute route : routes) {
            Optional<Integer> partitions = Optional.of(route.topic())
                    .filter(present::contains)
                    .map(topic -> await(admin.describeTopics(Set.of(topic)).allTopicNames())
                            .get(topic))
                    .map(description -> description.partitions().size());
            for (String name : List.of(route.retryTopic(), route.deadLetterTopic())) {
                if (!present.contains(name)) {
                    missing.add(new NewTopic(name, partitions, Optional.empty())
                            .configs(Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(MAX_RECORD_BYTES))));
                }
            }
        }
        return missing;
    }

    /** Another instance of the application may have created the topic first. */
    private static void awaitCreation(KafkaFuture<Void> creation) {
        try {
            await(creation);
        } catch (CompletionException e) {
            if (!(e.getCause() instanceof TopicExistsException)) {
                throw e;
            }
        }
    }

    private static <T> T await(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }
}
