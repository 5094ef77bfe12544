package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.testing.TestScheduler;
import io.tarry.store.testing.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TimerAdminTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    private final TestScheduler scheduler = TestScheduler.started();

    @Test
    void operatorIsToldWhetherACancelOrAReleaseWasInTime() {
        scheduler.produce("t", named("a", "1h", "a"), named("b", "1h", "b"));
        TimerAdmin admin = scheduler.admin();
        scheduler.setPaused(true);

        assertThat(Stream.of(admin.cancel(byId("a")), admin.cancel(byId("a"))).map(scheduler::await))
                .containsExactly(true, false);
        assertThat(Stream.of(admin.release(byId("b")), admin.release(byId("b"))).map(scheduler::await))
                .containsExactlyInAnyOrder(true, false);
        assertThat(scheduler.values("t")).containsExactly("b");

        scheduler.setPaused(false);
        scheduler.cutPowerLosingAllUnflushed().start().advance(HOUR);
        assertThat(scheduler.values("t")).containsExactly("b");
    }

    @Test
    void listPagesThroughATopicsRangeSoonestFirst() {
        long startMs = scheduler.nowMs();
        for (int i = 0; i < 500; i++) {
            int minutes = i * 7 % 500 + 1;
            scheduler.produce(minutes % 2 == 0 ? "t" : "other", named("v", minutes + "m", "" + minutes));
        }
        scheduler.produce("t", cancel("102"));
        OptionalInt topic = OptionalInt.of(scheduler.topicNumber("t"));

        var ids = new ArrayList<String>();
        var range = new TimerSelection(topic, Optional.empty(), startMs + 100 * 60_000, startMs + 112 * 60_000);
        for (ListCursor after = ListCursor.START; after != null; ) {
            TimerPage page = scheduler.await(scheduler.admin().list(range, after, 2));
            page.records().forEach(record -> ids.add(Utils.utf8(record.id())));
            after = page.next();
        }

        assertThat(ids).containsExactly("100", "104", "106", "108", "110");
        assertThat(scheduler.stats().pendingByTopic()).containsEntry(topic.getAsInt(), 249L);
        assertThat(scheduler.await(scheduler.admin().sample(OptionalInt.empty(), 50)))
                .hasSizeBetween(40, 50);
    }

    private TimerRef byId(String id) {
        return new TimerRef.ById(scheduler.topicNumber("t"), UTF_8.encode(id));
    }

    private static Message named(String value, String delay, String id) {
        return delayed(value, delay).withHeader("x-delay-id", id);
    }

    private static Message cancel(String id) {
        return message(null).withHeader("x-delay-cancel", id);
    }
}
