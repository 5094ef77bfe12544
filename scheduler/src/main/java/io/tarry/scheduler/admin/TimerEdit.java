package io.tarry.scheduler.admin;

import java.util.function.LongUnaryOperator;

/** What an operator does to pending records. */
public sealed interface TimerEdit {
    /** Drops them. */
    record Cancel() implements TimerEdit {}

    /** Delivers them now, even during a pause. A series delivers an extra copy, and stays as it is. */
    record Release() implements TimerEdit {}

    /**
     * Gives them another due time. Of a series, only the pending occurrence moves.
     *
     * @param newDueMs maps a record's due time to its new one
     * @param latestMs a record that would be due after this time is not moved, and neither is an occurrence that would come after the end of its series
     */
    record Move(LongUnaryOperator newDueMs, long latestMs) implements TimerEdit {}

    /** Drops what is due before a time. A series is not dropped, but goes on with its first occurrence from that time on. */
    record SkipTo(long timeMs) implements TimerEdit {}
}
