package io.tarry.relay.kafka;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.KafkaClient;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.internals.ProducerInterceptors;
import org.apache.kafka.clients.producer.internals.ProducerMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.internals.ClusterResourceListeners;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/** Opens the transactional producers that forward records. */
public final class RelayProducers {

    /** Kafka aborts a transaction that a dead relay has left open after this long, unless the next leader does so first. */
    private static final int TRANSACTION_TIMEOUT_MS = 30_000;

    /** Every partition that gets a record takes a buffer of this size, so a larger one would cost too much heap on a wide topic. */
    public static final int BATCH_BYTES = 64 * 1024;

    /** How soon the producer sees that a target has more partitions. */
    private static final long METADATA_MAX_AGE_MS = 10_000;

    /** Before Kafka 4, a transaction that follows another at once is told to retry, so this is part of every record's lateness there. */
    private static final long RETRY_BACKOFF_MS = 10;

    private static final long MAX_RETRY_BACKOFF_MS = 1000;

    private RelayProducers() {}

    /** Returns a producer whose transactions have not been initialised. It never makes a batch of several records above {@code maxBatchBytes}. */
    public static Producer<byte[], byte[]> open(
            KafkaCluster kafka, String transactionalId, int maxBatchBytes, CompressionType compression) {
        Map<String, Object> settings = kafka.clientSettings(transactionalId);
        settings.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId);
        settings.put(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, TRANSACTION_TIMEOUT_MS);
        settings.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 3 * KafkaCluster.TIMEOUT_MS / 2);
        settings.put(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, RETRY_BACKOFF_MS);
        settings.put(ProducerConfig.BATCH_SIZE_CONFIG, Math.min(BATCH_BYTES, maxBatchBytes));
        settings.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, KafkaTopic.MAX_BATCH_BYTES + BATCH_BYTES);
        settings.put(ProducerConfig.BUFFER_MEMORY_CONFIG, KafkaTopic.MAX_BATCH_BYTES + BATCH_BYTES);
        settings.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, compression.name);
        settings.put(ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
        settings.put(ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
        var config = new ProducerConfig(settings);
        var metadata = new NonCreatingMetadata();
        ClientUtils.maybeBootstrapMetadataSynchronously(
                config, config.getList(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG), metadata);
        return withMetadata(config, metadata);
    }

    /**
     * A producer's requests for metadata tell Kafka to create the topics that they name, and no setting turns that off. So a target that someone
     * deletes would come back with default settings. Only a constructor that is not public lets the relay change those requests.
     */
    @SuppressWarnings("unchecked") // The serialisers in the settings take byte arrays.
    private static Producer<byte[], byte[]> withMetadata(ProducerConfig config, ProducerMetadata metadata) {
        try {
            Constructor<?> constructor = KafkaProducer.class.getDeclaredConstructor(
                    ProducerConfig.class,
                    Serializer.class,
                    Serializer.class,
                    ProducerMetadata.class,
                    KafkaClient.class,
                    ProducerInterceptors.class,
                    ApiVersions.class,
                    Time.class);
            constructor.setAccessible(true);
            return (Producer<byte[], byte[]>)
                    constructor.newInstance(config, null, null, metadata, null, null, new ApiVersions(), Time.SYSTEM);
        } catch (InvocationTargetException e) {
            throw new KafkaException("The relay cannot create a producer.", e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of kafka-clients lacks the constructor that the relay needs.", e);
        }
    }

    private static final class NonCreatingMetadata extends ProducerMetadata {

        NonCreatingMetadata() {
            super(
                    RETRY_BACKOFF_MS,
                    MAX_RETRY_BACKOFF_MS,
                    METADATA_MAX_AGE_MS,
                    Duration.ofMinutes(5).toMillis(),
                    new LogContext(),
                    new ClusterResourceListeners());
        }

        @Override
        public synchronized MetadataRequest.Builder newMetadataRequestBuilder() {
            return withoutCreation(super.newMetadataRequestBuilder());
        }

        @Override
        public synchronized MetadataRequest.Builder newMetadataRequestBuilderForNewTopics() {
            return withoutCreation(super.newMetadataRequestBuilderForNewTopics());
        }

        private static MetadataRequest.Builder withoutCreation(MetadataRequest.Builder request) {
            return new MetadataRequest.Builder(request.topics(), /* allowAutoTopicCreation= */ false);
        }
    }
}
