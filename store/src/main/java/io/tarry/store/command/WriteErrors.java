package io.tarry.store.command;

import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownServerException;

/** Creates the Kafka exception that a client gets when its write is refused or times out. */
public final class WriteErrors {
    private WriteErrors() {}

    public static ApiException refused(WriteRefusal refusal) {
        return switch (refusal) {
            case TOO_LARGE -> new RecordBatchTooLargeException(refusal.message());
            case DISK_FULL, STALLED -> new KafkaStorageException(refusal.message());
            case FAILED -> new UnknownServerException(refusal.message());
            case STOPPED, NOT_LEADER -> new NotLeaderOrFollowerException(refusal.message());
        };
    }

    public static ApiException overdue() {
        return new TimeoutException(
                "The broker's disk, or a majority of its cluster, has not confirmed the write in time. It may still take effect.");
    }
}
