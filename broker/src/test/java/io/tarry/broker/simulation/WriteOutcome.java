package io.tarry.broker.simulation;

import java.util.List;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;

/** What an answer says about its write. */
enum WriteOutcome {
    DONE,
    /** It has had no effect, and never will. */
    REFUSED,
    /** It may yet take effect. */
    UNKNOWN;

    /** Any error but those of a troubled store, and the ones given, is a violation. */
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
