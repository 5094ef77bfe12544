package io.tarry.server.ops;

import io.tarry.broker.Broker;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.server.show.Terminal;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the operator of a node that starts with delivery paused how many records are waiting. */
public final class PauseWarning {
    private static final Logger LOG = LoggerFactory.getLogger(PauseWarning.class);

    private PauseWarning() {}

    /** Counts in the background, and then logs. */
    public static void log(Broker broker) {
        var unused = countOverdue(broker)
                .handle((count, failure) -> failure == null
                        ? Terminal.records(count) + (count == 1 ? " is" : " are") + " overdue"
                        : "The overdue records could not be counted: " + failure.getMessage())
                .thenAccept(overdue -> LOG.warn(
                        "Delivery is paused. {}. 'tarry delayed list' shows them, and 'tarry delayed resume' delivers them.",
                        overdue));
    }

    /** Counts the pending records whose due time has passed. */
    public static CompletableFuture<Long> countOverdue(Broker broker) {
        var overdue = new TimerSelection(
                OptionalInt.empty(), Optional.empty(), 0, broker.delayClock().wallMs() + 1);
        var total = new CompletableFuture<Long>();
        countFrom(broker.timers(), overdue, ListCursor.START, 0, total);
        return total;
    }

    /** The pages report to one future, because a chain of thousands would overflow the stack as it completes. */
    private static void countFrom(
            TimerAdmin timers, TimerSelection selection, ListCursor from, long sum, CompletableFuture<Long> total) {
        var unused = timers.count(selection, from).whenCompleteAsync((page, failure) -> {
            if (failure != null) {
                total.completeExceptionally(failure);
            } else if (page.next() == null) {
                total.complete(sum + page.records());
            } else {
                countFrom(timers, selection, page.next(), sum + page.records(), total);
            }
        });
    }
}
