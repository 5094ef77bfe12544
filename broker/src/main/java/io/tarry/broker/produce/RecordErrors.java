package io.tarry.broker.produce;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Collects what is wrong with the records of one batch. */
final class RecordErrors {
    /** The most record errors reported for one batch. Clients show a general message for the remaining records. */
    private static final int MAX_REPORTED = 256;

    private @Nullable List<RecordsRefusedException.RecordError> recordErrors;
    private Errors error = Errors.INVALID_RECORD;

    void invalidRecord(int index, String message) {
        if (recordErrors == null) {
            recordErrors = new ArrayList<>();
        }
        recordErrors.add(new RecordsRefusedException.RecordError(index, message));
        if (recordErrors.size() == MAX_REPORTED) {
            throwIfAny();
        }
    }

    void invalidTimestamp(int index, String message) {
        error = Errors.INVALID_TIMESTAMP;
        invalidRecord(index, message);
    }

    void throwIfAny() {
        if (recordErrors != null) {
            throw new RecordsRefusedException(error, recordErrors);
        }
    }
}
