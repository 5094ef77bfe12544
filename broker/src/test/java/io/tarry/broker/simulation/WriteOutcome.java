package io.tarry.broker.simulation;

import java.util.List;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;

/** What a response says about whether its write took effect. */
enum WriteOutcome {
    DONE,
    /** The write has had no effect, and never will. */
    REFUSED,
    /** The write may yet take effect. */
    UNKNOWN;

    /**
     * Classifies an error. Anything other than a time-out, a storage or leadership error, or one of
     * {@code alsoRefusals} is a violation.
     */
    static WriteOutcome of(Throwable error, Class<?>... alsoRefusals) {
        if (error == null) {
            return DONE;
        }
        if (error instanceof org.apache.kafka.common.errors.TimeoutException) {
            return UNKNOWN;
        }
        Violation.check(
                error instanceof KafkaStorageException
                        || error instanceof NotLeaderOrFollowerException
                        || List.of(alsoRefusals).contains(error.getClass()),
                "A request failed with %s",
                error);
        return REFUSED;
    }
}
