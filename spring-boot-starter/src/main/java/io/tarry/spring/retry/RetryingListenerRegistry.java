package io.tarry.spring.retry;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.config.AbstractKafkaListenerEndpoint;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpoint;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.transaction.KafkaAwareTransactionManager;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Takes the place of Spring's registry of listeners, and makes each listener retry through Tarry. A listener's own consumers also read its retry
 * topics, so retries start, pause and stop with it, and need no further threads.
 */
public final class RetryingListenerRegistry extends KafkaListenerEndpointRegistry {
    private static final Logger LOG = LoggerFactory.getLogger(RetryingListenerRegistry.class);

    private final RetryRoutes routes;
    private final List<FailedRecordSender> senders = new CopyOnWriteArrayList<>();

    public RetryingListenerRegistry(RetryRoutes routes) {
        this.routes = routes;
    }

    /**
     * Creates the container twice for a listener that retries. The listener's group and error handler are known only once a container exists, and a
     * container's topics cannot be changed. So the first container is only inspected, and the second also reads the retry topics.
     */
    @Override
    protected MessageListenerContainer createListenerContainer(
            KafkaListenerEndpoint endpoint, KafkaListenerContainerFactory<?> factory) {
        MessageListenerContainer plain = super.createListenerContainer(endpoint, factory);
        if (!(plain instanceof AbstractMessageListenerContainer<?, ?> container
                && endpoint instanceof AbstractKafkaListenerEndpoint<?, ?> listener
                && factory instanceof AbstractKafkaListenerContainerFactory<?, ?, ?> containers)) {
            return leaveAlone(plain, endpoint, "its container is not one for a consumer group");
        }
        Map<String, Object> settings = consumerSettings(containers, container.getContainerProperties());
        String group = container.getGroupId();
        if (container.getCommonErrorHandler() != null) {
            return leaveAlone(plain, endpoint, "it has an error handler of its own, or @RetryableTopic");
        }
        if (group == null || endpoint.getTopics().isEmpty()) {
            return leaveAlone(plain, endpoint, "it does not name both a group and its topics");
        }
        List<String> topics = endpoint.getTopics().stream().distinct().toList();
        if (topics.stream().anyMatch(topic -> topic.endsWith(routes.properties().deadLetterSuffix()))) {
            return leaveAlone(plain, endpoint, "it reads dead letters");
        }
        List<RetryRoute> added = routes.add(group, topics);
        listener.setTopics(Stream.concat(topics.stream(), added.stream().map(RetryRoute::retryTopic))
                .toArray(String[]::new));
        var retrying = (AbstractMessageListenerContainer<?, ?>) super.createListenerContainer(endpoint, factory);
        install(retrying, added, settings);
        LOG.info(
                "The group {} retries its failed records of {} through {}.",
                group,
                topics,
                added.stream().map(RetryRoute::retryTopic).toList());
        return retrying;
    }

    private static MessageListenerContainer leaveAlone(
            MessageListenerContainer container, KafkaListenerEndpoint endpoint, String reason) {
        LOG.info("The listener {} does not retry through Tarry, because {}.", endpoint, reason);
        return container;
    }

    @SuppressWarnings("unchecked") // The processor takes records of any type.
    private void install(
            AbstractMessageListenerContainer<?, ?> container, List<RetryRoute> added, Map<String, Object> settings) {
        ContainerProperties properties = container.getContainerProperties();
        String transactionIdPrefix = transactionIdPrefix(properties.getKafkaAwareTransactionManager());
        var sender = new FailedRecordSender(
                routes.properties(), routes.inbox(), added, connectionOf(settings), transactionIdPrefix);
        senders.add(sender);
        if (transactionIdPrefix == null) {
            container.setCommonErrorHandler(errorHandler(sender));
        } else {
            properties.setBatchRecoverAfterRollback(false);
            ((AbstractMessageListenerContainer<Object, Object>) container)
                    .setAfterRollbackProcessor(new RetryAfterRollback(sender));
        }
        RetryStartOffsets.install(
                properties, added.stream().map(RetryRoute::retryTopic).collect(Collectors.toSet()));
        addInterceptor(properties, settings);
        if (isRunning()) {
            sender.createTopics();
        }
    }

    /** Each sender has producers of its own, which would fence those of any other with the same prefix. */
    private @Nullable String transactionIdPrefix(@Nullable KafkaAwareTransactionManager<?, ?> transactions) {
        return transactions == null
                ? null
                : transactions.getProducerFactory().getTransactionIdPrefix() + "retry-" + senders.size() + "-";
    }

    /** Returns the error handler for a container without transactions. If a retry cannot be sent, Spring keeps the record and gives it to the listener again. */
    private static DefaultErrorHandler errorHandler(FailedRecordSender sender) {
        var handler = new DefaultErrorHandler(
                (record, failure) -> {
                    try {
                        sender.send(record, failure);
                    } catch (RuntimeException e) {
                        FailedRecordSender.pauseAfterFailure();
                        throw e;
                    }
                },
                new FixedBackOff(0, 0));
        handler.setSeekAfterError(false);
        handler.setCommitRecovered(true);
        return handler;
    }

    private static Map<String, Object> consumerSettings(
            AbstractKafkaListenerContainerFactory<?, ?, ?> factory, ContainerProperties container) {
        var settings =
                new HashMap<>(requireNonNull(factory.getConsumerFactory()).getConfigurationProperties());
        Properties overrides = container.getKafkaConsumerProperties();
        overrides.stringPropertyNames().forEach(name -> settings.put(name, overrides.getProperty(name)));
        overrides.forEach((name, value) -> settings.put(name.toString(), value));
        return settings;
    }

    /** Keeps the address and the login of a consumer's settings, so that the starter's clients reach the same cluster as the same user. */
    private static Map<String, Object> connectionOf(Map<String, Object> consumerSettings) {
        var connection = new HashMap<>(consumerSettings);
        connection
                .keySet()
                .removeIf(name -> ConsumerConfig.configNames().contains(name)
                        && !AdminClientConfig.configNames().contains(name));
        connection.remove(ConsumerConfig.CLIENT_ID_CONFIG);
        return connection;
    }

    /** Adds the interceptor that restores the headers of retries. It comes first, so that the application's own interceptors see the restored headers too. */
    private static void addInterceptor(ContainerProperties container, Map<String, Object> settings) {
        String name = ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG;
        var interceptors = new ArrayList<>(List.of(RetryHeaderInterceptor.class.getName()));
        for (Object own : (List<?>) ConfigDef.parseType(name, settings.getOrDefault(name, ""), ConfigDef.Type.LIST)) {
            interceptors.add(own instanceof Class<?> type ? type.getName() : own.toString());
        }
        container.getKafkaConsumerProperties().setProperty(name, String.join(",", interceptors));
    }

    /** Creates the retry topics this late because they copy the number of partitions from the listeners' topics, which the application may have just created. */
    @Override
    public void start() {
        for (FailedRecordSender sender : senders) {
            if (!sender.createTopics()) {
                break; // If the broker is away, each further attempt would delay the start by another time-out.
            }
        }
        super.start();
    }

    @Override
    public void destroy() {
        super.destroy();
        senders.forEach(FailedRecordSender::close);
    }
}
