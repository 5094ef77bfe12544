package io.tarry.broker.produce;

import java.util.List;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/** Some records are invalid, so their whole batch is refused. */
public final class RecordsRefusedException extends ApiException {
    /** An invalid record, by its index in the batch. */
    public record RecordError(int index, String message) {}

    private final Errors error;
    private final List<RecordError> recordErrors;

    RecordsRefusedException(Errors error, List<RecordError> recordErrors) {
        super("The batch is refused because of its record %d. %s"
                .formatted(recordErrors.get(0).index(), recordErrors.get(0).message()));
        this.error = error;
        this.recordErrors = recordErrors;
    }

    public Errors error() {
        return error;
    }

    public List<RecordError> recordErrors() {
        return recordErrors;
    }
}
