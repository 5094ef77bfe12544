package io.tarry.it.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.history.ScheduleHistory.IdEvent;
import io.tarry.it.history.ScheduleHistory.Release;
import io.tarry.it.history.ScheduleHistory.Request;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ScheduleCheckerTest {
    private static final Request SERIES = new Request(0, "a", "g", "v", 100, 0, null);
    private static final Request CANCEL_TAG = new Request(1, null, "g", null, 0, 0, null);
    private static final IdEvent SCHEDULED = new IdEvent("scheduled", 0, 100, 0);
    private static final IdEvent CANCELLED = new IdEvent("cancelled", 0, 0, 0);

    @Test
    void seriesThatGoesOnAfterAnOutageAndAMoveIsClean() {
        assertThat(check(
                        List.of(SERIES, release(1, 100, 350), release(2, 407, 410), CANCEL_TAG),
                        SCHEDULED,
                        delivered(1),
                        moved(407),
                        delivered(2),
                        CANCELLED))
                .isEmpty();
    }

    @Test
    void findsEachKindOfFault() {
        assertThat(check(
                        List.of(SERIES, release(1, 100, 100), release(2, 300, 300)),
                        SCHEDULED,
                        delivered(1),
                        delivered(2)))
                .contains("skipped or doubled");
        assertThat(check(List.of(SERIES, CANCEL_TAG, release(2, 100, 100)), SCHEDULED, CANCELLED, delivered(2)))
                .contains("revived");
        assertThat(check(List.of(SERIES, release(1, 100, 99)), SCHEDULED, delivered(1)))
                .contains("early");
        assertThat(check(List.of(SERIES, CANCEL_TAG), SCHEDULED)).contains("should have the event cancelled");
        assertThat(check(List.of(SERIES, CANCEL_TAG), SCHEDULED, moved(107), moved(114), CANCELLED))
                .contains("second time");
        assertThat(check(List.of())).contains("was lost");
    }

    private static String check(List<ScheduleHistory.Seen> log, IdEvent... events) {
        return String.join(
                "\n", ScheduleChecker.check(new ScheduleHistory(log, List.of(SERIES), Map.of("a", List.of(events)))));
    }

    private static Release release(long offset, long dueMs, long timeMs) {
        return new Release("a", "v", offset, dueMs, timeMs);
    }

    private static IdEvent delivered(long offset) {
        return new IdEvent("delivered", 0, 0, offset);
    }

    private static IdEvent moved(long dueMs) {
        return new IdEvent("moved", 0, dueMs, 0);
    }
}
