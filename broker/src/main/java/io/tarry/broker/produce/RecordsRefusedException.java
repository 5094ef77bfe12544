package io.tarry.broker.produce;

import java.util.List;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/** Some records are invalid, so their whole batch is refused. */
public final class RecordsRefusedException extends ApiException {
    /** An invalid record, by its index in the batch. */
    public record Culprit(int index, String message) {}

    private final Errors error;
    private final List<Culprit> culprits;

    RecordsRefusedException(Errors error, List<Culprit> culprits) {
        super("The batch is refused because of its record %d. %s"
                .formatted(culprits.get(0).index(), culprits.get(0).message()));
        this.error = error;
        this.culprits = culprits;
    }

    public Errors error() {
        return error;
    }

    public List<Culprit> culprits() {
        return culprits;
    }
}
