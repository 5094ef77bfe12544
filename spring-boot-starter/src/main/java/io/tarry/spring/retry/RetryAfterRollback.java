package io.tarry.spring.retry;

import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.ContainerProperties.EOSMode;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.SeekUtils;

/**
 * Retries for a transactional container. It runs after the listener's transaction has been aborted, so nothing that the failed attempt sent takes
 * effect. The retry and the record's offset are then committed in a transaction of their own.
 */
final class RetryAfterRollback implements AfterRollbackProcessor<Object, Object> {
    private static final Logger LOG = LoggerFactory.getLogger(RetryAfterRollback.class);
    private static final LogAccessor SEEK_LOG = new LogAccessor(RetryAfterRollback.class);

    private final FailedRecordSender sender;

    RetryAfterRollback(FailedRecordSender sender) {
        this.sender = sender;
    }

    /** If one record is to blame, it comes first, and the others have not been tried yet. Otherwise the records are a batch that failed as a whole. */
    @Override
    public void process(
            List<ConsumerRecord<Object, Object>> records,
            Consumer<Object, Object> consumer,
            MessageListenerContainer container,
            Exception failure,
            boolean blamesFirst,
            EOSMode mode) {
        int failed = blamesFirst ? 1 : records.size();
        int done = 0;
        try {
            sender.sendAndCommit(records.subList(0, failed), failure, consumer);
            done = failed;
        } catch (RuntimeException e) {
            LOG.error("A failed record could not be sent for a retry, so its listener gets it again.", e);
            FailedRecordSender.pauseAfterFailure();
        }
        SeekUtils.doSeeksToBegin(List.copyOf(records.subList(done, records.size())), consumer, SEEK_LOG);
    }
}
